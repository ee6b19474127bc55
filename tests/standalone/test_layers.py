"""Layered policy: priorities, shares of the nodes, schedules that act together, and presets."""

import json
import shutil

import pytest

from lab.bench import CHECKOUT
from lab.models import MODELS
from lab.objects import (SHARED, STOCK, clock, pinned_workload, power, profile, schedule,
                         shared_pool, shared_workload)
from lab.standalone import Standalone
from lab.wait import eventually, steadily

PRESETS = CHECKOUT / "config/chart/presets"
SLOWER = (1000, 1200)


def trial(**spec):
    """A rival of the shared pool's profile."""
    return power("PowerProfile", "trial", name="thrifty", shared=True, min=1000, max=1200, **spec)


def messages(report):
    return [problem["message"] for problem in report["problems"]]


def between(start_s, end_s, **settings):
    return {"time": clock(start_s), "until": clock(end_s), **settings}


def test_a_higher_priority_wins_in_silence_and_its_removal_rolls_back(pooled):
    pooled.apply(trial(priority=10))
    eventually(lambda: pooled.machine.limits(2), SLOWER)
    assert messages(pooled.status()) == []

    pooled.apply(trial(priority="high"))
    pooled.await_log("spec.priority: expected a whole number", "last good")
    steadily(lambda: pooled.machine.limits(2), SLOWER, 0.2)

    pooled.delete(trial())
    eventually(lambda: pooled.machine.limits(2), SHARED)


def test_a_tie_that_only_age_breaks_is_reported(host):
    host.apply(*shared_pool(), trial())
    (message,) = messages(host.planned())
    assert "by age" in message and "higher priority" in message


def test_a_workload_that_loses_reserves_nothing(host):
    host.apply(*shared_pool(), profile("slower", *SLOWER, shared=True),
               shared_workload("slower", "winner", reservedCPUs=[{"cores": [5]}], priority=1))
    host.start()
    assert (host.machine.each(0, 2, 5), messages(host.status())) == ([SLOWER, SLOWER, STOCK], [])


def test_idle_states_from_a_file_may_be_layered(host):
    host.apply(power("CStates", "node-a", individualCoreCStates={"4": {"C6": False}}, priority=1,
                     nodePercent=100))
    plan = host.planned()
    assert (messages(plan), len(plan["writes"])) == ([], 1)


def test_without_a_node_s_file_the_config_in_force_selects_the_node(host):
    host.apply(power("PowerConfig", "a", powerNodeSelector={"rack": "a"}),
               power("PowerConfig", "b", powerNodeSelector={"rack": "b"}, priority=1,
                     clusterStrategy={"turbo": False}))
    assert len(host.planned()["writes"]) == 1


def test_fixed_cpus_and_whole_objects_go_by_priority(host):
    fixed = pinned_workload("z", "b", [4])
    fixed["spec"]["priority"] = 1
    host.apply(profile("a", 2000, 2100), profile("b", 3000, 3100), fixed,
               pinned_workload("a", "a", [4, 5]),
               power("Uncore", "node-a", sysMax=2_000_000),
               power("Uncore", "urgent", nodeSelector={}, sysMax=1_500_000, priority=1),
               power("PowerConfig", "a", clusterStrategy={"turbo": True}),
               power("PowerConfig", "b", clusterStrategy={"turbo": False}, priority=1))
    host.start()
    machine = host.machine
    assert (machine.each(4, 5), machine.uncore(0)[1]) == ([(3000, 3100), (2000, 2100)], 1500)
    assert (machine.read("intel_pstate/no_turbo"), messages(host.status())) == ("1", [])


def test_raising_the_share_only_adds_nodes_and_each_release_picks_the_same(host):
    def canaries(percent):
        host.apply(trial(priority=1, nodePercent=percent))
        return {number for number in range(12) for pool in
                host.planned("--node-name", f"node-{number}")["pools"]
                if pool.get("maxKHz") == 1_200_000}

    host.apply(*shared_pool())
    quarter, half, everyone = map(canaries, (25, 50, 100))
    assert quarter < half < everyone == set(range(12))
    assert half == {0, 1, 3, 5, 6}


def test_schedules_act_together_and_the_stronger_has_a_setting_only_while_it_lasts(pooled):
    def state():
        return pooled.machine.limits(2), pooled.machine.read("intel_pstate/no_turbo")

    pooled.apply(
        profile("slower", *SLOWER, shared=True), profile("brisk", 2000, 3000, shared=True),
        schedule(between(-60, 600, powerProfile="slower"), name="night", nodeSelector={}),
        schedule(between(-60, 14, turbo=False), name="tariff", nodeSelector={}),
        schedule(between(-90, 8, powerProfile="brisk"), name="sale", nodeSelector={}, priority=1))
    eventually(state, ((2000, 3000), "1"))
    assert messages(pooled.status()) == []
    eventually(state, (SLOWER, "1"))
    eventually(state, (SLOWER, "0"))


@pytest.mark.parametrize("priority, hidden", [(0, True), (1, False)])
def test_a_node_s_own_schedule_hides_those_without_a_higher_priority(host, priority, hidden):
    host.apply(schedule(between(600, 900, turbo=True)),
               schedule(between(-60, 600, turbo=False), name="all", nodeSelector={},
                        priority=priority))
    assert bool(host.planned()["writes"]) != hidden


def test_an_entry_lasts_past_midnight_until_its_end(host):
    def is_in_force(start_s, end_s):
        host.apply(schedule(between(start_s, end_s, turbo=False)))
        return bool(host.planned()["writes"])

    assert is_in_force(600, 300)  # it fired yesterday
    assert not is_in_force(-600, -300) and not is_in_force(300, 600)


@pytest.mark.parametrize("model", MODELS)
def test_every_preset_suits_every_machine(bench, model):
    host = Standalone(bench, model)
    for preset in sorted(PRESETS.iterdir()):
        shutil.copy(preset, host.folder / "preset.yaml")
        planned = host.plan("-o", "json")
        assert planned.returncode == 0, planned.stdout
        assert preset.stem != "observe" or json.loads(planned.stdout)["writes"] == []


def test_a_preset_runs_without_a_kubelet_and_yields_to_the_user_s_pool(host):
    host.machine.write_policies(base_frequency=2_700_000)
    shutil.copy(PRESETS / "saver.yaml", host.folder)
    host.start()
    assert (host.machine.mhz(*range(16)), host.machine.epp(0)) == ({(1000, 2700)}, "balance_power")

    host.apply(*shared_pool())
    eventually(lambda: host.machine.each(0, 2), [STOCK, SHARED])
    assert messages(host.status()) == []
    assert not [line for line in host.agent.lines() if "level=info" not in line]
