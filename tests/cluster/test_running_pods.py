"""Nothing that is missing, refused or silent slows a running pod or gets it failed."""

import contextlib

import pytest

from lab.kubelet import container
from lab.objects import BALANCE_POWER, PERFORMANCE, SHARED, STOCK, profile, schedule
from lab.relay import Relay
from lab.wait import eventually, eventually_says, steadily


def test_a_pod_without_a_profile_keeps_its_cpus_out_of_the_pool(api, node):
    node.kubelet.run("plain", None, [4, 5])
    eventually(lambda: (node.machine.each(4, 5, 6), node.machine.epp(4)),
               ([STOCK, STOCK, SHARED], "balance_performance"))
    eventually(lambda: api.spec("PowerNode", node.name).get("unaffectedCores"), "0-1,4-5")
    node.kubelet.remove("plain")
    eventually(lambda: node.machine.mhz(4, 5), {SHARED})
    assert api.events("plain") == []


def test_a_pod_whose_profile_goes_gets_the_original_settings(api, node):
    api.create(profile("gold", 3000, 3500))
    node.kubelet.run("app", "gold", [4])
    eventually(lambda: node.machine.limits(4), (3000, 3500))
    api.delete("PowerProfile", "gold")
    eventually(lambda: node.machine.limits(4), STOCK)
    eventually_says(lambda: api.events("app"), "ProfileUnavailable")


def test_a_shared_profile_is_refused_to_a_pod(api, node):
    node.kubelet.run("app", "thrifty", [4])
    eventually_says(lambda: api.events("app"), "ProfileUnavailable", "is shared")
    eventually(lambda: node.machine.limits(4), STOCK)


def test_a_refused_resize_changes_nothing(api, node):
    node.kubelet.run("app", "performance", [4, 5])
    eventually(lambda: node.machine.mhz(4, 5), {PERFORMANCE})
    node.kubelet.refuse_resize("app", 4)
    steadily(lambda: (node.machine.mhz(4, 5), api.events("app")), ({PERFORMANCE}, []))


def test_a_reserved_cpu_that_the_kubelet_grants_is_reported(api, node):
    node.kubelet.run("app", "performance", [1])
    eventually_says(lambda: api.errors("PowerWorkload", "everything"), "warning: ", "CPU 1")
    assert node.machine.limits(1) == PERFORMANCE


def test_capacity_never_falls_below_what_pods_request(api, node):
    api.create(profile("gold", 3000, 3500, cpuCapacity=8))
    eventually(lambda: node.capacity().get("gold"), 8)
    node.kubelet.run("first", "gold", [4, 5])
    node.kubelet.run("second", "gold", [6, 7, 8])
    eventually(lambda: node.machine.limits(8), (3000, 3500))
    api.edit("PowerProfile", "gold", cpuCapacity=1)
    eventually(lambda: node.capacity()["gold"], 5)
    node.kubelet.report("second", "Succeeded")
    eventually(lambda: node.capacity()["gold"], 2)

    node.kubelet.bind("greedy", container("main", "gold", 12))
    steadily(lambda: node.capacity()["gold"], 2)


@pytest.mark.parametrize("stop", ["stop", "kill"])
def test_pods_that_the_agent_missed_are_told_when_it_is_back(api, node, stop):
    kubelet = node.kubelet
    kubelet.run("over", "performance", [3])
    kubelet.report("over", "Succeeded")
    kubelet.run("known", "performance", [8])
    eventually_says(lambda: [file.read_text() for file in node.state_dir.glob("*checkpoint")],
                    '"name":"known"')
    kubelet.run("served", "performance", [4])  # a kill leaves it out of the checkpoint
    eventually(lambda: (node.machine.limits(4), node.machine.epp(4)), (PERFORMANCE, "performance"))
    getattr(node.agent, stop)()

    kubelet.run("plain", None, [5])
    kubelet.run("late", "performance", [6])
    kubelet.run("never", "performance", [7])
    kubelet.report("never", "Succeeded")
    node.agent.start()
    eventually_says(lambda: api.events("late"), "Warning TunedLate", "agent was down")
    eventually_says(lambda: api.events("never"), "Warning NotTuned", "agent was down")
    assert node.machine.limits(6) == PERFORMANCE
    steadily(lambda: [api.events(name) for name in ("over", "known", "served", "plain")],
             [[]] * 4, 0.5)


def test_a_pod_that_starts_while_the_kubelet_is_silent_is_told(api, node):
    node.kubelet.exhausted = True
    node.kubelet.run("app", "performance", [4])
    node.await_log("the kubelet does not answer")
    eventually(lambda: (node.http("/readyz")[0], api.ready("PowerNode", node.name)),
               (503, ("False", "NotApplied")))
    node.kubelet.exhausted = False
    node.await_ready()
    eventually_says(lambda: api.events("app"), "Warning TunedLate")
    assert node.machine.limits(4) == PERFORMANCE


def test_cpus_that_the_kubelet_grants_during_an_outage_are_not_slowed(api, bench, cluster, waiting):
    relay = bench.cleanup.enter_context(contextlib.closing(Relay(cluster.port)))
    api.create(profile("slow", 1000, 1200))
    waiting.kubelet.run("old", "slow", [6])
    waiting.start(kubeconfig=cluster.write_kubeconfig(waiting.home / "kubeconfig", relay.port))
    eventually(lambda: waiting.machine.each(4, 6), [SHARED, (1000, 1200)])

    relay.accepting = False
    relay.cut()
    waiting.kubelet.remove("old")
    waiting.kubelet.run("plain", None, [4])
    waiting.kubelet.run("new", "performance", [6])
    eventually(lambda: waiting.machine.each(4, 5, 6), [STOCK, SHARED, STOCK])
    relay.accepting = True
    eventually(lambda: waiting.machine.each(4, 5, 6), [STOCK, SHARED, PERFORMANCE])


def test_a_schedule_leaves_alone_a_pod_whose_labels_were_not_all_read(api, node):
    others = {"matchExpressions": [{"key": "tier", "operator": "NotIn", "values": ["critical"]}]}
    api.create(schedule({"time": "0:00", "pods": [{"labels": others, "target": "balance-power"}]}))
    many = {f"label-{number}": "x" * 60 for number in range(100)}
    node.kubelet.run("app", "performance", [4], labels={**many, "tier": "critical"})
    node.kubelet.run("batch", "performance", [5])
    eventually(lambda: node.machine.each(4, 5), [PERFORMANCE, BALANCE_POWER])
