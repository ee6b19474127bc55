"""What objects say of themselves: errors, Ready conditions, capacity and the PowerNode report."""

import datetime

from lab.api import path_of
from lab.objects import (BALANCE_POWER, SHARED, STOCK, clock, config, from_now, pinned_workload,
                         power, profile, schedule, shared_pool, shared_workload)
from lab.wait import eventually, eventually_says, steadily

ACCEPTED, REFUSED = ("True", "Accepted"), ("False", "Refused")


def test_every_kind_becomes_ready(api, node):
    objects = [power("CStates", "node-a", sharedPoolCStates={"C6": False}),
               power("Uncore", "node-a", sysMax=2000000),
               schedule({"time": "9:00", "turbo": False}, {"time": "17:00", "turbo": True}),
               power("TimeOfDayCronJob", "job", hour=9, minute=0, timeZone="UTC", profile="")]
    api.create(*objects)
    for kind, name in [("PowerConfig", "power-config"), ("PowerProfile", "thrifty"),
                       ("PowerProfile", "performance"), ("PowerWorkload", "everything"),
                       *((item["kind"], item["metadata"]["name"]) for item in objects)]:
        eventually(lambda: (kind, api.ready(kind, name), api.errors(kind, name)),
                   (kind, ACCEPTED, []))
    eventually(lambda: api.ready("PowerNode", "node-a"), ("True", "Applied"))
    eventually(lambda: api.status("PowerWorkload", "everything").get("node:"), "node-a")
    eventually(lambda: "lastScheduleTime" in api.status("TimeOfDayCronJob", "job"))


def test_the_power_node_report(api, node):
    api.edit("PowerWorkload", "everything",
             reservedCPUs=[{"cores": [0]}, {"cores": [1], "powerProfile": "balance-power"}])
    node.kubelet.run("app", "performance", [4, 5])
    held = {"name": "main", "id": "containerd://app-main", "pod": "app", "exclusiveCpus": [4, 5],
            "powerProfile": "performance", "workload": "performance-node-a"}
    expected = {"nodeName": "node-a", "sharedPool": "thrifty || 1500000 || 1000000 || 2-3,6-15",
                "reservedPools": ["2500000 || 2300000 || 1"], "unaffectedCores": "0",
                "powerContainers": [held]}
    eventually(lambda: {key: api.spec("PowerNode", "node-a").get(key) for key in expected},
               expected)
    spec = api.spec("PowerNode", "node-a")
    assert "performance: 4000000 || 3800000 || performance" in spec["powerProfiles"]
    assert "performance: performance || 4-5" in spec["powerWorkloads"]
    uid = api.get("Pod", "app", "default")["metadata"]["uid"]
    eventually(lambda: api.status("PowerNode", "node-a").get("powerNodeCPUState"), {
        "sharedPool": [2, 3, *range(6, 16)],
        "guaranteedPods": [{"node": "node-a", "name": "app", "namespace": "default", "uid": uid,
                            "containers": [held]}]})
    status = api.status("PowerNode", "node-a")
    assert (status["driver"], status["capacity"]) == ("intel_pstate", node.capacity())
    eventually(lambda: api.spec("PowerWorkload", "performance-node-a").get("workloadNodes"),
               {"name": "node-a", "cpuIds": [4, 5], "containers": [held]})
    node.kubelet.remove("app")
    eventually(lambda: api.spec("PowerWorkload", "performance-node-a")["workloadNodes"]
               .get("cpuIds", []), [])


