"""Reclaimed capacity, under a real scheduler and kubelet, from real cgroups."""

import subprocess

import pytest

from lab.host import Host
from lab.objects import SELECTED, config
from lab.wait import eventually

# Under the static policy, the simulated CPUs that the kubelet cannot allocate would be reserved.
pytestmark = [pytest.mark.root, pytest.mark.unmanaged]

MILLICPU = "resource.katalyst.kubewharf.io/reclaimed_millicpu"
MEMORY = "resource.katalyst.kubewharf.io/reclaimed_memory"


def start(api, name, script, resources, **metadata):
    api.create({"kind": "Pod", "metadata": {"name": name, "namespace": "default", **metadata},
                "spec": {"terminationGracePeriodSeconds": 0, "containers": [{
                    "name": "main", "image": "localhost/busybox:lab", "resources": resources,
                    "command": ["/bin/sh", "-c", script]}]}})


def state(api, name):
    status = api.status("Pod", name, "default")
    return status["phase"], [condition["reason"] for condition in status.get("conditions", [])
                             if condition["type"] == "PodScheduled" and "reason" in condition]


def test_a_pod_is_scheduled_on_what_a_busy_one_leaves(api, bench, real_node, share_kubelet):
    host = Host(bench, "lab", "xeon")
    cgroups = host.machine.root / "sys/fs/cgroup"
    cgroups.mkdir(parents=True, exist_ok=True)
    subprocess.run(["mount", "--rbind", "--make-rprivate", "/sys/fs/cgroup", cgroups], check=True)
    bench.cleanup.callback(subprocess.run, ["umount", "--lazy", cgroups], check=True)
    share_kubelet(host)

    # It asks for next to nothing and uses more, so only a measurement can tell.
    start(api, "busy", "while :; do :; done",
          {"requests": {"cpu": "1m"}, "limits": {"cpu": "200m"}})
    start(api, "batch", "sleep 600", {"limits": {MILLICPU: "50k", MEMORY: "100Mi"}},
          annotations={"katalyst.kubewharf.io/qos_level": "reclaimed_cores"})
    eventually(lambda: (state(api, "busy"), state(api, "batch")),
               (("Running", []), ("Pending", ["Unschedulable"])), 90)

    api.label("Node", "lab", SELECTED)
    api.create(config())
    host.launch("--kubeconfig", real_node / "kubeconfig", "--enable-reclaim",
                "--reclaim-period=100ms", "--reserved-resource-for-allocate=cpu=3990m")

    # Of 112 simulated CPUs one is reserved, and 3.99 + 0.2 is made 6. By its request it would be 4.
    eventually(lambda: api.status("Node", "lab")["allocatable"].get(MILLICPU), "105k")
    eventually(lambda: state(api, "batch"), ("Running", []), 90)

    api.delete("PowerConfig", "power-config")
    eventually(lambda: {MILLICPU, MEMORY} & set(api.status("Node", "lab")["allocatable"]), set())
    for name in ("busy", "batch"):
        api.delete("Pod", name, "default")
        eventually(lambda: api.get("Pod", name, "default"), {})
