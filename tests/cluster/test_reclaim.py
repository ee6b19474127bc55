"""
Reclaim on a node of 16 CPUs, two of them reserved, and 64Gi. A pod that has not run counts with
its request, which makes the figures exact.
"""

import pytest

from lab import numa
from lab.advisor import (ADVISOR_SOCKET, PLUGIN_SOCKET, Advisor, checkpoint, decode, decode_map,
                         pool)
from lab.api import path_of
from lab.cgroups import Cgroups
from lab.kubelet import container
from lab.objects import SHARED, config, profile, shared_pool, shared_workload
from lab.runtime import Runtime
from lab.wait import eventually, eventually_says, steadily

PREFIX = "resource.katalyst.kubewharf.io/reclaimed_"
RECLAIMED = {"katalyst.kubewharf.io/qos_level": "reclaimed_cores"}
QUICKLY = ("--reclaim-period", "30ms")
FRUGAL = (1000, 1200)
POOLED = {"topology": {"pinning": True, "defaultCPUPolicy": "none"},
          "reclaim": {"enableReclaim": True, "powerProfile": "frugal"}}


@pytest.fixture
def node(site, api):
    node = site.node()
    numa.two_sockets(node.machine)
    node.kubelet.configure(reservedSystemCPUs="0,8")
    node.cgroups = Cgroups(node.machine.root, node.machine.cpus)
    node.runtime = Runtime(site.bench.folder() / "cri.sock")
    site.bench.cleanup.callback(node.runtime.stop)
    api.call("PATCH", path_of("Node", node.name) + "/status", {"status": {
        "capacity": {"memory": "64Gi"}, "allocatable": {"memory": "62Gi"}}})
    api.create(shared_pool()[0], shared_workload(reservedCPUs=[0, 8]), profile("frugal", *FRUGAL))
    return node


def start(node, *flags):
    node.start("--remote-runtime-endpoint", f"unix://{node.runtime.socket}", *flags)


def run(node, name, cpus, rss_gi=0, extra=None, **metadata):
    node.kubelet.bind(name, container("main", None, cpus, extra), **metadata)
    uid = node.api.get("Pod", name, "default")["metadata"]["uid"]
    node.cgroups.add_pod(uid)
    node.cgroups.set_rss(uid, rss_gi << 30)
    node.kubelet.grants["default", name] = {"main": []}
    node.runtime.run(name, uid, "main")
    node.kubelet.report(name, "Running")
    return uid


def remove(node, name, uid):
    node.runtime.end(name)
    node.cgroups.remove_pod(uid)
    node.kubelet.remove(name)


def advertised(node):
    status = node.api.status("Node", node.name)
    capacity, allocatable = ([status[side].get(PREFIX + name) for name in ("millicpu", "memory")]
                             for side in ("capacity", "allocatable"))
    return tuple(capacity) if capacity == allocatable else (capacity, allocatable)


def version(node):
    return node.api.get("Node", node.name)["metadata"]["resourceVersion"]


def frugal_cpus(node):
    return [cpu for cpu in node.machine.cpus if node.machine.limits(cpu) == FRUGAL]


def test_the_figures_never_fall_below_what_pods_request(api, node):
    api.create(config())
    start(node, *QUICKLY, "--enable-reclaim")
    eventually(lambda: advertised(node)[0], "10k")
    run(node, "batch", "1m", annotations=RECLAIMED, extra={PREFIX + "millicpu": 9000})
    run(node, "web", "9500m")
    eventually(lambda: node.status()["reclaim"]["advertised"]["millicpus"], 4000)
    eventually(lambda: advertised(node)[0], "9k")
    node.kubelet.report("batch", "Succeeded")
    eventually(lambda: advertised(node)[0], "4k")


def test_without_pinning_it_only_advertises(site, api, node):
    api.create(config())
    site.operator()
    web = run(node, "web", "1500m", 9)
    run(node, "batch", 3, 20, annotations=RECLAIMED)
    start(node, *QUICKLY, "--enable-reclaim", "--reserved-resource-for-report=cpu=500m,memory=2Gi")

    # 14 - (1.5 + 4, made even) - 0.5 CPUs, and 64 - 5 - 9 - 2 Gi
    eventually(lambda: advertised(node), ("7500", "48Gi"))
    eventually_says(lambda: api.errors("PowerConfig", "power-config"),
                    "warning: ", "reclaim only advertises, because topology.pinning is off")
    assert set(node.runtime.cpus().values()) == {None}
    assert "8 CPUs to spare; advertising 7500 millicpu and 49152 MiB." in node.ask("status").stdout

    at_rest = version(node)
    node.agent.signal_worker("reclaim")
    steadily(lambda: version(node), at_rest, 0.3)
    assert node.agent.stop() == 0
    node.agent.start()
    node.await_ready()
    eventually(lambda: "advertised" in (node.status()["reclaim"] or {}))
    steadily(lambda: version(node), at_rest, 0.3)

    node.cgroups.set_rss(web, 20 << 30)
    api.edit("PowerConfig", "power-config", clusterStrategy={"reclaim": {
        "minReclaimedResourceForReport": {"cpu": "100"}}})
    eventually(lambda: advertised(node), ("14k", "37Gi"))

    api.edit("PowerConfig", "power-config", clusterStrategy={"reclaim": {"enableReclaim": False}})
    eventually(lambda: advertised(node), (None, None))
    eventually(lambda: "reclaim" in node.agent.workers().values(), False)
    eventually(lambda: api.errors("PowerConfig", "power-config"), [])


