"""Which node follows which object, and the forms in real users' manifests."""

from lab.api import read_manifests
from lab.bench import CHECKOUT
from lab.objects import (BALANCE_POWER, PERFORMANCE, PLURALS, SELECTED, SHARED, STOCK, STOCK_UNCORE,
                         pinned_workload, power, profile, schedule, shared_workload)
from lab.wait import eventually, eventually_says

EDGE = {"matchLabels": {"tier": "edge"}}


def test_workloads_choose_their_nodes(site, api, bare):
    other = site.node("node-b").start()
    api.create(shared_workload("performance", "a",
                               powerNodeSelector={"kubernetes.io/hostname": "node-a"}),
               shared_workload("balance-power", "b", workloadNodes={"name": "node-b"}),
               pinned_workload("pinned", "performance", [5], "node-b"))
    eventually(lambda: [bare.machine.each(4, 5), other.machine.each(4, 5)],
               [[PERFORMANCE] * 2, [BALANCE_POWER, PERFORMANCE]])
    api.delete("PowerWorkload", "pinned")
    eventually(lambda: other.machine.limits(5), BALANCE_POWER)


def test_the_second_shared_workload_takes_over_from_the_first(api, node):
    api.create(shared_workload("balance-power", "second"))
    eventually_says(lambda: api.errors("PowerWorkload", "second"), "everything")
    assert node.machine.limits(2) == SHARED
    api.delete("PowerWorkload", "everything")
    eventually(lambda: (node.machine.limits(2), api.errors("PowerWorkload", "second")),
               (BALANCE_POWER, []))


def test_a_selector_follows_the_labels_and_yields_to_a_name(site, api, bare):
    other = site.node("node-b", labels={**SELECTED, "tier": "edge"}).start()

    def both():
        return [bare.machine.uncore(0), other.machine.uncore(0)]

    api.create(power("Uncore", "edge", nodeSelector=EDGE, sysMin=1400000, sysMax=1800000))
    eventually(both, [STOCK_UNCORE, (1400, 1800)])
    api.label("Node", "node-a", {"tier": "edge"})
    eventually(both, [(1400, 1800)] * 2)
    api.create(power("Uncore", "node-b", sysMax=2000000))
    eventually(both, [(1400, 1800), (1200, 2000)])
    eventually_says(lambda: api.errors("Uncore", "edge"), "(node node-b)")


def test_one_profile_name_means_different_things_on_different_nodes(site, api, bare):
    other = site.node("node-b", labels={**SELECTED, "tier": "edge"}).start()
    not_edge = {"matchExpressions": [{"key": "tier", "operator": "NotIn", "values": ["edge"]}]}
    api.create(profile("at-the-edge", 1000, 1200, name="pool", nodeSelector=EDGE),
               profile("at-the-core", 2000, 3000, name="pool", nodeSelector=not_edge),
               shared_workload("pool"))
    eventually(lambda: [bare.machine.limits(2), other.machine.limits(2)],
               [(2000, 3000), (1000, 1200)])


def test_schedules_are_per_node_and_hand_written_jobs_are_not(site, api, node):
    other = site.node("node-b").start()
    api.create(schedule({"time": "0:00", "powerProfile": "performance"}, name="node-b"),
               power("TimeOfDayCronJob", "job", hour=0, minute=0, timeZone="UTC", profile="",
                     cState={"sharedPoolCStates": {"C6": False}}))
    eventually(lambda: [(n.machine.limits(2), n.machine.disabled(2)) for n in (node, other)],
               [(SHARED, {"C6"}), (PERFORMANCE, {"C6"})])


def test_forms_of_reserved_cpus(api, node):
    for reserved, expected in (
            ([1, 2], [SHARED, STOCK, STOCK]),
            ([], [SHARED] * 3),
            ([{"cores": [0], "powerProfile": "performance"}, 1], [PERFORMANCE, STOCK, SHARED]),
            ([{"cores": [0], "powerProfile": "thrifty"}, {"cores": [2], "powerProfile": "missing"}],
             [SHARED, SHARED, STOCK])):
        api.edit("PowerWorkload", "everything", reservedCPUs=reserved)
        eventually(lambda: node.machine.each(0, 1, 2), expected)


def test_empty_means_nothing_to_do(api, node):
    before = node.machine.snapshot()
    objects = [power("Uncore", "node-a", dieSelector=[]), schedule(),
               power("CStates", "node-a", individualCoreCStates={}, sharedPoolCStates={})]
    api.create(*objects)
    eventually(lambda: {"Uncore", "TimeOfDay", "CStates"} <= {
        item["kind"] for item in api.status("PowerNode", "node-a").get("objects", [])})
    eventually(lambda: [api.ready(item["kind"], "node-a") for item in objects],
               [("True", "Accepted")] * 3)
    assert node.machine.changes(before) == {}


def test_the_examples_apply_cleanly(site, api):
    examples = CHECKOUT / "config/examples"
    node = site.node(model="xeon").start()
    site.operator()
    site.cluster.kubectl("apply", "--validate=strict", "-f", examples)
    objects = [(item["kind"], item["metadata"]["name"]) for item in read_manifests(examples)
               if item["kind"] in PLURALS]
    # The guides have the last two, which nobody should apply along with everything else.
    assert {kind for kind, _ in objects} == set(PLURALS) - {
        "PowerNode", "PowerPod", "PowerShare", "PowerBudget", "PowerExperiment"}
    eventually(lambda: set(objects) - {(item["kind"], item["name"]) for item in
                                       api.status("PowerNode", "node-a").get("objects", [])}, set())
    eventually(lambda: [(key, api.errors(*key)) for key in objects
                        if api.errors(*key) or api.ready(*key) != ("True", "Accepted")], [])
    assert node.machine.each(0, 2) == [STOCK, PERFORMANCE]

    (example,) = api.get("Pod", "tuned-app", "default")["spec"]["containers"]
    for name, cpus in ("frontend", [4, 5]), ("batch", [6, 7]):
        node.kubelet.run_as(name, {"app": cpus}, example, labels={"tier": name})
    eventually(lambda: node.machine.limits(6) in (BALANCE_POWER, PERFORMANCE))
    eventually(lambda: (node.machine.limits(4), node.machine.disabled(4)),
               ((3000, 4000), {"C1E", "C6"}))
