"""CPU policies, on a stand-in runtime. CPUs 0 and 8, the first core of zone 0, are reserved."""

import json

import pytest

from lab import numa
from lab.advisor import ADVISOR_SOCKET, PLUGIN_SOCKET, Advisor, checkpoint, decode
from lab.kubelet import container
from lab.objects import PERFORMANCE, SHARED, STOCK, config, shared_pool
from lab.runtime import Runtime
from lab.wait import eventually, eventually_says, steadily

ALL = "0-15"


def pinning(**fields):
    return {"topology": {"pinning": True, **fields}}


@pytest.fixture
def runtime(bench):
    runtime = Runtime(bench.folder() / "cri.sock")
    bench.cleanup.callback(runtime.stop)
    return runtime


@pytest.fixture
def node(site, api, runtime):
    node = site.node()
    numa.two_sockets(node.machine)
    node.kubelet.configure(reservedSystemCPUs="0,8")
    api.create(config(clusterStrategy=pinning()), *shared_pool())
    return node.start("--remote-runtime-endpoint", f"unix://{runtime.socket}")


@pytest.fixture
def run(api, node, runtime):
    def run(name, *containers, **annotations):
        containers = containers or [container("main", None, "100m")]
        node.kubelet.bind(name, *containers, annotations={
            "topology.crane.io/" + key.replace("_", "-"): value
            for key, value in annotations.items()})
        node.kubelet.grants["default", name] = {item["name"]: [] for item in containers}
        for item in containers:
            runtime.run(name, api.get("Pod", name, "default")["metadata"]["uid"], item["name"])
        node.kubelet.report(name, "Running")
        eventually(lambda: None in runtime.cpus().values(), False)
    return run


def in_zone(zone, cpus):
    return json.dumps([{"name": zone, "type": "Node", "resources": {"capacity": {"cpu": cpus}}}])


def test_each_policy_gets_its_cpus_and_gives_them_back(api, node, runtime, run):
    run("small")
    run("opted-out", container("main", None, 2), cpu_policy="none", exclude_reserved_cpus="true")
    run("exclusive", container("main", "performance", 2), container("helper", None, 1))
    run("immovable", container("main", "performance", 2), cpu_policy="immovable")
    run("numa", container("main", None, 1), cpu_policy="numa",
        topology_result=in_zone("node1", "1"))
    eventually(runtime.cpus, {
        "exclusive": "1,9", "exclusive/helper": "3", "immovable": "2,10", "numa": "5,7,11,13,15",
        "small": "0,2,4-8,10-15", "opted-out": "2,4-7,10-15"})
    eventually(lambda: (node.machine.mhz(1, 9, 2, 10), node.machine.each(3, 4, 11)),
               ({PERFORMANCE}, [STOCK, SHARED, SHARED]))

    runtime.end("exclusive")
    node.kubelet.remove("exclusive")
    eventually(runtime.cpus, {"immovable": "2,10", "numa": "1,3,5,7,9,11,13,15", "small": ALL,
                              "opted-out": "1-7,9-15"})
    eventually(lambda: node.machine.limits(9), SHARED)
    assert [event for event in api.items("Event", "default") if event["type"] != "Normal"] == []


def test_pins_survive_restarts_and_end_with_pinning(api, node, runtime, run):
    run("first", container("main", None, 2))
    run("second", container("main", "performance", 2), topology_result=in_zone("node1", "2"))
    runtime.end("first")
    node.kubelet.remove("first")
    eventually(runtime.cpus, {"second": "3,11"})
    eventually(lambda: (node.machine.each(3, 11, 9), node.machine.epp(9)),
               ([PERFORMANCE, PERFORMANCE, SHARED], "power"))

    node.agent.kill()
    runtime.run("second", api.get("Pod", "second", "default")["metadata"]["uid"], "main")
    written_ns = node.machine.last_write_ns()
    node.agent.start()
    eventually(runtime.cpus, {"second": "3,11"})
    node.await_ready()
    updates = runtime.updates
    node.agent.signal_worker("topology")
    steadily(lambda: (runtime.updates, node.machine.last_write_ns()), (updates, written_ns), 0.5)

    node.agent.kill()
    api.edit("PowerConfig", "power-config", clusterStrategy=None)
    node.agent.start()
    eventually(runtime.cpus, {"second": ALL})
    eventually(lambda: node.machine.mhz(3, 11), {SHARED})
    eventually(lambda: {"topology", "runtime"} & set(node.agent.workers().values()), set())