def test_old_figures_are_cut_to_what_exists_and_go_with_the_node(api, node):
    old = {PREFIX + "millicpu": "90000", PREFIX + "memory": "7Gi"}
    api.call("PATCH", path_of("Node", node.name) + "/status",
             {"status": {"capacity": old, "allocatable": old}})
    api.create(config())
    start(node, "--enable-reclaim", "--reclaim-period", "1h")
    eventually(lambda: advertised(node), ("16k", "7Gi"))
    api.delete("PowerConfig", "power-config")
    eventually(lambda: advertised(node), (None, None))


def test_the_pool_holds_reclaimed_pods_and_yields_to_the_others(site, api, node):
    api.create(config(clusterStrategy=POOLED))
    site.operator()
    web = run(node, "web", "1500m")
    run(node, "batch", 3, annotations=RECLAIMED)
    start(node, *QUICKLY)
    roomy = {"batch": "4-7,12-15", "web": "0-3,8-11"}
    eventually(node.runtime.cpus, roomy)
    eventually(lambda: frugal_cpus(node), [4, 5, 6, 7, 12, 13, 14, 15])
    assert node.machine.mhz(1, 2, 3, 9, 10, 11) == {SHARED}
    eventually(lambda: node.ask("explain", "default/batch").stdout.startswith(
        "CPU 4-7,12-15 is in the reclaim pool of PowerConfig power-config, which asks for profile"))
    eventually(lambda: api.status("PowerNode", node.name).get("powerNodeCPUState"),
               {"sharedPool": [1, 2, 3, 9, 10, 11], "reclaimPool": frugal_cpus(node)})

    node.agent.kill()
    written_ns = node.machine.last_write_ns()
    node.agent.start()
    node.await_ready()
    eventually(lambda: "advertised" in (node.status()["reclaim"] or {}))
    assert (node.runtime.cpus(), node.machine.last_write_ns()) == (roomy, written_ns)

    second = run(node, "second", 2)
    eventually(lambda: len(frugal_cpus(node)), 6)
    remove(node, "second", second)
    eventually(node.runtime.cpus, roomy)
    with node.cgroups.burning(web, 6):
        eventually(lambda: len(frugal_cpus(node)), 4)

    api.edit("PowerConfig", "power-config", clusterStrategy={"reclaim": {"enableReclaim": False}})
    eventually(lambda: (node.runtime.cpus(), frugal_cpus(node)),
               ({"batch": "0-15", "web": "0-15"}, []))


def test_an_advisor_hears_of_pods_and_sizes_the_pool(api, node):
    api.create(config(clusterStrategy={**POOLED, "reclaim": {"enableReclaim": True}}))
    web = run(node, "web", "1500m", labels={"app": "shop"})
    advisor = Advisor(node.machine.root / ADVISOR_SOCKET,
                      pool("share", 10) + pool("reclaim", profile="frugal"))
    node.bench.cleanup.callback(advisor.stop)
    start(node, *QUICKLY, "--cpu-resource-plugin-advisor", "--advice-ttl", "2s")
    eventually(lambda: len(frugal_cpus(node)), 4)
    eventually(lambda: advertised(node)[0], "4k")
    assert "has 4 CPUs, as sized by advisor cpu-advisor." in node.ask("explain", 1).stdout

    (first, added), (second, _) = advisor.calls
    assert (first, second) == ("AddContainer", "ListAndWatch")
    assert {number: values[0] for number, values in decode(added).items() if number != 7} == {
        1: web.encode(), 2: b"default", 3: b"web", 4: b"main", 5: 1, 9: b"shared_cores", 10: 2}
    assert decode_map(added, 7) == {b"app": b"shop"}

    batch = run(node, "batch", None, extra={PREFIX + "millicpu": 2500}, annotations=RECLAIMED)
    share = ("share", {0: "2,4,10,12", 1: "1,3,5,9,11,13"})
    reclaim = ("reclaim", {0: "6,14", 1: "7,15"})
    eventually(lambda: checkpoint(node.machine.root / PLUGIN_SOCKET), {
        ("share", ""): share, ("reclaim", ""): reclaim, ("reserve", ""): ("reserve", {0: "0,8"}),
        (web, "main"): share, (batch, "main"): reclaim})
    remove(node, "batch", batch)
    eventually(lambda: [(method, decode(request).get(10)) for method, request in advisor.calls[2:]],
               [("AddContainer", [3]), ("RemovePod", None)])
    assert decode(advisor.calls[3][1]) == {1: [batch.encode()]}

    # An advisor that hangs in a call holds up no pod, and its advice runs out.
    advisor.responsive.clear()
    advisor.advice = None
    run(node, "late", "100m", annotations=RECLAIMED)
    eventually(lambda: (node.runtime.cpus()["late"], frugal_cpus(node)), ("4-7,12-15", []))
    eventually(lambda: advertised(node)[0], "8k")
