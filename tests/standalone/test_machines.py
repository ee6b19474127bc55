"""Every kind of machine: applied, restored exactly, and with its own peculiarities respected."""

import pytest

from lab import server
from lab.models import MODELS
from lab.objects import (SHARED, STOCK, config, pinned_workload, power, profile, shared_pool,
                         shared_workload)
from lab.standalone import Standalone
from lab.wait import eventually

# The governor that follows load on each, which a profile gets if it names none.
DEFAULT_GOVERNORS = {
    "xeon": "powersave", "xeon-small": "powersave", "xeon-tpmi": "powersave",
    "xeon-msr": "powersave", "hybrid": "powersave", "sparse": "powersave",
    "amd-pstate-epp": "powersave", "xeon-passive": "schedutil", "amd-pstate": "schedutil",
    "acpi-cpufreq": "schedutil", "cppc": "schedutil", "shared-policies": "schedutil",
}


def tuned(bench, model, *objects):
    host = Standalone(bench, model)
    host.apply(*objects)
    host.start()
    return host


def everywhere(low, high, **spec):
    return profile("thrifty", low, high, shared=True, **spec), shared_workload(reservedCPUs=[])


@pytest.mark.parametrize("model", [name for name, model in MODELS.items()
                                   if model.driver and name != server.MODEL])  # it has no uncore
def test_applies_and_restores_exactly(bench, model):
    host = Standalone(bench, model)
    machine, before = host.machine, host.machine.snapshot()
    host.apply(*everywhere(1200, 1800, epp="power", cstates={"maxLatencyUs": 50}),
               config(clusterStrategy={"turbo": False}), power("Uncore", "node-a", sysMax=2000000))
    host.start("--allow-msr")
    cpus = machine.cpus
    assert machine.mhz(*cpus) == {(1200, 1800)}
    assert set(map(machine.governor, cpus)) == {DEFAULT_GOVERNORS[model]}
    assert all(map(machine.disabled, cpus))
    if machine.model.epp:
        assert set(map(machine.epp, cpus)) == {"power"}
    assert host.agent.stop() == 0
    assert machine.changes(before) == {}


def test_a_machine_without_cpufreq_stays_up_and_says_so(bench):
    host = Standalone(bench, "no-cpufreq")
    before = host.machine.snapshot()
    host.apply(*shared_pool())
    host.start()
    host.await_log("thrifty", "cpufreq")
    assert host.http("/healthz")[0] == 200
    assert host.machine.changes(before) == {}


def test_an_epp_that_the_hardware_lacks_is_only_a_warning(bench):
    host = tuned(bench, "xeon-passive", *everywhere(1200, 1800, epp="power", governor="ondemand"))
    host.await_log("level=warning", "thrifty", "epp")
    assert (host.machine.limits(2), host.machine.governor(2)) == ((1200, 1800), "ondemand")


@pytest.mark.parametrize("low, high, big, little", [
    ("0%", "50%", (400, 2600), (400, 1950)),
    (3000, 4500, (3000, 4500), (3000, 3500)),
    (4000, 4500, (4000, 4500), (3500, 3500)),
])
def test_hybrid_cores_keep_to_their_own_range(bench, low, high, big, little):
    machine = tuned(bench, "hybrid", *everywhere(low, high)).machine
    assert [machine.mhz(*range(8)), machine.mhz(*range(8, 16))] == [{big}, {little}]


def test_a_band_between_table_steps_reaches_down_to_a_step(bench):
    low, high = tuned(bench, "acpi-cpufreq", *everywhere(1900, 2100)).machine.limits(2)
    assert low == 1800 and 1800 <= high <= 2100


def test_the_highest_ceiling_wins_a_shared_policy_and_the_loser_is_told(bench):
    host = tuned(bench, "shared-policies", *everywhere(600, 1200), profile("fast", 1800, 2400),
                 pinned_workload("pinned", "fast", [5]))
    assert [host.machine.mhz(0, 3), host.machine.mhz(4, 7)] == [{(600, 1200)}, {(1800, 2400)}]
    host.await_log("everything", "policy")


def test_an_untouched_reserved_cpu_protects_its_shared_policy(bench):
    host = tuned(bench, "shared-policies", profile("thrifty", 600, 1200), shared_workload())
    assert host.machine.each(0, 3, 4) == [(600, 2000), (600, 2000), (600, 1200)]


def test_cpus_that_come_and_go(bench):
    host = Standalone(bench, "sparse")
    machine, before = host.machine, host.machine.snapshot()
    host.apply(*shared_pool())
    host.start()
    assert machine.each(6, 90, 91, 251) == [STOCK, STOCK, SHARED, SHARED]
    machine.hotplug(91, online=False)
    machine.hotplug(90, online=True)
    eventually(lambda: machine.limits(90), SHARED)
    machine.hotplug(91, online=True)
    host.delete(*shared_pool())
    eventually(lambda: machine.mhz(*machine.cpus), {STOCK})
    eventually(lambda: {machine.epp(90), machine.epp(91)}, {"balance_performance"})
    machine.hotplug(90, online=False)
    assert machine.changes(before) == {}


@pytest.mark.parametrize("model, file, off, on", [
    ("xeon-small", "intel_pstate/no_turbo", "1", "0"),
    ("xeon-passive", "intel_pstate/no_turbo", "1", "0"),
    ("acpi-cpufreq", "cpufreq/boost", "0", "1"),
    ("amd-pstate-epp", "cpufreq/boost", "0", "1"),
])
def test_turbo_switch(bench, model, file, off, on):
    host = tuned(bench, model, config(clusterStrategy={"turbo": False}))
    assert host.machine.read(file) == off
    host.apply(config())
    eventually(lambda: host.machine.read(file), on)


def test_turbo_comes_on_in_a_policy_that_had_it_off(bench):
    host = Standalone(bench, "amd-pstate-epp")
    host.machine.write("cpufreq/policy3/boost", 0)
    before = host.machine.snapshot()
    host.apply(config(clusterStrategy={"turbo": True}))
    host.start()
    assert host.machine.read("cpufreq/policy3/boost") == "1"
    assert host.agent.stop() == 0
    assert host.machine.changes(before) == {}
