"""What the daemons tell Prometheus."""

import subprocess

from lab.objects import PERFORMANCE
from lab.wait import eventually


def series(node):
    lines = node.http("/metrics")[1].splitlines()
    return {name: float(value) for name, value in
            (line.rsplit(" ", 1) for line in lines if not line.startswith("#"))}


def test_metrics_follow_the_node_and_pass_promtool(node):
    shared = '{pool="shared",profile="thrifty",limit="max"}'
    eventually(lambda: series(node).get("wattle_pool_actual_hertz" + shared), 1.5e9)
    assert series(node)["wattle_pool_wanted_hertz" + shared] == 1.5e9

    node.kubelet.admit("prompt", "performance", [4])
    eventually(lambda: node.machine.limits(4), PERFORMANCE)
    node.kubelet.forgetful = True
    node.kubelet.run("late", "performance", [5])
    node.kubelet.await_calls(5)
    node.kubelet.forgetful = False
    held = 'wattle_pool_cpus{pool="container",profile="performance"}'
    eventually(lambda: series(node).get(held), 2)

    node.agent.signal_worker("hardware")
    node.machine.write("cpu9/cpufreq/scaling_max_freq", 4000000)
    eventually(lambda: node.machine.limits(9), (1000, 1500))
    eventually(lambda: series(node)['wattle_controls{state="settling"}'], 0)
    node.machine.write("cpu9/cpufreq/scaling_max_freq", 4000000)
    eventually(lambda: series(node)["wattle_drift_repairs_total"] >= 1)

    found = series(node)
    assert found['wattle_worker_restarts_total{worker="hardware"}'] == 1
    assert found["wattle_containers_tuned_late_total"] == 1
    assert found['wattle_reconciles_total{worker="pod"}'] > 0
    assert found["wattle_ready"] == 1

    lint = subprocess.run(["promtool", "check", "metrics"], input=node.http("/metrics")[1],
                          capture_output=True, text=True)
    assert (lint.returncode, lint.stdout + lint.stderr) == (0, "")
