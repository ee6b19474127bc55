"""The main job, under a real scheduler, kubelet and containerd. Run it through ./real-node.

WATTLE_STARTS sets how many pods are started, one after another.
"""

import os

import pytest

from lab.bench import BINARY
from lab.host import Host
from lab.kubelet import container
from lab.objects import PERFORMANCE, SELECTED, SHARED, config, shared_pool, shared_workload
from lab.wait import eventually

STARTS = int(os.environ.get("WATTLE_STARTS", 10))

# Shell builtins only, so that no other program starts before the limits are read.
FIRST_ACTION = """
while read -r key value; do [ "$key" = Cpus_allowed_list: ] && cpu=$value; done </proc/self/status
read -r min </cpu/cpu$cpu/cpufreq/scaling_min_freq
read -r max </cpu/cpu$cpu/cpufreq/scaling_max_freq
echo "$cpu $min $max" >/out/$0
trap exit TERM
sleep 600 & wait
"""

pytestmark = pytest.mark.root


@pytest.fixture
def host(bench, real_node, share_kubelet):
    """The agent sees a simulated sysfs and the real kubelet's socket."""
    host = Host(bench, "lab", "xeon")
    share_kubelet(host)
    host.launch("--kubeconfig", real_node / "kubeconfig")
    home = bench.folder()
    bench.spawn([BINARY, "operator", "--kubeconfig", real_node / "kubeconfig", "--metrics-addr", 0,
                 "--run-dir", home / "run"], home / "operator.log")
    return host


def start_pod(api, host, name):
    """Returns the pod's CPU and the limits that it first saw there."""
    out = host.bench.folder()
    mounts = {"cpu": host.machine.base, "out": out}
    api.create({"kind": "Pod", "metadata": {"name": name, "namespace": "default"}, "spec": {
        "restartPolicy": "Never",
        "containers": [container(
            "main", "performance", 1, image="localhost/busybox:lab",
            command=["/bin/sh", "-c", FIRST_ACTION, name],
            volumeMounts=[{"name": volume, "mountPath": f"/{volume}"} for volume in mounts])],
        "volumes": [{"name": volume, "hostPath": {"path": str(path)}}
                    for volume, path in mounts.items()]}})
    report = out / name
    eventually(lambda: report.exists() and report.read_text().endswith("\n")
               or api.status("Pod", name, "default"), seconds=90)
    cpu, *khz = report.read_text().split()
    return int(cpu), tuple(int(limit) // 1000 for limit in khz)


def test_pods_find_their_cpus_tuned_and_everything_goes_back(api, host, capsys):
    machine, before = host.machine, host.machine.snapshot()
    objects = [config(), shared_pool()[0], shared_workload(reservedCPUs=[0])]
    api.label("Node", "lab", SELECTED)
    api.create(*objects)
    eventually(lambda: machine.mhz(*range(1, 112)), {SHARED})
    eventually(lambda: api.status("Node", "lab")["allocatable"].get("power.intel.com/performance"),
               "44")

    first_seen = []
    for name in (f"start-{number}" for number in range(STARTS)):
        cpu, limits = start_pod(api, host, name)
        first_seen.append(limits)
        eventually(lambda: machine.limits(cpu), PERFORMANCE)
        assert machine.mhz(*set(range(1, 112)) - {cpu}) == {SHARED}
        api.delete("Pod", name, "default")
        eventually(lambda: api.get("Pod", name, "default"), {})
        eventually(lambda: machine.limits(cpu), SHARED)
    with capsys.disabled():
        print(f"tuned before the first instruction in {first_seen.count(PERFORMANCE)}"
              f" of {STARTS} starts")
    # Without NRI nothing holds a container back, so a stall of the host can cost a start.
    assert first_seen.count(PERFORMANCE) >= STARTS - STARTS // 10

    for item in reversed(objects):
        api.delete(item["kind"], item["metadata"]["name"])
    eventually(lambda: machine.changes(before), {})
    eventually(lambda: api.capacity("lab"), {})
