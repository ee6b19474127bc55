"""PowerConfig: selecting nodes, and the objects that the operator generates or adopts."""

import pytest
import yaml

from lab.objects import (BASE_PROFILES, PERFORMANCE, SELECTED, SHARED, STOCK, clock, config, power,
                         profile, schedule, shared_pool, shared_workload)
from lab.wait import eventually, eventually_says, steadily

MANAGED = {"app.kubernetes.io/managed-by": "wattle"}
GENERATED = {**MANAGED, "power.intel.com/generated": "true"}
UNSELECT = dict.fromkeys(SELECTED)


def labels(api, kind, name):
    return api.get(kind, name).get("metadata", {}).get("labels")


def agent_pod(api):
    return api.spec("DaemonSet", "power-node-agent").get("template", {}).get("spec", {})


def test_a_config_yields_agents_nodes_profiles_and_capacity(site, api):
    node = site.node(model="xeon").start()
    site.node("unselected", labels={})
    api.create(config(customDevices=["example.com/cpus"]))
    site.operator("--agent-image", "example.com/wattle:test")
    eventually(node.capacity, {"performance": 44, "balance-performance": 67, "balance-power": 89})
    eventually(lambda: agent_pod(api).get("nodeSelector"), SELECTED)
    assert agent_pod(api)["containers"][0]["image"] == "example.com/wattle:test"
    assert [arg for arg in agent_pod(api)["containers"][0]["args"]
            if arg.startswith("--namespace")] == ["--namespace=intel-power"]
    eventually(lambda: api.names("PowerNode"), {"node-a"})
    eventually(lambda: api.spec("PowerNode", "node-a").get("customDevices"), ["example.com/cpus"])
    eventually(lambda: api.status("PowerConfig", "power-config").get("nodes"), ["node-a"])
    eventually(lambda: api.names("PowerWorkload"), {f"{name}-node-a" for name in BASE_PROFILES})
    eventually(lambda: api.names("PowerProfile"), set(BASE_PROFILES))
    assert api.spec("PowerProfile", "balance-power") == {"name": "balance-power",
                                                         "epp": "balance_power"}
    assert labels(api, "PowerProfile", "performance") == MANAGED
    assert labels(api, "PowerWorkload", "performance-node-a") == GENERATED
    assert node.machine.mhz(*range(112)) == {STOCK}


def test_edits_reach_the_daemon_set_and_the_base_profiles(api, bare):
    api.edit("PowerConfig", "power-config", powerProfiles=["performance", "power"])
    eventually(lambda: api.names("PowerProfile"), {"performance", "power"})
    eventually(bare.capacity, {"performance": 6, "power": 16})
    eventually(lambda: api.names("PowerWorkload"), {"performance-node-a", "power-node-a"})
    api.edit("PowerConfig", "power-config", powerNodeSelector={**UNSELECT, "rack": "cold"})
    eventually(lambda: agent_pod(api).get("nodeSelector"), {"rack": "cold"})


@pytest.mark.parametrize("kind, name", [
    ("DaemonSet", "power-node-agent"), ("PowerProfile", "performance"), ("PowerNode", "node-a"),
    ("PowerWorkload", "performance-node-a")])
def test_a_deleted_generated_object_comes_back(api, bare, kind, name):
    def uid():
        return api.get(kind, name).get("metadata", {}).get("uid")

    eventually(lambda: uid() is not None)
    first = uid()
    api.delete(kind, name)
    eventually(lambda: uid() not in (None, first))


def test_deleting_the_config_restores_and_removes_only_what_was_generated(site, api, waiting):
    waiting.machine.write("cpu8/cpufreq/scaling_max_freq", 3300000)
    before = waiting.machine.snapshot()
    site.operator()
    waiting.start()
    eventually(lambda: len(api.names("PowerWorkload")), 4)
    assert waiting.machine.limits(8) == SHARED
    api.delete("PowerConfig", "power-config")
    eventually(lambda: waiting.machine.changes(before), {})
    eventually(waiting.capacity, {})
    eventually(lambda: list(map(api.names, ("DaemonSet", "PowerNode", "PowerProfile",
                                            "PowerWorkload"))),
               [set(), set(), {"thrifty"}, {"everything"}])


