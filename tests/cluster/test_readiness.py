"""Ready means that every node concerned has a live agent, which has applied this generation."""

import signal

import pytest

from lab.agent_pod import AgentPod
from lab.api import path_of
from lab.objects import SELECTED, config, pinned_workload, power, profile, shared_workload
from lab.wait import eventually, eventually_says, steadily

ACCEPTED, APPLIED = ("True", "Accepted"), ("True", "Applied")
BASE, POWER_NODE = ("PowerProfile", "performance"), ("PowerNode", "node-a")
EDGE = {"tier": "edge"}


def await_ready(api):
    eventually(lambda: (api.ready(*BASE), api.ready(*POWER_NODE)), (ACCEPTED, APPLIED))


def await_unknown(api, reason, *fragments, objects=(BASE, POWER_NODE)):
    for item in objects:
        eventually(lambda: (item, api.ready(*item)), (item, ("Unknown", reason)))
        eventually_says(lambda: [api.ready_message(*item)], *fragments)


def assert_at_rest(api):
    before = [api.version(*item) for item in (BASE, POWER_NODE)]
    steadily(lambda: [api.version(*item) for item in (BASE, POWER_NODE)], before, 2)


def set_node_ready(api, name, status):
    api.call("PATCH", path_of("Node", name) + "/status",
             {"status": {"conditions": [{"type": "Ready", "status": status}]}})


@pytest.fixture
def pod(api, bare):
    """node-a's agent counts as running in this pod, which is ready."""
    pod = AgentPod(api, "node-a")
    pod.run()
    eventually(lambda: api.get(*POWER_NODE).get("metadata", {"annotations": ""}).get("annotations"),
               None)
    await_ready(api)
    return pod


