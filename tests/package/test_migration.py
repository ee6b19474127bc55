"""docs/migration.md on a real node, from a stand-in for KPM and the traces that it leaves."""

import pytest

from lab.api import path_of
from lab.objects import (GROUP, PERFORMANCE, SHARED, config, power, profile, shared_pool,
                         shared_workload)
from lab.wait import eventually, steadily
from package.control_plane import BUSYBOX
from package.node import NAME
from package.release import IDLE, POD_CPU
from package.tools import output

pytestmark = pytest.mark.root

USER_OBJECTS = [config(powerProfiles=["performance"]), shared_pool()[0],
                shared_workload(reservedCPUs=[0]),
                power("CStates", NAME, sharedPoolCStates={"C6": False}),
                power("Uncore", NAME, sysMin=1400000, sysMax=2000000)]
KPM_OBJECTS = [
    profile("performance", epp="performance", governor="powersave"),
    power("PowerNode", NAME, nodeName=NAME),
    power("PowerWorkload", f"performance-{NAME}", name=f"performance-{NAME}",
          powerProfile="performance", workloadNodes={
              "name": NAME, "cpuIds": [POD_CPU],
              "containers": [{"name": "main", "pod": "app", "exclusiveCpus": [POD_CPU]}]}),
]
KPM_LABELS = {"name": "power-node-agent-pod"}
KPM_DAEMON_SET = {"kind": "DaemonSet", "metadata": {"name": "power-node-agent"}, "spec": {
    "selector": {"matchLabels": KPM_LABELS},
    "template": {"metadata": {"labels": KPM_LABELS}, "spec": {
        "containers": [{"name": "power-node-agent", "image": BUSYBOX, "command": IDLE}]}}}}


def tune_as_kpm(machine):
    for cpu in range(1, 16):
        limits, epp = (PERFORMANCE, "performance") if cpu == POD_CPU else (SHARED, "power")
        for end, mhz in zip(("min", "max"), limits):
            machine.write(f"cpu{cpu}/cpufreq/scaling_{end}_freq", mhz * 1000)
        machine.write(f"cpu{cpu}/cpufreq/energy_performance_preference", epp)
        machine.write(f"cpu{cpu}/cpuidle/state3/disable", int(cpu != POD_CPU))
    for domain in ("package_00_die_00", "package_01_die_00"):
        machine.write(f"intel_uncore_frequency/{domain}/min_freq_khz", 1400000)
        machine.write(f"intel_uncore_frequency/{domain}/max_freq_khz", 2000000)


def test_kpm_s_tuning_is_kept_without_a_write_and_later_goes_back_to_the_defaults(release):
    api, machine = release.api, release.machine
    untuned = machine.snapshot()
    release.prepare_cluster()
    api.create(*USER_OBJECTS)
    mine = release.power_objects()

    api.create_as_kpm(*KPM_OBJECTS, KPM_DAEMON_SET)
    api.call("PATCH", path_of("Node", f"{NAME}/status"),
             {"status": {"capacity": {f"{GROUP}/performance": "6"}}})
    tune_as_kpm(machine)
    release.start_pod("performance")
    release.await_pod()
    eventually(lambda: api.status("DaemonSet", "power-node-agent")["numberReady"], 1)

    def identities():
        return [api.get(item["kind"], item["metadata"]["name"])["metadata"]["uid"]
                for item in (*KPM_OBJECTS, KPM_DAEMON_SET)]

    written, before = machine.last_write_ns(), identities()
    release.helm("install", "--skip-crds", "--set=agent.originals=defaults")
    release.await_agent("--originals=defaults")
    eventually(lambda: api.ready("PowerNode", NAME), ("True", "Applied"))
    for item in (*KPM_OBJECTS, KPM_DAEMON_SET):
        eventually(lambda: api.get(item["kind"], item["metadata"]["name"])["metadata"]
                   .get("labels", {}).get("app.kubernetes.io/managed-by"), "wattle")
    assert identities() == before

    release.helm("upgrade", "--reuse-values", "--set=agent.originals=found")
    release.await_agent("--originals=found")
    # The plan leaves CPU 0 out, and only a write can give it the default EPP, which has no name.
    steadily(lambda: release.written_since(written),
             ["cpufreq/policy0/energy_performance_preference"])
    assert api.capacity(NAME) == {"performance": 6}

    output(release.uninstall())
    # The kernel turns `default` into the boot-time preference; a plain file keeps the word.
    assert {(path.rsplit("/", 1)[1], now) for path, (_, now) in machine.changes(untuned).items()
            } == {("energy_performance_preference", b"default\n")}
    assert release.power_objects() == mine
