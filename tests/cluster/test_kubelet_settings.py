"""The kubelet's settings in drop-ins and flags, and the CPUs that it reserves for the system."""

import pytest

from lab import numa
from lab.api import path_of
from lab.objects import SHARED, STOCK, config, profile, shared_workload
from lab.wait import eventually, eventually_says, steadily

QUICKLY = ("--kubelet-pod-cache-sync-period", "200ms")


@pytest.fixture
def node(site, api):
    api.create(profile("thrifty", *SHARED, shared=True),
               shared_workload(reservedCPUs=None, reserveSystemCPUs=True, nodeSelector={}))
    return site.node()


def put(node, path, text):
    file = node.machine.root / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(text.encode())


def untouched(node):
    return [cpu for cpu in node.machine.cpus if node.machine.limits(cpu) == STOCK]


def reserve(api, node, cpus):
    api.call("PATCH", path_of("Node", f"{node.name}/status"),
             {"status": {"allocatable": {"cpu": str(16 - cpus)}}})


def test_a_static_cpu_manager_s_reserved_cpus_are_never_written(api, node):
    node.kubelet.allocatable_cpus = range(3, 16)
    reserve(api, node, 3)
    api.create(config())
    node.kubelet.stop()
    node.start()
    node.await_log("left alone until the kubelet")
    steadily(lambda: len(untouched(node)), 16, 0.5)

    node.kubelet.start()
    eventually(lambda: untouched(node), [0, 1, 2])
    assert '"unit":0,' not in "".join(
        line for line in (node.run_dir / "hardware/journal.jsonl").read_text().splitlines()
        if "ratedMax" not in line and "selfGoverning" not in line)
    assert node.status()["problems"] == []


def test_drop_ins_override_the_file_and_flags_override_both(api, node):
    api.create(config())
    node.kubelet.configure(reservedSystemCPUs="0")
    put(node, "etc/kubernetes/kubelet.conf.d/20-b.conf", '{"reservedSystemCPUs": "2"}')
    put(node, "etc/kubernetes/kubelet.conf.d/10-a.conf", "reservedSystemCPUs: '1'")
    put(node, "etc/kubernetes/kubelet.conf.d/30-c.conf.bak", "reservedSystemCPUs: '9'")
    node.start(*QUICKLY)
    eventually(lambda: untouched(node), [2])

    put(node, "etc/default/kubelet", '# --reserved-cpus=9\r\n'
        'KUBELET_EXTRA_ARGS="--reserved-cpus=3,4 --kube-reserved cpu=1,memory=1Gi"\r\n')
    eventually(lambda: untouched(node), [3, 4])

    put(node, "etc/kubernetes/kubelet.conf.d/40-d.conf", "reservedSystemCPUs: many")
    node.await_log("/etc/kubernetes/kubelet.conf.d: 40-d.conf: ", "reservedSystemCPUs")
    assert untouched(node) == [3, 4]


def test_a_distribution_s_own_files_give_the_policy_that_is_published(api, node):
    numa.two_sockets(node.machine)
    api.create(config(clusterStrategy={"topology": {"publish": ["k8s"]}}))
    put(node, "args/kubelet", "--topology-manager-policy=restricted\n--reserved-cpus '5'\n")
    put(node, "empty.yaml", "")
    node.start("--kubelet-config=/empty.yaml", "--kubelet-config=/none",
               "--kubelet-flags=/args/kubelet")
    eventually(lambda: untouched(node), [5])
    eventually(lambda: {"name": "topologyManagerPolicy", "value": "restricted"}
               in api.get("k8s", node.name).get("attributes", []))
    assert node.status()["problems"] == []


def test_settings_that_the_node_contradicts_are_reported_and_nothing_is_pinned(site, api, node):
    numa.two_sockets(node.machine)
    node.kubelet.configure(maxPods=50)
    reserve(api, node, 2)
    api.create(config(clusterStrategy={"topology": {"pinning": True}}))
    site.operator()
    node.start(*QUICKLY, "--remote-runtime-endpoint", f"unix://{node.home}/cri.sock")
    eventually_says(lambda: api.errors("PowerNode", node.name), "in doubt", "2000 millicpu")
    eventually_says(lambda: api.errors("PowerConfig", "power-config"), "pinning: refused")

    node.kubelet.configure(reservedSystemCPUs="0,8")
    eventually(lambda: "doubt" in str(node.status()["problems"]), False)
    eventually(lambda: untouched(node), [0, 8])