def test_a_node_that_is_no_longer_selected_is_let_go_until_it_is_again(api, node):
    api.label("Node", "node-a", UNSELECT)
    eventually(lambda: (node.machine.mhz(2, 15), node.capacity(), api.names("PowerNode")),
               ({STOCK}, {}, set()))
    api.label("Node", "node-a", SELECTED)
    eventually(lambda: (node.machine.mhz(2, 15), set(node.capacity()), api.names("PowerNode")),
               ({SHARED}, set(BASE_PROFILES), {"node-a"}))


def test_the_oldest_config_wins_and_the_other_takes_over(api, bare):
    api.create(config("second", powerProfiles=["power"], powerNodeSelector={}))
    eventually_says(lambda: api.errors("PowerConfig", "second"), "power-config")
    assert api.ready("PowerConfig", "second") == ("False", "Refused")
    assert set(bare.capacity()) == set(BASE_PROFILES)
    api.delete("PowerConfig", "power-config")
    eventually(bare.capacity, {"power": 16})
    eventually(lambda: api.ready("PowerConfig", "second"), ("True", "Accepted"))


def test_a_listed_profile_that_nobody_defines_is_an_error(api, bare):
    api.edit("PowerConfig", "power-config", powerProfiles=["performance", "gold"])
    eventually_says(lambda: api.errors("PowerConfig", "power-config"), "gold")
    api.create(profile("gold", 3000, 3500))
    eventually(lambda: api.ready("PowerConfig", "power-config"), ("True", "Accepted"))


def test_the_first_matching_strategy_overlays_the_clusters(site, api, bare):
    edge = site.node("node-b", labels={**SELECTED, "tier": "edge"}).start()
    selector = {"matchLabels": {"tier": "edge"}}
    api.edit("PowerConfig", "power-config", clusterStrategy={"turbo": False}, nodeStrategies=[
        {"name": "fast-edge", "nodeSelector": selector, "turbo": True},
        {"name": "slow-edge", "nodeSelector": selector, "turbo": False}])
    eventually_says(lambda: api.errors("PowerConfig", "power-config"),
                    "warning: ", "nodeStrategies[1]", "fast-edge")
    eventually(lambda: [n.machine.read("intel_pstate/no_turbo") for n in (bare, edge)], ["1", "0"])
    eventually(lambda: api.ready("PowerConfig", "power-config"), ("True", "Accepted"))


def test_what_kpm_generated_is_adopted(site, api):
    node = site.node()
    selector = {"name": "power-node-agent-pod"}
    api.create(config(powerProfiles=["performance"]))
    api.create_as_kpm(
        profile("performance", epp="performance", governor="powersave"),
        power("PowerNode", "node-a", nodeName="node-a"),
        power("PowerWorkload", "performance-node-a", name="performance-node-a",
              powerProfile="performance", workloadNodes={
                  "name": "node-a", "cpuIds": [9],
                  "containers": [{"name": "main", "pod": "long-gone", "exclusiveCpus": [9]}]}),
        {"kind": "DaemonSet", "metadata": {"name": "power-node-agent"}, "spec": {
            "selector": {"matchLabels": selector},
            "template": {"metadata": {"labels": selector},
                         "spec": {"containers": [{"name": "power-node-agent", "image": "kpm"}]}}}})
    site.operator("--agent-image", "wattle")
    node.start().kubelet.run("app", "performance", [4])
    eventually(lambda: api.spec("PowerWorkload", "performance-node-a")["workloadNodes"]
               .get("cpuIds"), [4])
    assert node.machine.each(4, 9) == [PERFORMANCE, STOCK]
    eventually(lambda: [c["image"] for c in agent_pod(api)["containers"]], ["wattle"])
    eventually(lambda: [labels(api, "PowerProfile", "performance"),
                        labels(api, "PowerNode", "node-a"),
                        labels(api, "PowerWorkload", "performance-node-a")],
               [MANAGED, MANAGED, GENERATED])