def test_a_refused_resize_gets_no_further_cpus(node, runtime, run):
    run("app", container("main", "performance", 2))
    pinned = {"app": "1,9"}, {PERFORMANCE}
    eventually(lambda: (runtime.cpus(), node.machine.mhz(1, 9)), pinned)
    node.kubelet.refuse_resize("app", 4)
    steadily(lambda: (runtime.cpus(), node.machine.mhz(1, 9)), pinned)


def test_a_pod_that_does_not_fit_is_told_and_pinned_when_it_does(api, node, runtime, run):
    run("large", container("main", None, 7))
    run("waiting", container("main", None, 7))
    eventually_says(lambda: api.events("waiting"), "NotPinned", "no NUMA zone has 7 free CPUs")
    run("spread", container("main", None, 7), topology_awareness="false")
    eventually(runtime.cpus, {"large": "1,3,5,7,9,11,13", "spread": "2,4,6,10,12,14-15",
                              "waiting": "0,8"})
    runtime.end("large")
    node.kubelet.remove("large")
    eventually(lambda: runtime.cpus()["waiting"], "1,3,5,7,9,11,13")


@pytest.mark.parametrize("annotation, value, words", [
    ("cpu_policy", "Exclusive", "none, exclusive"),
    ("topology_result", in_zone("node7", "2"), 'no zone "node7"'),
    ("topology_result", in_zone("node0", "two"), '"two" is not a quantity'),
], ids=["policy", "zone", "quantity"])
def test_a_bad_annotation_is_named_and_ignored(api, runtime, run, annotation, value, words):
    run("app", container("main", None, 2), **{annotation: value})
    eventually_says(lambda: api.events("app"), annotation.replace("_", "-"), words)
    eventually(runtime.cpus, {"app": "1,9"})


def test_the_default_policy_and_the_published_zones_follow_the_strategy(api, runtime, run):
    run("app", container("main", None, 2))
    api.edit("PowerConfig", "power-config", clusterStrategy=pinning(publish=["k8s"]))
    eventually(lambda: [zone["resources"][0]["available"]
                        for zone in api.get("k8s", "node-a").get("zones", [])], ["6", "6"])
    api.edit("PowerConfig", "power-config", clusterStrategy=pinning(defaultCPUPolicy="none"))
    eventually(runtime.cpus, {"app": ALL})


def test_it_is_refused_beside_the_static_policy_whose_grants_still_count(site, api, runtime):
    node = site.node()
    numa.two_sockets(node.machine)
    node.kubelet.allocatable_cpus = list(range(1, 16))  # by a flag, with no config.yaml
    api.create(config(clusterStrategy=pinning()))
    site.operator()
    node.kubelet.run("app", "performance", [4])
    runtime.run("app", api.get("Pod", "app", "default")["metadata"]["uid"], "main")
    node.start("--remote-runtime-endpoint", runtime.socket)
    eventually_says(lambda: api.errors("PowerConfig", "power-config"), "refused", "static")
    eventually(lambda: node.machine.limits(4), PERFORMANCE)
    assert runtime.updates == 0


def test_a_runtime_that_is_down_is_reported_and_caught_up_with(api, node, runtime, run):
    run("bystander")
    runtime.stop()
    node.kubelet.bind("app", container("main", None, 2))
    node.await_log("cannot list the containers", str(runtime.socket))
    runtime.start()
    eventually(runtime.cpus, {"bystander": "0,2-8,10-15"})


