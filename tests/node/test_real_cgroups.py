"""Energy for pods in the cgroups that a real kubelet makes. Run it through ./real-node."""

import pytest

from lab import rapl
from lab.host import Host
from lab.wait import eventually

pytestmark = pytest.mark.root

SCRIPTS = {"busy": "while :; do :; done", "asleep": "sleep 600"}


def test_a_busy_pod_is_charged_and_a_sleeping_one_hardly(api, bench, real_node):
    host = Host(bench, "lab", "xeon")
    root = host.machine.root
    zones = rapl.add_packages(root, 0, 1)
    (root / "sys/fs/cgroup").rmdir()
    (root / "proc/stat").unlink()
    for path in ("sys/fs/cgroup", "proc/stat"):
        (root / path).symlink_to(f"/{path}")
    host.launch("--kubeconfig", real_node / "kubeconfig", "--energy-period", "200ms")

    for name, script in SCRIPTS.items():
        api.create({"kind": "Pod", "metadata": {"name": name, "namespace": "default"}, "spec": {
            "nodeName": "lab", "terminationGracePeriodSeconds": 0,
            "containers": [{"name": "main", "image": "localhost/busybox:lab",
                            "command": ["/bin/sh", "-c", script]}]}})
        bench.cleanup.callback(api.delete, "Pod", name, "default")

    def busy_one_stands_out():
        for zone in zones:
            zone.use(10)
        joules = {labels["pod"]: value
                  for labels, value in host.series("wattle_pod_energy_joules_total")}
        return joules.get("busy", 0) > 5 * joules.get("asleep", 0) + 0.1 or joules

    eventually(lambda: {api.status("Pod", name, "default")["phase"] for name in SCRIPTS},
               {"Running"}, seconds=90)
    eventually(busy_one_stands_out)
