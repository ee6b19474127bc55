"""The NRI plugin, on a stand-in runtime. There are 16 CPUs in two zones; 0 and 8 are reserved."""

import signal
import struct

import pytest

from lab import numa
from lab.kubelet import container
from lab.nri import OURS, Nri
from lab.objects import (BALANCE_POWER, PERFORMANCE, SHARED, config, selecting_workload,
                         shared_pool, shared_workload)
from lab.runtime import Runtime
from lab.wait import eventually, eventually_says, steadily

ALL = "0-15"
WEB = {"app": "web"}


@pytest.fixture
def node(site, api):
    node, folder = site.node(), site.bench.folder()
    numa.two_sockets(node.machine)
    node.kubelet.configure(reservedSystemCPUs="0,8")
    node.runtime = Runtime(folder / "cri.sock")
    node.nri = Nri(folder / "nri.sock", node.runtime)
    site.bench.cleanup.callback(node.runtime.stop)
    site.bench.cleanup.callback(node.nri.close)
    node.sockets = ("--remote-runtime-endpoint", f"unix://{node.runtime.socket}",
                    "--nri-socket", folder / "nri.sock")
    api.create(shared_pool()[0], shared_workload(reservedCPUs=[0, 8]),
               selecting_workload("web", "performance", labels={"matchLabels": WEB}))
    site.operator()
    return node


def start(node, **topology):
    node.api.create(config(clusterStrategy={"topology": topology}))
    node.start(*node.sockets)
    node.nri.accept()
    eventually(lambda: node.machine.limits(2), SHARED)


def bind(node, name, *containers, **fields):
    node.kubelet.bind(name, *containers, **fields)
    node.kubelet.grants["default", name] = {item["name"]: [] for item in containers}
    return node.api.get("Pod", name, "default")["metadata"]["uid"]


def create(node, name, cpus, given=None, **fields):
    """Returns the cpuset that the plugin answers with."""
    return node.nri.create(name, bind(node, name, container("main", None, cpus), **fields), "main",
                           given)


def test_a_container_is_created_on_cpus_that_are_already_tuned(api, node):
    start(node, nri="place", pinning=True)
    assert create(node, "other", "100m") == ALL
    assert create(node, "web", "500m", labels=WEB) == "7,15"
    assert node.machine.mhz(7, 15) == {PERFORMANCE}

    uid = bind(node, "upf", container("main", "balance-power", 2))
    assert node.nri.create("upf", uid, "main") == "1,9"
    assert node.machine.mhz(1, 9) == {BALANCE_POWER}
    assert node.nri.create("upf", uid, "main") == "1,9"  # a restart
    assert create(node, "later", "100m") == "0,2-6,8,10-14"
    eventually(lambda: node.runtime.cpus()["other"], "0,2-6,8,10-14")
    steadily(lambda: [event for event in api.items("Event", "default")
                      if event["type"] != "Normal"], [])

    api.edit("PowerConfig", "power-config", clusterStrategy={"topology": {"nri": False,
                                                                          "pinning": False}})
    eventually(lambda: set(node.runtime.cpus().values()), {ALL})
    eventually(lambda: {"nri", "runtime"} & set(node.agent.workers().values()), set())


def test_without_pinning_only_pools_are_placed(node):
    start(node, nri="place")
    assert create(node, "whole", 2) == ALL
    assert create(node, "web", 2, labels=WEB) == "7,15"


def test_a_creation_that_moves_nobody_causes_no_update(node):
    start(node, nri="place")
    create(node, "first", "100m", labels=WEB)
    assert create(node, "other", "100m") == "0-6,8-14"
    steadily(node.runtime.cpus, {"first": "7,15", "other": "0-6,8-14"})

    updates = node.runtime.updates
    create(node, "second", "100m", labels=WEB)
    node.kubelet.report("second", "Running")
    steadily(lambda: node.runtime.updates, updates)


def test_nothing_keeps_a_container_from_starting(node):
    start(node, nri="place")
    assert node.nri.create("static", "0" * 32, "main") == ALL
    assert create(node, "elsewhere", "100m", given="2-3") is None  # placed by another plugin
    assert node.nri.call("PostStartContainer") == (12, b"")
    assert node.nri.call("CreateContainer") == (0, b"")

    node.agent.signal_worker("hardware", signal.SIGSTOP)
    assert create(node, "web", "2500m", labels=WEB) == "5,7,13,15"
    node.agent.signal_worker("hardware", signal.SIGCONT)
    eventually_says(lambda: node.api.events("web"), "PlacedLate")