def test_the_report_of_many_containers_follows_each_change(site, api, proxy, via_proxy):
    """Their lists are patched item by item."""
    def reported():
        report = api.get("PowerNode", "node-a")
        pods = report.get("status", {}).get("powerNodeCPUState", {}).get("guaranteedPods", [])
        assert all(len(pod["containers"]) == 1 for pod in pods)
        return [sorted((item["pod"], *item["exclusiveCpus"]) for item in containers)
                for containers in (report.get("spec", {}).get("powerContainers", []),
                                   [pod["containers"][0] for pod in pods])]

    def run(cpus):
        for cpu in cpus:
            node.kubelet.run(f"app-{cpu}", "performance", [cpu])

    node = site.node(model="xeon")
    api.create(config(), *shared_pool())
    site.operator()
    run(range(2, 42))
    node.start(kubeconfig=via_proxy)
    eventually(reported, [sorted((f"app-{cpu}", cpu) for cpu in range(2, 42))] * 2)
    eventually(lambda: len(api.events("app-41", of_type="Normal")), 1)
    before = len(proxy.requests)

    node.kubelet.remove("app-2")
    node.kubelet.remove("app-20")
    run([50])
    held = {*range(3, 42), 50} - {20}
    eventually(reported, [sorted((f"app-{cpu}", cpu) for cpu in held)] * 2)
    eventually(lambda: len(api.events("app-50", of_type="Normal")), 1)
    assert [pool["cpus"] for pool in api.status("PowerNode", "node-a")["pools"]
            if pool["pool"] == "container"] == ["3-19,21-41,50"]
    assert max(request.body_bytes for request in proxy.requests[before:]) < 3000


def test_capacity(api, bare):
    expected = {"plain": ({"max": 2000}, 16), "by-epp": ({"max": 2000, "epp": "performance"}, 6),
                "counted": ({"cpuCapacity": 5}, 5), "share": ({"cpuCapacity": "75%"}, 12),
                "greedy": ({"cpuCapacity": 500}, 16), "pool": ({"shared": True}, None),
                "elsewhere": ({"nodeSelector": {"matchLabels": {"rack": "cold"}}}, None)}
    api.create(*(profile(name, **spec) for name, (spec, _) in expected.items()))
    eventually(lambda: {name: bare.capacity().get(name) for name in expected},
               {name: count for name, (_, count) in expected.items()})
    api.delete("PowerProfile", "plain")
    eventually(lambda: "plain" in bare.capacity(), False)


def test_capacity_that_a_kubelet_zeroed_is_advertised_again(api, bare):
    api.call("PATCH", path_of("Node", "node-a") + "/status",
             {"status": {"capacity": {"power.intel.com/performance": "0"}}})
    eventually(lambda: bare.capacity()["performance"], 6)
    assert api.status("Node", "node-a")["capacity"]["cpu"] == "16"


MISTAKES = [
    (profile("too-fast", 3000, 9000), "max", "9000", "1000-4000", "(node node-a)"),
    (profile("percent", 80, 100), "%"),
    (profile("khz", 2000000, 3000000), "kHz"),
    (profile("crossed", "3GHz", "2GHz"), "min 3000 MHz is above max"),
    ({**profile("astray"), "metadata": {"name": "astray", "namespace": "other"}}, "intel-power"),
    (shared_workload("performance", "second"), "everything"),
    (pinned_workload("orphan", "missing", [4]), "missing"),
    (shared_workload(name="garbled", reservedCPUs=["zero"]), "reservedCPUs"),
    (power("CStates", "node-a", sharedPoolCStates={"C0": False}), "C0", "C1E", "C6"),
    (power("Uncore", "node-a", sysMin=1300, sysMax=2000), "kHz"),
    (schedule({"time": "9:00", "turbo": False}, timeZone="Mars/Olympus"), "Mars/Olympus"),
    (schedule({"time": "9:00", "turbo": False}, name="timeofday-sample"), "node"),
]


def test_mistakes_are_named_and_change_nothing(api, node):
    before, capacity = node.machine.snapshot(), node.capacity()
    api.create(*(item for item, *_ in MISTAKES))
    for item, *fragments in MISTAKES:
        kind, name = item["kind"], item["metadata"]["name"]
        namespace = item["metadata"].get("namespace", "intel-power")
        eventually_says(lambda: api.errors(kind, name, namespace), *fragments)
        found = api.get(kind, name, namespace)
        assert (found["spec"], found["metadata"]["generation"]) == (item["spec"], 1)
    assert api.ready("PowerProfile", "too-fast") == REFUSED
    assert (node.machine.changes(before), node.capacity()) == ({}, capacity)


