"""Pod pools on a stand-in runtime. There are 16 CPUs in two zones; 0 and 8 are reserved."""

import json
import re
import time

import pytest
import yaml

from lab import cpulist, numa
from lab.bench import CHECKOUT
from lab.cgroups import Cgroups
from lab.kubelet import container
from lab.nri import Nri
from lab.objects import (PERFORMANCE, SHARED, STOCK, config, selecting_workload, shared_pool,
                         shared_workload)
from lab.runtime import Runtime
from lab.wait import eventually, eventually_says, steadily

ALL = "0-15"
WEB = {"matchLabels": {"app": "web"}}
PINNING = {"topology": {"pinning": True}}


@pytest.fixture
def bare_node(site):
    node = site.node()
    numa.two_sockets(node.machine)
    node.kubelet.configure(reservedSystemCPUs="0,8")
    node.cgroups = Cgroups(node.machine.root, node.machine.cpus)
    node.runtime = Runtime(site.bench.folder() / "cri.sock")
    site.bench.cleanup.callback(node.runtime.stop)
    site.operator()
    return node


@pytest.fixture
def node(api, bare_node):
    api.create(config(clusterStrategy=PINNING), shared_pool()[0],
               shared_workload(reservedCPUs=[0, 8]),
               selecting_workload("web", "performance", labels=WEB))
    return bare_node


def start(node, period="50ms"):
    node.start("--remote-runtime-endpoint", f"unix://{node.runtime.socket}",
               "--nri-socket", node.runtime.socket.with_name("nri.sock"),
               "--reclaim-period", period)


def run(node, name, *containers, namespace="default", **metadata):
    node.kubelet.bind(name, *containers, namespace=namespace, **metadata)
    uid = node.api.get("Pod", name, namespace)["metadata"]["uid"]
    node.cgroups.add_pod(uid)
    node.kubelet.grants[namespace, name] = {item["name"]: [] for item in containers}
    for item in containers:
        node.runtime.run(name, uid, item["name"])
    node.kubelet.report(name, "Running", namespace)
    return uid


def run_web(node, cpus, name="web"):
    return run(node, name, container("main", None, cpus), labels={"app": "web"})


def size_of(node, name):
    return len(cpulist.parse(node.runtime.cpus()[name] or ALL))


def test_selected_pods_get_cores_of_their_own_and_give_them_back(api, node):
    start(node)
    run(node, "other", container("main", None, "100m"))
    run_web(node, "1500m")
    eventually(node.runtime.cpus, {"web": "7,15", "other": "0-6,8-14"})
    eventually(lambda: node.machine.each(7, 15, 6), [PERFORMANCE, PERFORMANCE, SHARED])

    run(node, "mixed", container("main", None, 2), container("proxy", None, "600m"),
        labels={"app": "web"})
    eventually(node.runtime.cpus, {"web": "5,7,13,15", "mixed/proxy": "5,7,13,15", "mixed": "1,9",
                                   "other": "0,2-4,6,8,10-12,14"})
    eventually(lambda: node.machine.mhz(1, 9, 5, 13), {PERFORMANCE})
    eventually(lambda: api.ready("PowerWorkload", "web"), ("True", "Accepted"))
    assert api.errors("PowerWorkload", "web") == []

    api.delete("PowerWorkload", "web")
    eventually(lambda: node.runtime.cpus()["web"], "0,2-8,10-15")
    eventually(lambda: node.machine.each(1, 7), [STOCK, SHARED])
    eventually(lambda: "reclaim" in node.agent.workers().values(), False)


def test_every_report_knows_the_pool(site, api, node):
    start(node)
    run_web(node, "500m")
    eventually(lambda: node.machine.limits(7), PERFORMANCE)
    sentence = "7,15 is in the pod pool of PowerWorkload web, which asks for profile performance"
    eventually(lambda: sentence in node.ask("explain", "default/web").stdout)
    eventually(lambda: sentence in site.bench.run(
        "explain", "default/web", "--kubeconfig", site.cluster.kubeconfig).stdout)
    assert ({"pool": "pods", "profile": "performance"}, 2) in node.series("wattle_pool_cpus")
    top = node.ask("top", "--host-root", node.machine.root, "-o", "json")
    (pod,) = json.loads(top.stdout)["pods"]
    assert (pod["name"], pod["cpus"], pod["profiles"]) == ("web", "7,15", ["performance"])


