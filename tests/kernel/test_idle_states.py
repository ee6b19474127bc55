"""The stand-in has C1 (1 µs), C1E (10 µs), C6 (100 µs) and C10 (300 µs, disabled at boot)."""
import errno

import pytest

from .objects import idle_states, shared_pool, workload
from .waiting import eventually

NO_C6_ON_CPU_2 = idle_states(individualCoreCStates={"2": {"C6": False}})
WITHOUT_SYS_ADMIN = "/usr/bin/setpriv --bounding-set -sys_admin"
RESUME_LATENCY = "cpu2/power/pm_qos_resume_latency_us"


def test_a_disabled_state_is_no_longer_entered_until_it_is_given_back(machine, agent):
    eventually(lambda: machine.idle_entries(2)["C6"] > 0)

    agent.start(NO_C6_ON_CPU_2)

    eventually(lambda: machine.disabled_states(2), {"C6", "C10"})
    machine.idle_entries(2, naps=1)  # a sleep that began before the change is counted when it ends
    entries = machine.idle_entries(2)
    assert entries["C6"] == 0 and entries["C1E"] > 0
    eventually(lambda: machine.idle_entries(3)["C6"] > 0)
    agent.apply()
    eventually(lambda: machine.idle_entries(2)["C6"] > 0)


def test_a_latency_bound_leaves_only_the_faster_states_in_use(machine, agent):
    agent.start(workload("prompt", [2], cstates={"maxLatencyUs": 5}))

    eventually(lambda: machine.disabled_states(2), {"C1E", "C6", "C10"})
    machine.idle_entries(2, naps=1)
    assert {name for name, count in machine.idle_entries(2).items() if count} == {"C1"}
    assert machine.read(RESUME_LATENCY) == "0"


@pytest.mark.parametrize("limit_us, written, deepest", [(10, "10", "C1E"), (0, "n/a", "C1")])
def test_without_cap_sys_admin_a_latency_bound_limits_resume_latency(machine, agent, limit_us,
                                                                     written, deepest):
    before = machine.settings()
    eventually(lambda: machine.idle_entries(2)["C6"] > 0)

    agent.start(workload("prompt", [2], cstates={"maxLatencyUs": limit_us}),
                launcher=WITHOUT_SYS_ADMIN)

    eventually(lambda: machine.read(RESUME_LATENCY), written)
    machine.idle_entries(2, naps=1)
    assert [name for name, count in machine.idle_entries(2).items() if count][-1] == deepest
    assert (machine.disabled_states(2), machine.refused_writes()) == ({"C10"}, [])
    eventually(lambda: machine.idle_entries(3)["C6"] > 0)
    agent.stop()
    eventually(machine.settings, before)
    eventually(lambda: machine.idle_entries(2)["C6"] > 0)


def test_without_cap_sys_admin_the_refusal_is_reported_and_frequencies_still_apply(machine, agent):
    agent.start(shared_pool(min=1200, max=2400), NO_C6_ON_CPU_2, launcher=WITHOUT_SYS_ADMIN)

    eventually(machine.all_limits, {(1_200_000, 2_400_000)})
    eventually(lambda: "CPU 2: cannot set idle state C6" in agent.log())
    refusals = {(write.path.name, write.errno) for write in machine.refused_writes()}
    assert refusals == {("disable", errno.EPERM)}
    assert machine.disabled_states(2) == {"C10"}


def overridden(agent):
    return {(control["cpus"], control["description"], control["overriddenBy"])
            for control in agent.report()["controls"] if control["state"] == "overridden"}


def test_a_resume_latency_that_bars_an_enabled_state_is_named(machine, agent):
    machine.write(RESUME_LATENCY, 50)

    agent.start(shared_pool(), idle_states(sharedPoolCStates={"C1E": True, "C6": True}))

    eventually(lambda: overridden(agent),
               {("2", "idle state C6", "power/pm_qos_resume_latency_us is 50")})
    assert machine.idle_entries(2)["C6"] == 0
    assert machine.read(RESUME_LATENCY) == "50"

    machine.write(RESUME_LATENCY, 0)  # which also outlives the stand-in
    agent.await_rest()


def test_a_process_that_holds_cpu_dma_latency_is_named_until_it_lets_go(machine, agent):
    with machine.holding_dma_latency(us=50):
        agent.start(shared_pool(), idle_states(sharedPoolCStates={"C1E": True, "C6": True}))

        eventually(lambda: overridden(agent),
                   {("0-7", "idle state C6", "a process holds /dev/cpu_dma_latency at 50 us")})
        assert machine.idle_entries(2)["C6"] == 0

    eventually(lambda: machine.idle_entries(2)["C6"] > 0)
    agent.await_rest()


@pytest.mark.flavour("none")
def test_a_machine_without_cpufreq_says_so_and_still_gets_its_idle_states(machine, agent):
    agent.start(shared_pool(min=1200, max=2400), NO_C6_ON_CPU_2)

    eventually(lambda: machine.disabled_states(2), {"C6", "C10"})
    eventually(lambda: "cpufreq" in agent.log())
