"""Wattle's own pinning, reclaim and energy, over two NUMA zones and on cgroup v2."""

import pytest

from lab.kubelet import container
from lab.objects import config, profile, shared_workload
from vm.node import CPUS, NAME, RESERVED, ZONES, soon
from vm.pods import BUSY

pytestmark = [pytest.mark.root, pytest.mark.long]

THRIFTY, SLOW, FAST = (800, 900), (1000, 1500), (3100, 3200)
MILLICPU = "resource.katalyst.kubewharf.io/reclaimed_millicpu"
PINNING = {"topology": {"pinning": True, "defaultCPUPolicy": "exclusive"}}


@pytest.fixture(scope="module", autouse=True)
def policy(release):
    with release.policy("none", config(clusterStrategy=PINNING),
                        profile("slow", *SLOW, shared=True), profile("fast", *FAST, cpuCapacity=6),
                        profile("thrifty", *THRIFTY, shared=True),
                        shared_workload("slow", reservedCPUs=None, reserveSystemCPUs=True)):
        yield


def test_each_pod_is_pinned_within_a_zone_and_tuned_there(node, pods):
    pods.start("bystander")
    pods.start("large", container("main", "fast", 3))
    pods.start("small", container("main", "fast", 2))
    soon(lambda: {name: len(cpus) for name, cpus in pods.cpus().items()},
         {"large": 3, "small": 2, "bystander": 3})

    cpus = pods.cpus()
    assert cpus["large"] < ZONES[1] and cpus["small"] == {2, 3}
    assert cpus["bystander"] == CPUS - cpus["large"] - cpus["small"]
    soon(lambda: node.limits_of(cpus["large"] | cpus["small"]), {FAST})
    soon(lambda: node.limits_of(cpus["bystander"] - RESERVED), {SLOW})

    pods.delete("large", "small")
    soon(pods.cpus, {"bystander": CPUS})
    soon(lambda: node.limits_of(CPUS - RESERVED), {SLOW})


def test_a_busy_pod_is_charged_for_its_energy(release, pods):
    def busy_one_stands_out():
        joules = {labels["pod"]: value
                  for labels, value in release.series("wattle_pod_energy_joules_total")}
        return joules.get("busy", 0) > 5 * joules.get("bystander", 0) + 1 or joules

    # On the first package, which is the one that the stand-in meters.
    pods.start("busy", script=f"exec /bin/busybox taskset -c 2 /bin/sh -c '{BUSY}'")
    soon(busy_one_stands_out)


def test_a_reclaimed_pod_gets_the_cores_that_a_busy_one_leaves(release, node, pods):
    nothing = {"cpu": 0, "memory": 0}
    release.api.edit("PowerConfig", "power-config", clusterStrategy={"reclaim": {
        "enableReclaim": True, "powerProfile": "thrifty", "reservedResourceForAllocate": nothing,
        "minReclaimedResourceForAllocate": nothing, "minReclaimedResourceForReport": nothing}})
    pods.start("batch", annotations={"katalyst.kubewharf.io/qos_level": "reclaimed_cores"})

    def is_apart():
        cpus = pods.cpus()
        return len(cpus) == 3 and not cpus["batch"] & cpus["busy"] or cpus

    soon(is_apart)
    soon(lambda: node.limits_of(pods.cpus()["batch"]), {THRIFTY})
    # By their requests, the other pods would leave all but one of the unreserved CPUs.
    soon(lambda: release.api.status("Node", NAME)["allocatable"].get(MILLICPU)
         in ("2k", "3k", "4k", "5k"))
