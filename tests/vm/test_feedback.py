"""A latency target over the pod network, and a budget on the kernel's powercap core."""

import pytest

from lab.kubelet import container
from lab.objects import config, power
from lab.powered import HIGHEST_MHZ, latency_profile
from lab.server import METRIC
from vm.node import NAME, soon

pytestmark = pytest.mark.root

RAPL_ZONE = "/sys/devices/virtual/powercap/intel-rapl/intel-rapl:0"


@pytest.fixture(scope="module", autouse=True)
def policy(release):
    with release.policy("static", config(), latency_profile("elastic", 8080, "2s")):
        yield


def test_a_pod_s_own_server_is_scraped_and_its_ceiling_follows(release, node, pods):
    counts = {"0.005": 0, "+Inf": 0}

    def ceiling_after(prompt, late):
        counts["0.005"] += prompt
        counts["+Inf"] += prompt + late
        (pods.notes / "draft").write_text("".join(
            f'{METRIC}_bucket{{le="{bound}"}} {count}\n' for bound, count in counts.items()))
        (pods.notes / "draft").replace(pods.notes / "metrics")
        return node.limits()[cpu][1]

    soon(lambda: "elastic" in release.api.capacity(NAME))
    (cpu,), _ = pods.start("api", container("main", "elastic", 1), hostNetwork=False,
                           script="exec /bin/busybox httpd -f -p 8080 -h /notes")
    soon(lambda: ceiling_after(10000, 0) < 2500)
    soon(lambda: ceiling_after(5000, 5000), HIGHEST_MHZ)


def test_a_budget_s_grant_reaches_the_powercap_core(release, node):
    def limit_watts():
        return int(node.run(f"cat {RAPL_ZONE}/constraint_0_power_limit_uw")) / 1e6

    original_watts = limit_watts()
    release.api.create(power("PowerBudget", "rack", nodeSelector={}, watts=120))
    soon(lambda: release.api.ready("PowerBudget", "rack"), ("True", "Accepted"))
    assert limit_watts() == 120 < original_watts
    release.api.delete("PowerBudget", "rack")
    soon(limit_watts, original_watts)
