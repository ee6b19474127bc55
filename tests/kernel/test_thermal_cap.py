"""sysfs shows the limit in force, so a passing thermal cap looks just like somebody's setting."""
import pytest

from .machine import FULL_RANGE, LOWEST_KHZ, RELEASED
from .objects import shared_pool
from .waiting import eventually, outlast_read_backs

CAP_KHZ = 1_800_000


def assert_reported_and_left_alone(machine, agent):
    eventually(lambda: "CPU 0-7: the kernel holds max frequency at 1800 MHz" in agent.log())
    machine.forget_writes()
    outlast_read_backs(2)
    assert machine.writes() == []


@pytest.mark.flavour("intel", "table")
def test_a_cap_that_was_there_first_does_not_become_permanent(machine, agent):
    cool = machine.settings()
    machine.set_thermal_cap(CAP_KHZ)
    eventually(machine.all_limits, {(LOWEST_KHZ, CAP_KHZ)})

    agent.start(shared_pool(min=800, max=1200))
    eventually(machine.all_limits, {(800_000, 1_200_000)})
    agent.stop()
    machine.set_thermal_cap(None)

    eventually(machine.settings, cool)


def test_a_profile_that_equals_the_cap_still_holds_once_the_cap_lifts(machine, agent):
    machine.set_thermal_cap(CAP_KHZ)
    eventually(machine.all_limits, {(LOWEST_KHZ, CAP_KHZ)})

    agent.start(shared_pool(min=1200, max=1800))
    eventually(machine.all_limits, {(1_200_000, CAP_KHZ)})
    machine.set_thermal_cap(None)

    eventually(lambda: machine.requests(7), (1_200_000, CAP_KHZ))
    agent.stop()
    eventually(machine.all_limits, {FULL_RANGE})


@pytest.mark.flavour("table")
def test_a_cap_that_was_there_first_causes_no_write_loop(machine, agent):
    machine.set_thermal_cap(CAP_KHZ)
    eventually(machine.all_limits, {(LOWEST_KHZ, CAP_KHZ)})

    agent.start(shared_pool(min=2400, max=3000))

    assert_reported_and_left_alone(machine, agent)
    machine.set_thermal_cap(None)
    eventually(machine.all_limits, {(2_400_000, 3_000_000)})


def test_a_cap_that_arrives_later_causes_no_write_loop_and_does_not_stay(machine, agent):
    agent.start(shared_pool(min=2400, max=3000))
    eventually(machine.all_limits, {(2_400_000, 3_000_000)})

    machine.set_thermal_cap(CAP_KHZ)

    assert_reported_and_left_alone(machine, agent)
    assert machine.requests(7) == (2_400_000, 3_000_000)
    agent.stop()
    assert machine.requests(7) == RELEASED
    machine.set_thermal_cap(None)
    eventually(machine.all_limits, {FULL_RANGE})
