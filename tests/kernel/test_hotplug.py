"""With all its CPUs offline, a policy keeps its settings but gives EBUSY to reads and writes."""
import pytest

from .machine import FULL_RANGE
from .objects import idle_states, shared_pool
from .waiting import eventually

SLOW = (800_000, 1_200_000)
FAST = (2_400_000, 3_000_000)


def test_a_cpu_that_was_offline_at_the_start_is_tuned_and_restored(machine, agent):
    before = machine.settings()
    machine.set_online(3, False)
    agent.start(shared_pool(min=800, max=1200, epp="power"),
                idle_states(sharedPoolCStates={"C6": False}))
    eventually(lambda: machine.limits(7), SLOW)

    machine.set_online(3, True)

    eventually(lambda: (machine.limits(3), machine.epp(3), machine.disabled_states(3)),
               (SLOW, "power", {"C6", "C10"}))
    agent.stop()
    eventually(machine.settings, before)


@pytest.mark.flavour("table")
def test_an_edit_reaches_a_half_offline_policy_and_later_an_offline_one(machine, agent):
    agent.start(shared_pool(min=800, max=1200))
    eventually(machine.all_limits, {SLOW})
    for cpu in 2, 4, 5:  # policy2 loses the CPU that it is named after, and policy4 loses both
        machine.set_online(cpu, False)

    agent.apply(shared_pool(min=2400, max=3000))

    eventually(lambda: machine.limits(3), FAST)
    machine.set_online(5, True)
    eventually(lambda: machine.limits(5), FAST)


def test_a_cpu_that_was_offline_when_its_objects_went_is_restored_on_its_return(machine, agent):
    before = machine.settings()
    agent.start(shared_pool(min=800, max=1200, epp="power"),
                idle_states(sharedPoolCStates={"C6": False}))
    eventually(lambda: (machine.all_limits(), machine.disabled_states(7)), ({SLOW}, {"C6", "C10"}))
    machine.set_online(3, False)

    agent.apply()
    eventually(lambda: machine.limits(7), FULL_RANGE)
    machine.set_online(3, True)

    eventually(machine.settings, before)


def test_restore_keeps_the_originals_of_an_offline_cpu_for_another_try(machine, agent):
    machine.set_limits(3, 1_000_000, 2_000_000)
    before = machine.settings()
    agent.start(shared_pool(min=800, max=1200))
    eventually(machine.all_limits, {SLOW})
    agent.kill()
    machine.set_online(3, False)

    status, output = machine.guest.attempt("wattle restore")

    assert status == 1, output
    eventually(lambda: machine.limits(7), FULL_RANGE)
    machine.set_online(3, True)
    assert machine.limits(3) == SLOW
    machine.guest.run("wattle restore")
    eventually(machine.settings, before)