def test_a_users_profile_with_a_base_name_is_left_alone(site, api):
    mine = profile("performance", 3000, 3500, shared=True)
    api.create(mine, shared_workload("performance"), config())
    site.operator()
    node = site.node().start()
    eventually(lambda: set(node.capacity()), {"balance-performance", "balance-power"})
    eventually(lambda: node.machine.limits(2), (3000, 3500))
    api.edit("PowerConfig", "power-config", powerProfiles=[])
    eventually(lambda: api.names("PowerProfile"), {"performance"})
    steadily(lambda: api.spec("PowerProfile", "performance"), mine["spec"], 0.5)


def test_applying_over_a_base_profile_makes_it_the_users(site, api, bare):
    mine = profile("performance", 3000, 3500, epp="performance")
    eventually(lambda: api.names("PowerProfile"), set(BASE_PROFILES))
    site.cluster.kubectl("apply", "-n", "intel-power", "-f", "-", stdin=yaml.safe_dump(mine))
    api.edit("PowerConfig", "power-config", powerProfiles=[])
    eventually(lambda: api.names("PowerProfile"), {"performance"})
    steadily(lambda: api.spec("PowerProfile", "performance"), mine["spec"], 0.5)


def test_dotted_and_overlong_node_names(site, api):
    names = ["node-a.example.org", ".".join(["x" * 61] * 4)]
    api.create(config(powerProfiles=["performance"]), *shared_pool())
    site.operator()
    nodes = [site.node(name).start() for name in names]
    eventually(lambda: [node.machine.limits(2) for node in nodes], [SHARED] * 2)
    eventually(lambda: {item["spec"].get("workloadNodes", {}).get("name")
                        for item in api.items("PowerWorkload")}, {None, *names})
    assert "performance-node-a.example.org" in api.names("PowerWorkload")


def test_the_power_node_shows_each_setting_and_its_source(site, api):
    def shown():
        return {item["name"]: (item["value"], item["source"])
                for item in api.status("PowerNode", "node-a").get("settings", [])
                if item["name"] in ("turbo", "topology.defaultCPUPolicy", "topology.pinning",
                                    "reclaim.reservedResourceForAllocate")}
    api.create(config(
        clusterStrategy={"turbo": False, "topology": {"defaultCPUPolicy": "none"},
                         "reclaim": {"reservedResourceForAllocate": {"cpu": 2}}},
        nodeStrategies=[{"name": "edge", "nodeSelector": {}, "turbo": True}]))
    site.operator()
    site.node().start("--default-cpu-policy=numa", "--reserved-resource-for-allocate=memory=1Gi")
    eventually(shown, {"turbo": ("true", "nodeStrategies[edge]"),
                       "topology.pinning": ("false", "default"),
                       "topology.defaultCPUPolicy": ("none", "clusterStrategy"),
                       "reclaim.reservedResourceForAllocate": ("cpu=2", "clusterStrategy")})
    api.edit("PowerConfig", "power-config", nodeStrategies=None,
             clusterStrategy={"topology": None, "reclaim": None})
    eventually(shown, {"turbo": ("false", "clusterStrategy"),
                       "topology.pinning": ("false", "default"),
                       "topology.defaultCPUPolicy": ("numa", "flag"),
                       "reclaim.reservedResourceForAllocate": ("memory=1Gi,cpu=4", "flag")})
    api.create(schedule({"time": clock(-60), "turbo": True}, {"time": clock(-90), "turbo": False}))
    eventually(lambda: shown()["turbo"], ("true", "TimeOfDay node-a"))
