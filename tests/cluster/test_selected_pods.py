"""Workloads that select pods, under a kubelet that gives out exclusive CPUs."""

from lab.kubelet import container
from lab.objects import (BALANCE_POWER, PERFORMANCE, SHARED, STOCK, pinned_workload,
                         selecting_workload)
from lab.wait import eventually, eventually_says, steadily

UPF = {"matchLabels": {"app": "upf"}}


def test_exclusive_cpus_take_the_profile_while_the_labels_match(api, node):
    node.kubelet.run("upf", None, [4, 6], labels={"app": "upf"})
    node.kubelet.run("other", None, [8])
    api.create(selecting_workload("upf", "performance", namespaces=["default"], labels=UPF),
               selecting_workload("elsewhere", "balance-power", namespaces=["lab"]))
    eventually(lambda: node.machine.each(4, 6, 8), [PERFORMANCE, PERFORMANCE, STOCK])
    eventually(lambda: api.ready("PowerWorkload", "upf"), ("True", "Accepted"))
    assert api.errors("PowerWorkload", "upf") == []
    assert "which PowerWorkload upf selects for profile performance" in node.ask(
        "explain", "default/upf").stdout

    api.call("PATCH", "/api/v1/namespaces/default/pods/upf",
             {"metadata": {"labels": {"app": "other"}}})
    eventually(lambda: node.machine.mhz(4, 6), {STOCK})


def test_a_request_beats_a_selector_which_beats_fixed_cpus(api, node):
    api.create(selecting_workload("all", "performance", labels={}),
               pinned_workload("fixed", "thrifty", [5, 7]))
    node.kubelet.run_as("app", {"asks": [4], "plain": [5], "refused": [6]},
                        container("asks", "balance-power", 1), container("plain", None, 1),
                        container("refused", "missing", 1))
    eventually(lambda: node.machine.each(4, 5, 6, 7), [BALANCE_POWER, PERFORMANCE, STOCK, SHARED])


def test_priority_decides_between_workloads_and_age_is_called_out(api, node):
    node.kubelet.run("upf", None, [4], labels={"app": "upf"})
    api.create(selecting_workload("a", "performance", labels=UPF),
               selecting_workload("b", "thrifty", namespaces=["default"]))
    eventually_says(lambda: api.errors("PowerWorkload", "b"),
                    "warning: ", "also selected by PowerWorkload a", "by age")
    eventually(lambda: node.machine.limits(4), PERFORMANCE)

    api.edit("PowerWorkload", "b", priority=1)
    eventually(lambda: node.machine.limits(4), SHARED)
    eventually(lambda: [api.errors("PowerWorkload", name) for name in "ab"], [[], []])


def test_a_missing_profile_or_a_bad_edit_slows_nobody(api, node):
    node.kubelet.run("upf", None, [4], labels={"app": "upf"})
    api.create(selecting_workload("upf", "missing", labels=UPF))
    eventually_says(lambda: api.errors("PowerWorkload", "upf"), "profile missing does not exist")
    eventually(lambda: node.machine.limits(4), STOCK)

    api.edit("PowerWorkload", "upf", powerProfile="performance")
    eventually(lambda: node.machine.limits(4), PERFORMANCE)
    api.edit("PowerWorkload", "upf", pods={"labels": None, "namespaces": []})
    eventually_says(lambda: api.errors("PowerWorkload", "upf"), "spec.pods", "needs `namespaces`")
    steadily(lambda: node.machine.limits(4), PERFORMANCE)


def test_a_pool_that_cannot_be_had_is_reported(api, node):
    api.create(selecting_workload("web", "performance", namespaces=["default"]))
    node.kubelet.run_as("web", {"main": []}, container("main", None, "500m"))
    eventually_says(lambda: api.errors("PowerWorkload", "web"),
                    "warning: ", "run in the shared pool", "both are off")
    answer = node.ask("explain", "default/web").stdout
    assert "selected by PowerWorkload web" in answer and "topology.pinning" in answer

    api.edit("PowerWorkload", "web", cpus={"max": 0})
    eventually(lambda: api.errors("PowerWorkload", "web"), [])
    api.delete("PowerWorkload", "web")
    eventually(lambda: "topology" in node.agent.workers().values(), False)