def test_a_bad_edit_keeps_the_last_good_spec_across_a_restart_until_it_is_mended(api, node):
    api.edit("PowerProfile", "thrifty", max=9000)
    eventually(lambda: api.ready("PowerProfile", "thrifty"), REFUSED)
    node.agent.kill()
    node.agent.start()
    node.await_ready()
    steadily(lambda: node.machine.mhz(2, 15), {SHARED}, 0.5)
    api.edit("PowerProfile", "thrifty", max=2000)
    eventually(lambda: api.ready("PowerProfile", "thrifty"), ACCEPTED)
    assert api.errors("PowerProfile", "thrifty") == []
    eventually(lambda: node.machine.mhz(2, 15), {(1000, 2000)})


def test_a_warning_leaves_the_object_ready(site, api, bare):
    site.node("passive", "xeon-passive").start()
    eventually_says(lambda: api.errors("PowerProfile", "performance"),
                    "warning: ", "epp", "(node passive)")
    assert api.ready("PowerProfile", "performance") == ACCEPTED


def test_a_node_that_lags_makes_the_object_progressing(api, node):
    eventually(lambda: "thrifty" in [item["name"] for item in
                                     api.status("PowerNode", "node-a").get("objects", [])])
    assert node.agent.stop() == 0
    api.edit("PowerProfile", "thrifty", max=2000)
    eventually(lambda: api.ready("PowerProfile", "thrifty"), ("Unknown", "Progressing"))
    node.agent.start()
    eventually(lambda: api.ready("PowerProfile", "thrifty"), ACCEPTED)


def test_errors_of_many_nodes_are_grouped(site, api, bare):
    for letter in "bcd":
        site.node(f"node-{letter}").start()
    api.create(profile("too-fast", 3000, 9000))
    eventually_says(lambda: api.errors("PowerProfile", "too-fast"),
                    "(4 nodes: node-a, node-b, node-c, ...)")
    assert len(api.errors("PowerProfile", "too-fast")) == 1


def test_what_a_machine_lacks_shows_in_the_status(site, api, bare):
    lacking = site.node("lacking", "no-cpufreq").start()
    api.create(power("Uncore", "lacking", sysMax=2000000))
    eventually_says(lambda: api.errors("PowerProfile", "performance"), "cpufreq", "(node lacking)")
    eventually_says(lambda: api.errors("Uncore", "lacking"), "uncore")
    assert lacking.capacity() == {}


def test_a_schedule_shows_its_switches_and_its_entries(api, node):
    past, future = (from_now(seconds).replace(microsecond=0) for seconds in (-3600, 3600))
    texts = [time.strftime("%H:%M:%S") for time in (past, future)]
    api.create(schedule({"time": texts[0], "powerProfile": "balance-power"},
                        {"time": texts[1], "powerProfile": "performance"}))
    eventually(lambda: node.machine.limits(2), BALANCE_POWER)
    eventually(lambda: [api.status("TimeOfDay", "node-a").get(key)
                        for key in ("lastSchedule", "nextSchedule", "powerProfile")],
               [*texts, "balance-power"])
    status = api.status("TimeOfDay", "node-a")
    assert [datetime.datetime.strptime(status[key], "%Y-%m-%dT%H:%M:%S%z")
            for key in ("lastScheduleTime", "nextScheduleTime")] == [past, future]
    eventually(lambda: api.names("TimeOfDayCronJob"),
               {f"node-a-{t.hour}-{t.minute}-{t.second}" for t in (past, future)})
    assert api.get("PowerWorkload", "everything")["metadata"]["generation"] == 1
    api.delete("TimeOfDay", "node-a")
    eventually(lambda: (api.names("TimeOfDayCronJob"), node.machine.limits(2)), (set(), SHARED))


def test_generated_cron_jobs_act_on_no_other_node(site, api, bare):
    other = site.node("node-b").start()
    api.create(schedule({"time": clock(-3600), "powerProfile": "balance-power"}))
    eventually(lambda: (len(api.names("TimeOfDayCronJob")), bare.machine.limits(2)),
               (1, BALANCE_POWER))
    other.await_ready()
    steadily(lambda: other.machine.limits(2), STOCK)
