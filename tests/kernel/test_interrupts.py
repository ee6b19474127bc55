"""At rest, nothing is accessed that would interrupt a quiet CPU on real hardware."""
import time

import pytest

from .machine import ISOLATED_CPU
from .objects import power_limit, shared_pool, uncore, workload
from .waiting import eventually

NAMED_CPU = 4  # the first of package 1, through which that package's uncore is read
ORDINARY_CPU = 7
REST_S = 60

OBJECTS = (shared_pool(min=1200, max=2400, epp="power")
           + workload("pod", [NAMED_CPU], min=2400, max=3000, epp="balance_power"))


def start_at_rest(machine, agent, *more):
    agent.start(OBJECTS, *more)
    agent.await_rest()
    machine.forget_interrupts()


def on_quiet_cpus(interrupts):
    return {cpu: interrupts[cpu] for cpu in (NAMED_CPU, ISOLATED_CPU) if interrupts[cpu]}


@pytest.mark.extras("rapl", "uncore", "bias")
def test_a_minute_at_rest_interrupts_no_quiet_cpu_and_drift_there_is_repaired(machine, agent):
    start_at_rest(machine, agent, uncore(max_mhz=2000), power_limit(90))
    machine.forget_writes()

    time.sleep(REST_S)

    interrupts = machine.interrupts()
    assert on_quiet_cpus(interrupts) == {}
    assert set(interrupts[ORDINARY_CPU]) == {"epp_read"}
    assert {"uncore_read", "rapl_energy_read", "rapl_limit_read"} <= set(interrupts[0])
    assert machine.writes() == []

    tuned = machine.settings()
    for cpu in NAMED_CPU, ISOLATED_CPU:
        machine.write(f"cpu{cpu}/cpufreq/energy_performance_preference", "performance")
    machine.write("intel_uncore_frequency/package_01_die_00/max_freq_khz", 2_400_000)
    eventually(machine.settings, tuned)


@pytest.mark.flavour("table")
@pytest.mark.extras("bias")
def test_the_bias_of_a_quiet_cpu_is_not_read_and_drift_there_is_repaired(machine, agent):
    start_at_rest(machine, agent)

    eventually(lambda: machine.interrupts()[ORDINARY_CPU]["bias_read"] >= 2)

    assert on_quiet_cpus(machine.interrupts()) == {}
    for cpu in NAMED_CPU, ISOLATED_CPU:
        machine.write(f"cpu{cpu}/power/energy_perf_bias", 0)
    eventually(lambda: (machine.bias(NAMED_CPU), machine.bias(ISOLATED_CPU)), ("8", "15"))
