"""Restoring is exact: it gives back the kernel's hidden requests, not just what sysfs shows."""
import pytest

from .machine import FULL_RANGE, RELEASED
from .objects import idle_states, shared_pool, workload
from .waiting import eventually

OBJECTS = (shared_pool(min=800, max=1200, governor="powersave", epp="power")
           + workload("fast", [4, 5], min=2400, max=3000, governor="performance")
           + idle_states(sharedPoolCStates={"C1E": True, "C6": False, "C10": True}))


@pytest.fixture
def before(machine):
    """The settings of a machine on which an administrator has already been at work."""
    machine.set_limits(2, 1_200_000, 2_400_000)
    machine.write("cpu6/cpufreq/scaling_governor", "performance")
    machine.write("cpu1/cpuidle/state1/disable", 1)
    return machine.settings()


def tune(machine, agent):
    agent.start(OBJECTS)
    eventually(lambda: (machine.all_limits(), machine.governor(6), machine.disabled_states(7)),
               ({(800_000, 1_200_000), (2_400_000, 3_000_000)}, "powersave", {"C6"}))


@pytest.mark.flavour("intel", "amd", "table")
def test_stopping_restores_everything(machine, agent, before):
    tune(machine, agent)

    agent.stop()

    eventually(machine.settings, before)
    assert machine.requests(2) == (1_200_000, 2_400_000)
    assert machine.requests(0) == RELEASED
    assert machine.refused_writes() == []


@pytest.mark.flavour("amd", "table")
def test_the_restore_command_works_after_sigkill(machine, agent, before):
    tune(machine, agent)
    tuned = machine.settings()
    agent.kill()
    assert machine.settings() == tuned

    machine.guest.run("wattle restore")

    eventually(machine.settings, before)


def test_an_agent_that_follows_a_killed_one_knows_the_originals(machine, agent, before):
    tune(machine, agent)
    agent.kill()

    agent.start(shared_pool(min=1800, max=2000))
    eventually(machine.all_limits, {(1_800_000, 2_000_000)})
    agent.apply()

    eventually(machine.settings, before)


def test_restoring_defaults_also_releases_the_administrators_limits(machine, agent, before):
    tune(machine, agent)
    agent.kill()

    machine.guest.run("wattle restore --defaults")

    eventually(machine.all_limits, {FULL_RANGE})
    assert machine.requests(2) == RELEASED
    assert machine.disabled_states(1) == {"C10"}


@pytest.mark.flavour("amd", "table")
def test_limits_that_a_profile_leaves_out_are_no_requests(machine, agent, before):
    agent.start(shared_pool(min=1200, max=1800))
    eventually(machine.all_limits, {(1_200_000, 1_800_000)})

    agent.apply(shared_pool(governor="powersave"))

    eventually(machine.all_limits, {FULL_RANGE})
    assert machine.requests(0) == machine.requests(2) == RELEASED
    agent.await_rest()
    agent.stop()
    eventually(machine.settings, before)


def test_plan_writes_nothing_even_to_probe_a_limit(machine, agent, before):
    agent.apply(OBJECTS)

    output = machine.guest.run(f"wattle plan --node-name guest -f {agent.manifests}")

    assert "1200" in output
    assert machine.writes() == []