def test_one_container_that_refuses_holds_up_no_other(node, runtime, run):
    run("stuck")
    runtime.refusing = {"stuck"}
    run("app", container("main", None, 2))
    node.await_log("cannot give container main", "refused")
    run("later", container("main", None, 2))
    eventually(runtime.cpus, {"stuck": ALL, "app": "1,9", "later": "2,10"})
    runtime.refusing = set()
    eventually(lambda: runtime.cpus()["stuck"], "0,3-8,11-15")


def test_restoring_on_exit_waits_for_the_undo(node, runtime, run):
    node.agent.kill()
    node.start("--remote-runtime-endpoint", runtime.socket, "--on-exit=restore")
    run("app", container("main", None, 2))
    eventually(runtime.cpus, {"app": "1,9"})
    runtime.refusing = {"app"}
    node.agent.child.terminate()
    node.await_log("cannot give container main")
    runtime.refusing = set()
    assert (node.agent.wait(), runtime.cpus()) == (0, {"app": ALL})


def test_a_pod_on_which_the_runtime_hangs_holds_up_no_other(api, node, runtime, run):
    run("stuck", *(container(f"c{number}", None, "10m") for number in range(40)))
    runtime.hanging = {"stuck"}
    run("app", container("main", None, 2))
    eventually(lambda: runtime.hung, 1)
    run("later", container("main", None, 2))
    eventually(lambda: (runtime.cpus()["app"], runtime.cpus()["later"]), ("1,9", "2,10"))
    runtime.hanging = set()
    eventually(lambda: set(runtime.cpus().values()), {"1,9", "2,10", "0,3-8,11-15"})


def test_a_pod_whose_containers_refuse_gets_one_event(api, runtime, run):
    run("stuck", *(container(f"c{number}", None, "10m") for number in range(5)))
    runtime.refusing = {"stuck"}
    run("app", container("main", None, 2))
    eventually_says(lambda: api.events("stuck"), "NotPinned", "fails to update")
    run("later", container("main", None, 2))
    steadily(lambda: len(api.events("stuck")), 1)


def test_no_pod_is_pinned_before_its_place_is_stored(site, api, node, runtime, run):
    site.operator()
    run("leaver", container("main", None, 2))
    run("stayer", container("main", "performance", 2))
    eventually(runtime.cpus, {"leaver": "1,9", "stayer": "2,10"})
    draft = node.state_dir / ".topology.0.json"
    draft.mkdir()  # so that it cannot be opened, as on a full or read-only disk
    run("late", container("main", None, 2))
    eventually_says(lambda: api.events("late"), "NotPinned", "state directory")
    eventually_says(lambda: api.errors("PowerConfig", "power-config"), "no further pod is pinned")

    runtime.end("leaver")
    node.kubelet.remove("leaver")
    node.agent.kill()
    node.agent.start()
    eventually(runtime.cpus, {"stayer": "2,10", "late": "0-1,3-9,11-15"})
    node.await_ready()
    assert node.machine.mhz(2, 10) == {PERFORMANCE}
    draft.rmdir()
    eventually(runtime.cpus, {"stayer": "2,10", "late": "1,9"})
    eventually(lambda: api.errors("PowerNode", "node-a"), [])


def test_no_container_is_touched_before_that_is_stored(api, node, runtime):
    node.agent.kill()
    (node.state_dir / "runtime.0.json").unlink(missing_ok=True)
    draft = node.state_dir / ".runtime.0.json"
    draft.unlink(missing_ok=True)
    draft.mkdir(parents=True)
    node.kubelet.run_as("app", {"main": []}, container("main", None, 2))
    runtime.run("app", api.get("Pod", "app", "default")["metadata"]["uid"], "main")
    node.agent.start()
    eventually_says(lambda: api.events("app"), "NotPinned", "state directory")
    node.await_log("might never be undone")
    node.await_ready()
    assert runtime.updates == 0
    draft.rmdir()
    eventually(runtime.cpus, {"app": "1,9"})