def test_a_pool_follows_its_load_and_leaves_the_others_their_requests(node):
    start(node)
    run(node, "other", container("main", None, "3500m"))
    web = run_web(node, "500m")
    eventually(lambda: size_of(node, "web"), 2)
    with node.cgroups.burning(web, 30):
        eventually(lambda: (size_of(node, "web"), size_of(node, "other")), (10, 6))
        time.sleep(3)  # until the load's averages would outlast a stall of the burning thread
        steadily(lambda: size_of(node, "web"), 10)
    eventually(lambda: node.runtime.cpus()["web"], "7,15", 40)


def test_a_restart_moves_nobody_and_the_end_of_pinning_frees_everybody(api, node):
    start(node, period="60s")
    run(node, "other", container("main", None, "100m"))
    run_web(node, "500m")
    run_web(node, "4500m", "large")
    eventually(lambda: size_of(node, "web"), 6)
    eventually(lambda: "reclaim" in node.agent.workers().values())
    node.runtime.end("large")
    node.kubelet.remove("large")
    placed = {"web": "3,5,7,11,13,15", "other": "0-2,4,6,8-10,12,14"}
    eventually(node.runtime.cpus, placed)
    eventually(lambda: (node.machine.mhz(3, 11), node.machine.epp(11)),
               ({PERFORMANCE}, "performance"))

    node.agent.kill()
    written_ns = node.machine.last_write_ns()
    node.agent.start()
    node.await_ready()
    steadily(lambda: (node.runtime.cpus(), node.machine.last_write_ns()), (placed, written_ns))

    api.edit("PowerConfig", "power-config", clusterStrategy=None)
    eventually(node.runtime.cpus, {"web": ALL, "other": ALL})
    eventually(lambda: node.machine.limits(7), SHARED)


def test_without_room_the_pods_run_in_the_shared_pool(api, node):
    start(node)
    run(node, "other", container("main", None, "12500m"))
    run_web(node, "500m")
    eventually_says(lambda: api.errors("PowerWorkload", "web"), "warning: ", "are too few")
    eventually(node.runtime.cpus, {"web": ALL, "other": ALL})

    node.runtime.end("other")
    node.kubelet.remove("other")
    eventually(node.runtime.cpus, {"web": "7,15"})
    eventually(lambda: api.errors("PowerWorkload", "web"), [])


def test_a_pod_pool_and_the_reclaim_pool_share_a_node(api, node):
    api.edit("PowerConfig", "power-config", clusterStrategy={
        **PINNING, "reclaim": {"enableReclaim": True, "powerProfile": "thrifty"}})
    start(node)
    run_web(node, "3500m")
    run(node, "batch", container("main", None, "1m"), labels={"app": "web"},
        annotations={"katalyst.kubewharf.io/qos_level": "reclaimed_cores"})

    # Of the 14 CPUs, the pod pool has 4 and ordinary pods keep 4.
    eventually(lambda: (size_of(node, "web"), size_of(node, "batch")), (4, 6))
    eventually(lambda: node.status()["reclaim"].get("advertised", {}).get("millicpus"), 6000)
    web, batch = (set(cpulist.parse(cpus)) for cpus in node.runtime.cpus().values())
    assert not web & batch


def test_the_guide_s_manifests(site, api, bare_node):
    node, guide = bare_node, (CHECKOUT / "docs/guides/web-and-batch.md").read_text()
    for block in re.findall(r"```yaml\n(.*?)```", guide, re.DOTALL):
        api.create(*yaml.safe_load_all(block.replace("[shop]", "[other]")))
    nri = Nri(node.runtime.socket.with_name("nri.sock"), node.runtime)
    site.bench.cleanup.callback(nri.close)
    start(node)
    nri.accept()
    run(node, "web", container("main", None, 2), namespace="other")
    run(node, "job", container("main", None, "100m"), namespace="other", labels={"class": "batch"})
    run(node, "rest", container("main", None, "100m"))

    def limits():
        return {name: node.machine.mhz(*cpulist.parse(cpus or ALL))
                for name, cpus in node.runtime.cpus().items()}

    eventually(limits, {"web": {(3400, 4000)}, "job": {(1000, 2200)}, "rest": {STOCK}})
    eventually(lambda: [api.ready("PowerWorkload", name) for name in ("web", "batch")],
               [("True", "Accepted")] * 2)