def test_an_agent_that_cannot_start_is_named_with_the_cause(site, api):
    node = site.node()
    api.create(config())
    site.operator()
    await_unknown(api, "NoAgent", "has no pod there", "(node node-a)",
                  objects=(BASE, POWER_NODE, ("PowerConfig", "power-config")))
    api.call("PATCH", path_of("DaemonSet", "power-node-agent") + "/status",
             {"status": {"desiredNumberScheduled": 1}})
    await_unknown(api, "NoAgent", "has not created its pod", "Pod Security")

    term = {"matchFields": [{"key": "metadata.name", "operator": "In", "values": ["node-a"]}]}
    pod = AgentPod(api, "node-a", placement={"affinity": {"nodeAffinity": {
        "requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}}})
    pod.set_status(conditions=[{"type": "PodScheduled", "status": "False",
                                "reason": "Unschedulable"}])
    await_unknown(api, "AgentNotRunning", "Unschedulable", "(node node-a)")
    pod.wait("ImagePullBackOff")
    await_unknown(api, "AgentNotRunning", "ImagePullBackOff", "(node node-a)")
    node.start()
    pod.run()
    await_ready(api)


def test_a_crash_loop_voids_the_report_and_only_the_agent_renews_it(api, bare, pod):
    bare.agent.kill()
    pod.crash()
    await_unknown(api, "AgentNotRunning", "CrashLoopBackOff", "(node node-a)")
    before = api.version(*BASE)
    pod.wait("CrashLoopBackOff")
    steadily(lambda: api.version(*BASE), before, 2)
    pod.run()
    await_unknown(api, "Progressing", "(node node-a)")
    bare.agent.start()
    await_ready(api)


def test_a_live_agent_and_the_operator_do_not_overwrite_each_other(api, pod):
    pod.wait("ContainerCreating")
    await_unknown(api, "AgentNotRunning", "ContainerCreating")
    assert_at_rest(api)
    pod.run(ready=False)
    await_unknown(api, "AgentNotReady", "not ready")
    assert_at_rest(api)
    pod.run()
    await_ready(api)
    assert_at_rest(api)


def test_a_plan_that_is_not_applied_holds_objects_back_and_the_agent_says_why(api, bare, pod):
    bare.agent.kill()
    pod.run(ready=False)
    await_unknown(api, "AgentNotReady")
    bare.kubelet.admit("app", "performance", [4])
    bare.kubelet.stop()
    bare.agent.start()
    eventually(lambda: api.ready(*POWER_NODE), ("False", "NotApplied"))
    await_unknown(api, "NotApplied", "(node node-a)", objects=[BASE])
    assert_at_rest(api)


def test_the_report_of_a_pod_that_is_gone_is_not_taken_for_an_outside_agents(api, bare, pod):
    bare.agent.kill()
    pod.delete()
    await_unknown(api, "NoAgent", "(node node-a)")
    eventually(lambda: "annotations" in api.get(*POWER_NODE)["metadata"])
    steadily(lambda: (api.ready(*BASE)[0], api.ready(*POWER_NODE)[0]), ("Unknown",) * 2, 2)
    bare.agent.start()
    await_ready(api)
    assert_at_rest(api)


def test_a_terminating_pod_is_no_live_agent(api, pod):
    pod.delete(grace_seconds=600)
    await_unknown(api, "AgentNotRunning", "Terminating")


def test_pods_are_found_by_their_owner_whatever_their_labels(api, bare):
    await_ready(api)
    stranger = AgentPod(api, "elsewhere", {"labels": {"app": "other"}}, {"nodeName": "node-a"})
    stranger.wait("ErrImagePull")
    steadily(lambda: api.ready(*BASE), ACCEPTED, 2)
    owner = {"apiVersion": "apps/v1", "kind": "DaemonSet", "name": "power-node-agent",
             "uid": api.get("DaemonSet", "power-node-agent")["metadata"]["uid"]}
    AgentPod(api, "node-a", {"ownerReferences": [owner]}).wait("CreateContainerError")
    await_unknown(api, "AgentNotRunning", "CreateContainerError")


def test_a_node_that_is_not_ready_is_named_and_holds_nothing_back(site, api, bare):
    other = site.node("node-b").start()
    eventually(lambda: api.ready("PowerNode", "node-b"), APPLIED)
    other.agent.kill()
    api.create(profile("gold", 3000, 3600))
    await_unknown(api, "Progressing", "(node node-b)", objects=[("PowerProfile", "gold")])
    set_node_ready(api, "node-b", "Unknown")
    eventually(lambda: api.ready("PowerProfile", "gold"), ACCEPTED)
    assert api.ready_message("PowerProfile", "gold") == "the node is not ready (node node-b)"
    await_unknown(api, "NodeNotReady", objects=[("PowerNode", "node-b")])

    set_node_ready(api, "node-b", "True")
    await_unknown(api, "NoAgent", "(node node-b)", objects=[("PowerProfile", "gold")])
    other.agent.start()
    eventually(lambda: (api.ready("PowerProfile", "gold"), api.ready("PowerNode", "node-b")),
               (ACCEPTED, APPLIED))


def test_an_object_that_is_made_again_has_to_be_applied_again(api, bare):
    api.create(profile("gold", 3000, 3600))
    eventually(lambda: api.ready("PowerProfile", "gold"), ACCEPTED)
    bare.agent.kill()
    api.delete("PowerProfile", "gold")
    api.create(profile("gold", 2000, 2600))
    await_unknown(api, "Progressing", "(node node-a)", objects=[("PowerProfile", "gold")])
    bare.agent.start()
    eventually(lambda: api.ready("PowerProfile", "gold"), ACCEPTED)


def test_an_object_waits_for_just_the_nodes_that_it_concerns(site, api, bare):
    site.node("silent", labels={**SELECTED, **EDGE})
    site.node("unmanaged", labels=EDGE)
    here = {"kubernetes.io/hostname": "node-a"}
    not_edge = {"matchExpressions": [{"key": "tier", "operator": "DoesNotExist"}]}
    applied = [profile("core", nodeSelector=not_edge), power("CStates", "node-a"),
               pinned_workload("here", "performance", [4]),
               shared_workload("performance", "pool-here", powerNodeSelector=here),
               power("Uncore", "nowhere", nodeSelector={"matchLabels": {"tier": "none"}})]
    waiting = [profile("edge", nodeSelector={"matchLabels": EDGE}), power("CStates", "silent"),
               profile("silent", nodeSelector=not_edge),
               pinned_workload("there", "performance", [4], "silent"),
               shared_workload("performance", "pool-there", powerNodeSelector=EDGE),
               power("TimeOfDayCronJob", "job", hour=9, minute=0, timeZone="UTC", profile="")]
    api.create(*applied, *waiting)
    await_unknown(api, "NoAgent", "(node silent)",
                  objects=[(item["kind"], item["metadata"]["name"]) for item in waiting])
    eventually(lambda: [api.ready(item["kind"], item["metadata"]["name"]) for item in applied],
               [ACCEPTED] * len(applied))

    api.label("Node", "silent", {"tier": None})
    await_unknown(api, "NoAgent", "(node silent)", objects=[("PowerProfile", "core")])
    eventually(lambda: api.ready("PowerProfile", "edge"), ACCEPTED)


def test_a_generation_that_hardware_has_not_planned_is_not_ready(api, node):
    def kill_hardware():
        node.agent.signal_worker("hardware")
        return api.ready("PowerNode", node.name)

    eventually(lambda: api.ready("PowerProfile", "thrifty"), ("True", "Accepted"))
    node.agent.signal_worker("hardware", signal.SIGSTOP)
    api.edit("PowerProfile", "thrifty", max=1800)
    eventually(lambda: api.ready("PowerProfile", "thrifty"), ("Unknown", "Progressing"))
    steadily(lambda: api.ready("PowerProfile", "thrifty"), ("Unknown", "Progressing"), 1.5)

    eventually(kill_hardware, ("False", "NotApplied"))
    assert "hardware keeps dying" in api.ready_message("PowerNode", node.name)
    eventually(lambda: api.ready("PowerProfile", "thrifty"), ("True", "Accepted"))
    assert node.machine.limits(4) == (1000, 1800)
