"""An agent that stops, crashes or comes back to a changed cluster."""

import os
import random
import signal

import pytest

from lab.objects import PERFORMANCE, SELECTED, SHARED
from lab.scenario import Scenario, observe, perform
from lab.wait import eventually, steadily


def test_a_restart_does_not_disturb_running_pods(node):
    node.kubelet.run("app", "performance", [4])
    eventually(lambda: (node.machine.limits(4), node.machine.epp(4)), (PERFORMANCE, "performance"))
    written = node.machine.last_write_ns()
    assert node.agent.stop() == 0
    node.agent.start()
    node.await_ready()
    steadily(node.machine.last_write_ns, written)


def test_a_lagging_replica_detunes_no_pod_after_a_restart(node):
    for cpu in range(4, 12):
        node.kubelet.run(f"app-{cpu}", "performance", [cpu])
    eventually(lambda: node.machine.mhz(*range(4, 12)), {PERFORMANCE})
    node.agent.kill()
    node.kubelet.stop()
    node.start("--workers", "*,pod=2").await_log("until the kubelet says which")
    os.kill(max(pid for pid, name in node.agent.workers().items() if name == "pod"), signal.SIGSTOP)
    node.kubelet.start()
    node.kubelet.await_calls(1)
    steadily(lambda: node.machine.mhz(*range(4, 12)), {PERFORMANCE}, 2)


def test_one_listing_without_cpus_detunes_no_pod_after_a_restart(node):
    node.kubelet.run("app", "performance", [4])
    eventually(lambda: node.machine.limits(4), PERFORMANCE)
    node.agent.kill()
    node.kubelet.grants["default", "app"] = {"main": []}
    node.agent.start()
    node.kubelet.await_calls(3)
    node.kubelet.grants["default", "app"] = {"main": [4]}
    written = node.machine.last_write_ns()
    assert node.machine.limits(4) == PERFORMANCE
    node.await_ready()
    assert node.machine.last_write_ns() == written


def test_what_changed_while_the_agent_was_down_applies(api, node):
    node.kubelet.run("old", "performance", [4])
    eventually(lambda: node.machine.limits(4), PERFORMANCE)
    node.agent.kill()
    node.kubelet.remove("old")
    node.kubelet.run("new", "performance", [6])
    api.edit("PowerProfile", "thrifty", max=2000)
    node.agent.start()
    eventually(lambda: node.machine.each(4, 6), [(1000, 2000), PERFORMANCE])


def test_sigterm_on_a_deselected_node_restores_before_any_watch_tells(
        api, waiting, proxy, via_proxy):
    """The DaemonSet controller may stop the agent before the agent has heard why."""
    before = waiting.machine.snapshot()
    proxy.refuse(lambda request: request.is_watch and request.path.endswith("/nodes"), 429,
                 retry_after=120)
    waiting.start(kubeconfig=via_proxy)
    eventually(lambda: (waiting.machine.limits(2), len(waiting.capacity())), (SHARED, 3))
    api.label("Node", "node-a", dict.fromkeys(SELECTED))
    steadily(lambda: waiting.machine.limits(2), SHARED, 0.3)
    assert waiting.agent.stop() == 0
    assert (waiting.machine.changes(before), waiting.capacity()) == ({}, {})


def test_sigterm_keeps_the_settings_if_the_server_cannot_be_asked(waiting, proxy, via_proxy):
    waiting.start(kubeconfig=via_proxy).await_ready()
    proxy.refuse(lambda request: True, 503, times=1000)
    assert waiting.agent.stop() == 0
    assert waiting.machine.limits(2) == SHARED


def test_an_agent_that_leaves_a_deselected_node_leaves_no_state(api, node):
    (node.state_dir / "not-ours").write_text("")
    assert node.agent.stop() == 0
    assert (node.state_dir / "profile.0.json").exists()
    node.agent.start()
    node.await_ready()
    api.label("Node", "node-a", dict.fromkeys(SELECTED))
    assert node.agent.stop() == 0
    assert [file.name for file in node.state_dir.iterdir()] == ["not-ours"]


def test_on_exit_restore(waiting):
    before = waiting.machine.snapshot()
    waiting.start("--on-exit", "restore").await_ready()
    assert waiting.machine.limits(2) == SHARED
    assert waiting.agent.stop() == 0
    assert waiting.machine.changes(before) == {}


@pytest.mark.parametrize("seed", range(100, 104))
def test_any_order_of_objects_and_pods_with_workers_killed(site, api, seed):
    scenario, dice = Scenario(seed, with_pods=True), random.Random(seed)
    node = site.node().start()
    before = node.machine.snapshot()
    pods = [{"kind": "Pod", "metadata": {"name": f"app-{cpus[0]}"}, "asks": (name, cpus)}
            for cpus, name in scenario.pods]

    def add(item):
        if item["kind"] == "Pod":
            node.kubelet.run(item["metadata"]["name"], *item["asks"])
        else:
            api.create(item)

    def remove(item):
        if item["kind"] == "Pod":
            node.kubelet.remove(item["metadata"]["name"])
        else:
            api.delete(item["kind"], item["metadata"]["name"])

    node.await_ready()
    for _ in range(2):
        perform(scenario.objects() + pods, add, node, dice)
        eventually(lambda: observe(node.machine), scenario.expected(), 60)
        perform(scenario.objects() + pods, remove, node, dice)
        eventually(lambda: node.machine.changes(before), {}, 60)
