"""Whatever one pod's author does, other pods are tuned and the platform hears no alarm."""

import socket
from pathlib import Path

import pytest

from lab.caps import CAPPED, assert_within_caps
from lab.kubelet import container
from lab.objects import PERFORMANCE, SHARED, STOCK, profile, shared_workload
from lab.wait import eventually, eventually_says, steadily


@pytest.fixture
def capped(waiting):
    waiting.start(program=CAPPED).await_ready()
    yield waiting
    waiting.kubelet.run("victim", "performance", [15])
    eventually(lambda: waiting.machine.each(14, 15), [SHARED, PERFORMANCE])
    assert waiting.http("/readyz")[0] == 200
    assert_within_caps(waiting.agent)


def test_large_annotations(capped):
    for number in range(40):
        capped.kubelet.bind(f"large-{number}", container("main", "performance", 1),
                            annotations={"topology.crane.io/topology-result": "\1" * 250_000})


def test_thousands_of_init_containers_get_a_few_events(api, capped):
    capped.kubelet.run_as("many", {"main": [4]}, container("main", "performance", 1),
                          initContainers=[container(f"c{number}", "performance", 1)
                                          for number in range(2000)])
    eventually_says(lambda: api.events("many"), "PodTooLarge")
    eventually(lambda: capped.machine.limits(4), PERFORMANCE)
    steadily(lambda: len(api.events("many")) <= 8, True)


def test_a_listing_past_8_mib_is_still_read(capped):
    idle = {f"{number:063}": [] for number in range(12_000)}
    capped.kubelet.encoded_pods = capped.kubelet.encode(
        {("other", f"many-{number}"): idle for number in range(12)}
        | {("other", "last-node-a"): {**idle, "main": [4]}})
    capped.kubelet.run("app", None, [5])
    eventually(lambda: capped.machine.each(4, 5), [STOCK, STOCK], 90)
    capped.kubelet.encoded_pods = b""


def test_a_bad_pod_counts_for_no_alert(api, capped):
    capped.kubelet.run_as("bad", {"main": [4]}, container("main", "performance", 1, {"cpu": 2}))
    capped.kubelet.run("lost", "missing", [5])
    eventually(lambda: all(map(api.events, ("bad", "lost"))))
    assert {count for _, count in capped.series("wattle_reconcile_errors")} == {0}


def test_a_silent_dra_driver_is_not_waited_for(capped):
    silent = capped.bench.cleanup.enter_context(socket.socket(socket.AF_UNIX))
    silent.bind(str(capped.kubelet.socket.with_name("cci-dra-driver-podrsc.sock")))
    silent.listen()
    main = container("main", "performance", 2, {"cpu": None})
    main["resources"]["claims"] = [{"name": "cpus"}]
    capped.kubelet.bind("claimant", main,
                        resourceClaims=[{"name": "cpus", "resourceClaimName": "cpus"}])
    capped.kubelet.grants["default", "claimant"] = {"main": []}

    # Waiting for the driver would take 2 s a call, and so far longer than the test's patience.
    capped.kubelet.await_calls(40)


@pytest.mark.root
def test_the_operator_keeps_no_spec_from_another_namespace(site, api):
    operator = site.operator()
    stray = profile("stray", governor="x" * 1_000_000)
    stray["metadata"]["namespace"] = "other"
    api.create(stray, shared_workload())
    eventually_says(lambda: api.errors("PowerProfile", "stray", "other"), "metadata.namespace")
    maps = Path(f"/proc/{operator.child.pid}/map_files").iterdir()
    (section,) = {link.stat().st_blocks * 512 for link in maps
                  if "api.powerprofiles" in str(link.readlink())}
    assert section < 1_000_000
