"""From a package's counter and the pods' cgroups to joules for each pod."""

import signal
import subprocess
import time

import pytest

from lab import rapl
from lab.cgroups import Cgroups
from lab.kubelet import container
from lab.objects import PERFORMANCE, SHARED, clock, config, schedule
from lab.wait import eventually


def joules(node, family, label):
    totals = {}
    for labels, value in node.series(f"wattle_{family}_energy_joules_total"):
        totals[labels[label]] = totals.get(labels[label], 0) + value
    return totals


def await_sample(node):
    def passes():
        return sum(value for labels, value in node.series("wattle_reconciles_total")
                   if labels["worker"] == "energy")
    target = passes() + 3
    eventually(lambda: passes() >= target)


@pytest.mark.parametrize("version, driver", [(1, "cgroupfs"), (2, "systemd")])
def test_of_two_equally_busy_pods_the_faster_is_charged_more(api, waiting, version, driver):
    node, machine = waiting, waiting.machine
    zones = rapl.add_packages(machine.root, 0, 1)
    cgroups = Cgroups(machine.root, machine.cpus, version, driver)
    node.kubelet.run("fast", "performance", [4])
    node.kubelet.bind("slow", container("main", None, 1), namespace="kube-system")
    node.kubelet.bind("elsewhere", container("main", None, 1))
    uids = {pod: api.get("Pod", pod, namespace)["metadata"]["uid"] for pod, namespace in
            [("fast", "default"), ("slow", "kube-system"), ("elsewhere", "default")]}
    cgroups.add_pod(uids["fast"], "Guaranteed", [4])
    cgroups.add_pod(uids["slow"], "Burstable", [6, 8])
    cgroups.add_pod(uids["elsewhere"], "BestEffort", [5])
    machine.write("cpu4/cpufreq/scaling_cur_freq", 4_000_000)
    node.start("--energy-period", "50ms")
    eventually(lambda: machine.each(4, 6), [PERFORMANCE, SHARED])
    eventually(lambda: joules(node, "pod", "pod"), dict.fromkeys(uids, 0))
    await_sample(node)

    # All within one interval. The even CPUs are package 0.
    node.agent.signal_worker("hardware", signal.SIGSTOP)
    time.sleep(0.3)
    cgroups.run(uids["fast"], {4: 0.2})
    cgroups.run(uids["slow"], {6: 0.2})
    cgroups.run(None, {0: 0.1})
    zones[0].use(100)
    zones[1].use(40)
    node.agent.signal_worker("hardware", signal.SIGCONT)

    eventually(lambda: round(sum(joules(node, "attributed", "to").values()), 6), 140)
    pods, parts = joules(node, "pod", "pod"), joules(node, "attributed", "to")
    assert pods["slow"] > 0 and pods["elsewhere"] == 0
    # A quarter of the frequency takes 7/64 of the power.
    assert pods["slow"] == pytest.approx(7 / 64 * pods["fast"], rel=1e-4)
    assert parts["pods"] == pytest.approx(sum(pods.values()))
    assert parts["system"] == pytest.approx(pods["slow"] / 2, rel=1e-4) and parts["idle"] > 40
    profiles = joules(node, "profile", "profile")
    assert (profiles["performance"], profiles["thrifty"], profiles[""]) == pytest.approx(
        (pods["fast"], pods["slow"], parts["system"]), abs=1e-4)
    assert joules(node, "workload", "workload") == {
        "everything": pytest.approx(pods["slow"], abs=1e-4)}

    lint = subprocess.run(["promtool", "check", "metrics"], input=node.http("/metrics")[1],
                          capture_output=True, text=True)
    assert (lint.returncode, lint.stdout + lint.stderr) == (0, "")

    node.agent.signal_worker("energy")
    await_sample(node)
    assert joules(node, "pod", "pod") == pods
    node.kubelet.remove("fast")
    eventually(lambda: set(joules(node, "pod", "pod")), {"slow", "elsewhere"})
    assert joules(node, "attributed", "to") == parts


def test_a_node_s_strategy_sets_its_limit_and_one_out_of_range_is_reported(site, api):
    def strategies(watts):
        return {"clusterStrategy": {"packagePowerLimitWatts": 150},
                "nodeStrategies": [{"name": "all", "nodeSelector": {},
                                    "packagePowerLimitWatts": watts}]}

    node = site.node()
    zones = rapl.add_packages(node.machine.root, 0, 1)
    api.create(config(**strategies(120)))
    site.operator()
    node.start()
    eventually(lambda: [zone.limit_watts() for zone in zones], [120, 120])
    api.edit("PowerConfig", "power-config", **strategies(500))
    eventually(lambda: "500 W is outside the 52-205 W" in
               str(api.get("PowerConfig", "power-config").get("status")))
    assert [zone.limit_watts() for zone in zones] == [120, 120]

    api.create(schedule({"time": clock(-60), "packagePowerLimitWatts": 90}))
    eventually(lambda: [(item["value"], item["source"])
                        for item in api.status("PowerNode", "node-a")["settings"]
                        if item["name"] == "packagePowerLimitWatts"], [("90", "TimeOfDay node-a")])
