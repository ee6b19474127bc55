"""A setting that governs a control is named, and the control is not shown as in force."""

import json
import struct

import pytest

from lab.objects import SHARED, power, profile, shared_pool, shared_workload
from lab.standalone import Standalone
from lab.wait import eventually


def problems(report):
    return [(problem.get("object", {}).get("name"), problem["severity"], problem["message"])
            for problem in report["problems"]]


def overridden(report):
    return {control["description"]: (control["effective"], control["overriddenBy"])
            for control in report["controls"] if control["state"] == "overridden"}


@pytest.mark.parametrize("model", ["xeon-small", "xeon-passive"])
def test_a_global_floor_is_named_on_the_profile_that_it_defeats(bench, model):
    host = Standalone(bench, model)
    host.machine.write("intel_pstate/min_perf_pct", 100)
    host.apply(profile("thrifty", *SHARED), shared_workload())
    expected = [("thrifty", "warning", "CPU 2-15: min frequency is in effect 1500 MHz, not 1000 "
                 "MHz, because intel_pstate/min_perf_pct is 100")]
    assert problems(host.planned()) == expected
    host.start()
    assert problems(host.status()) == expected
    why = json.loads(host.ask("explain", 4, "-o", "json").stdout)
    assert overridden(why) == {"min frequency": ("1500000", "intel_pstate/min_perf_pct is 100")}
    assert "in effect 1500 MHz: intel_pstate/min_perf_pct is 100" in host.ask("explain", 4).stdout
    assert host.machine.read("intel_pstate/min_perf_pct") == "100"


def test_a_global_ceiling_is_noticed_when_it_comes_and_when_it_goes(host):
    host.machine.write("intel_pstate/max_perf_pct", 100)
    host.apply(profile("wide", 1000, 3500), shared_workload("wide"))
    host.start()
    host.machine.write("intel_pstate/max_perf_pct", 30)
    eventually(lambda: overridden(host.status()),
               {"max frequency": ("1200000", "intel_pstate/max_perf_pct is 30")})
    host.machine.write("intel_pstate/max_perf_pct", 100)
    eventually(lambda: host.status()["problems"], [])


@pytest.mark.parametrize("floor, ceiling", [(25, 100), (26, 100), (0, 50)])
def test_global_limits_that_defeat_nothing_are_not_reported(host, floor, ceiling):
    host.machine.write("intel_pstate/min_perf_pct", floor)
    host.machine.write("intel_pstate/max_perf_pct", ceiling)
    host.apply(*shared_pool())
    assert problems(host.planned()) == []


def test_a_limit_on_latency_is_named_beside_the_states_that_it_bars(host):
    host.machine.add_resume_latency()
    host.machine.write("cpu4/power/pm_qos_resume_latency_us", "n/a")
    host.machine.write("cpu5/power/pm_qos_resume_latency_us", 200)
    host.apply(*shared_pool(), power("CStates", "node-a", sharedPoolCStates={"C6": True}))
    host.start()
    assert problems(host.status()) == [
        ("node-a", "warning", "CPU 4: idle state C6 is in effect disabled, not enabled, because "
         "power/pm_qos_resume_latency_us is n/a")]
    assert "pm_qos_resume_latency_us is n/a" in host.ask("explain", 4).stdout
    assert "pm_qos" not in host.ask("explain", 5).stdout


def test_a_holder_of_cpu_dma_latency_is_named(host):
    (host.machine.root / "dev").mkdir()
    (host.machine.root / "dev/cpu_dma_latency").write_bytes(struct.pack("i", 10))
    host.apply(*shared_pool(),
               power("CStates", "node-a", sharedPoolCStates={"C1E": True, "C6": True}))
    host.start()
    assert overridden(host.status()) == {
        "idle state C6": ("1", "a process holds /dev/cpu_dma_latency at 10 us")}


@pytest.mark.parametrize("states, warning", [
    ({"C1E": False}, "idle state C1E is disabled, but the deeper C6 can still be entered"),
    ({"C1": False, "C1E": False, "C6": False}, "an idle CPU spins in POLL"),
    ({"C1E": False, "C6": True}, None), ({"C1E": False, "C6": False}, None),
    ({"POLL": False}, None)])
def test_idle_states_that_do_the_unexpected_get_a_warning(host, states, warning):
    host.apply(*shared_pool(), power("CStates", "node-a", sharedPoolCStates=states))
    found = problems(host.planned())
    assert [(name, severity, warning in message) for name, severity, message in found] == (
        [("node-a", "warning", True)] if warning else [])


@pytest.mark.parametrize("model, low, warns", [
    ("xeon-passive", 1000, True), ("xeon-passive", 2000, False), ("xeon-small", 1000, False)])
def test_a_powersave_that_pins_the_minimum_gets_a_warning(bench, model, low, warns):
    host = Standalone(bench, model)
    host.apply(profile("thrifty", low, 2000, governor="powersave"), shared_workload())
    assert ["powersave holds each CPU at its min" in message
            for _, _, message in problems(host.planned())] == [True] * warns