def hotplug(node, cpu, online):
    node.machine.hotplug(cpu, online)
    numa.two_sockets(node.machine)


def test_offline_cpus_are_given_back_at_once_where_the_kernel_takes_them(api, node, runtime, run):
    run("app", container("main", None, 2))
    run("small")
    hotplug(node, 15, False)
    eventually(runtime.cpus, {"app": "1,9", "small": "0,2-8,10-14"})
    api.edit("PowerConfig", "power-config", clusterStrategy=None)
    eventually(runtime.cpus, {"app": ALL, "small": ALL})
    eventually(lambda: "runtime" in node.agent.workers().values(), False)


def test_under_cgroup_v1_they_are_given_back_when_they_return(api, node, runtime, run):
    run("app", container("main", None, 2))
    run("small")
    runtime.forbidden_cpus = {15}
    hotplug(node, 15, False)
    eventually(lambda: runtime.cpus()["small"], "0,2-8,10-14")
    api.edit("PowerConfig", "power-config", clusterStrategy=None)
    eventually(runtime.cpus, {"app": "0-14", "small": "0-14"})
    eventually(lambda: "waiting" in (node.state_dir / "runtime.0.json").read_text())

    node.agent.kill()
    runtime.run("newcomer", "another-uid", "main")
    runtime.forbidden_cpus = set()
    hotplug(node, 15, True)
    node.agent.start()
    eventually(runtime.cpus, {"app": ALL, "small": ALL, "newcomer": None})
    eventually(lambda: (node.state_dir / "runtime.0.json").exists(), False)


def test_a_returned_cpu_that_the_parent_cpuset_lacks_stops_no_pinning(node, runtime, run):
    run("small")
    runtime.forbidden_cpus = {15}
    hotplug(node, 15, False)
    eventually(runtime.cpus, {"small": "0-14"})
    hotplug(node, 15, True)
    node.await_log("cannot give container main", "0-15")
    run("app", container("main", None, 2))
    eventually(runtime.cpus, {"app": "1,9", "small": "0,2-8,10-14"})
    runtime.forbidden_cpus = set()
    eventually(lambda: runtime.cpus()["small"], "0,2-8,10-15")


def test_advisors_hear_the_level_that_goes_with_each_containers_pool(api, node, runtime, run):
    advisor = Advisor(node.machine.root / ADVISOR_SOCKET, b"")
    node.bench.cleanup.callback(advisor.stop)
    node.agent.kill()
    node.start("--remote-runtime-endpoint", runtime.socket, "--cpu-resource-plugin-advisor")

    def levels():
        """What the advisor knows, if like Katalyst it keeps what it first hears of a container."""
        known = {}
        for method, request in list(advisor.calls):
            fields = decode(request)
            if method == "AddContainer":
                known.setdefault((fields[1][0], fields[4][0].decode()), fields[9][0].decode())
            elif method == "RemovePod":
                known = {key: level for key, level in known.items() if key[0] != fields[1][0]}
        return {name: level for (_, name), level in known.items()}

    def pools():
        return {name: pool for (_, name), (pool, _)
                in checkpoint(node.machine.root / PLUGIN_SOCKET).items() if name}

    run("app", container("main", None, 2), container("helper", None, "100m"))
    eventually(levels, {"main": "dedicated_cores", "helper": "shared_cores"})
    assert pools() == {"main": "dedicated", "helper": "share"}
    api.edit("PowerConfig", "power-config", clusterStrategy=pinning(defaultCPUPolicy="none"))
    eventually(levels, {"main": "shared_cores", "helper": "shared_cores"})

    run("crowd", *(container(f"c{number}", None, "10m") for number in range(40)))
    eventually(lambda: (len(levels()), len(pools())), (2 + 32, 2 + 32))