def test_a_container_that_starts_without_the_plugin_is_placed_afterwards(api, node):
    start(node, nri="place")
    create(node, "first", "100m", labels=WEB)
    node.nri.drop()
    node.runtime.run("web", bind(node, "web", container("main", None, "100m"), labels=WEB), "main")
    node.kubelet.report("web", "Running")
    eventually(node.runtime.cpus, {"first": "7,15", "web": "7,15"})
    eventually_says(lambda: api.events("web"), "PlacedLate")
    assert api.events("first") == []

    updates = node.runtime.updates
    node.nri.accept()
    node.agent.signal_worker("nri")
    node.nri.accept()
    steadily(lambda: node.runtime.updates, updates)
    assert create(node, "third", "100m", labels=WEB) == "7,15"


@pytest.mark.parametrize("frames, cause", [
    (struct.pack(">II", 7, 1) + b"x", "unknown channel 7"),
    (struct.pack(">IIIIBB", OURS, 10, 1 << 30, 1, 1, 0), "past the limit of 16 MiB"),
    (struct.pack(">IIIIBBB", OURS, 11, 1, 1, 1, 0, 255), "cannot be decoded"),
])
def test_a_bad_message_ends_the_connection_and_the_plugin_returns(node, frames, cause):
    start(node, nri="place")
    node.await_log("registered at")
    node.nri.plugin.sendall(frames)
    node.await_log("lost the runtime", cause)
    node.nri.accept()
    assert create(node, "web", "500m", labels=WEB) == "7,15"


def test_a_runtime_that_stays_away_is_reported(api, node):
    start(node, nri="place")
    node.nri.close()
    eventually_says(lambda: api.errors("PowerConfig", "power-config"),
                    "topology.nri: no connection to the runtime at")


def use_static_policy(node, **settings):
    node.kubelet.configure(reservedSystemCPUs="0,8", cpuManagerPolicy="static", **settings)


def test_under_the_static_policy_pools_stay_off_the_kubelet_s_grants(api, node):
    use_static_policy(node)
    start(node, nri="place")
    assert create(node, "web", "500m", ALL, labels=WEB) == "7,15"
    assert create(node, "other", "100m", ALL) == "0-6,8-14"

    assert create(node, "upf", 2, "7,15") is None
    node.kubelet.grants["default", "upf"] = {"main": [7, 15]}
    node.kubelet.report("upf", "Running")
    eventually(node.runtime.cpus, {"upf": "7,15", "web": "6,14", "other": "0-5,8-13"})
    assert node.nri.update("web", "main", "0-6,8-14") == "6,14"
    assert node.nri.update("other", "main", "0,6,8,14") == "0-5,8-13"
    assert node.nri.update("upf", "main", "7,15") is None

    api.edit("PowerConfig", "power-config", clusterStrategy={"topology": {"nri": "off"}})
    eventually(node.runtime.cpus, {"upf": "7,15", "web": "0-6,8-14", "other": "0-6,8-14"})
    eventually(lambda: "runtime" in node.agent.workers().values(), False)


def test_a_strict_reservation_is_kept(node):
    use_static_policy(node, cpuManagerPolicyOptions={"strict-cpu-reservation": "true"})
    start(node, nri="place")
    create(node, "other", "100m", "1-7,9-15")
    create(node, "web", "500m", "1-7,9-15", labels=WEB)
    eventually(node.runtime.cpus, {"web": "7,15", "other": "1-6,9-14"})


def test_an_init_container_has_its_profile_while_it_runs(api, node):
    use_static_policy(node)
    start(node, nri="observe")
    uid = bind(node, "app", container("app", "balance-power", 1),
               initContainers=[container("setup", "performance", 2)])
    node.kubelet.grants["default", "app"] = {"app": [4]}
    assert node.nri.create("app", uid, "setup", "4,12") is None
    assert node.machine.mhz(4, 12) == {PERFORMANCE}

    node.nri.stop("app", "setup")
    node.kubelet.report("app", "Running")
    eventually(lambda: node.machine.each(4, 12), [BALANCE_POWER, SHARED])
    assert [event for event in api.items("Event", "default") if event["type"] != "Normal"] == []


def test_what_another_plugin_has_placed_is_tuned_and_stays_so_across_restarts(node):
    start(node, nri="observe")
    assert create(node, "web", 2, "4,12", labels=WEB) is None
    assert node.machine.mhz(4, 12) == {PERFORMANCE}
    assert create(node, "shared", 1, "2-3", labels=WEB) is None
    for name in ("web", "shared"):
        node.kubelet.report(name, "Running")

    for restart in (lambda: node.agent.signal_worker("nri"),
                    lambda: (node.agent.kill(), node.agent.start())):
        written_ns = node.machine.last_write_ns()
        restart()
        steadily(node.machine.last_write_ns, written_ns)
        node.nri.accept()
        node.await_ready()
        steadily(node.machine.last_write_ns, written_ns)
    assert (node.machine.each(4, 2), node.runtime.updates) == ([PERFORMANCE, SHARED], 0)
