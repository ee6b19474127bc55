"""Switching turbo moves the frequency limits, in a different way under each driver."""
import errno

import pytest

from .machine import BOOST_KHZ, FULL_RANGE, LOWEST_KHZ, NOMINAL_KHZ
from .objects import shared_pool, turbo
from .waiting import eventually

every_flavour = pytest.mark.flavour("intel", "amd", "table")


@every_flavour
def test_a_profile_survives_turbo_going_off_and_on(machine, agent):
    pool = shared_pool(reserved=[0, 1], min=1200, max=2400)
    agent.start(pool)
    eventually(lambda: machine.limits(7), (1_200_000, 2_400_000))

    for on, top_khz in (False, NOMINAL_KHZ), (True, BOOST_KHZ):
        agent.apply(pool, turbo(on))
        eventually(lambda: (machine.turbo(), machine.limits(0), machine.limits(7)),
                   (on, (LOWEST_KHZ, top_khz), (1_200_000, 2_400_000)))


@every_flavour
def test_the_lower_ceiling_of_turbo_off_is_not_left_behind_as_a_cap(machine, agent):
    agent.start(shared_pool(min=1200, max=2400), turbo(False))
    eventually(lambda: (machine.turbo(), machine.all_limits()), (False, {(1_200_000, 2_400_000)}))

    agent.stop()

    eventually(lambda: (machine.turbo(), machine.all_limits()), (True, {FULL_RANGE}))


@every_flavour
def test_turning_turbo_on_opens_its_range_to_a_profile_without_a_max(machine, agent):
    machine.switch_turbo_off()

    agent.start(shared_pool(min=1200), turbo(True))

    eventually(machine.all_limits, {(1_200_000, BOOST_KHZ)})
    agent.stop()
    eventually(lambda: (machine.turbo(), machine.all_limits()),
               (False, {(LOWEST_KHZ, NOMINAL_KHZ)}))


@pytest.mark.flavour("amd")
def test_a_boost_file_that_refuses_is_a_warning_and_the_agent_is_ready(machine, agent):
    machine.switch_turbo_off()
    machine.refuse_boost()
    before = machine.settings()

    agent.start(shared_pool(min=1200, max=2400), turbo(True))

    eventually(machine.all_limits, {(1_200_000, 2_400_000)})
    eventually(agent.is_ready)
    problems = agent.problems()
    assert {severity for severity, _ in problems} == {"warning"}, problems
    assert any("these CPUs have no boost" in message for _, message in problems), problems
    assert {(write.path.name, write.errno) for write in machine.refused_writes()} == {
        ("boost", errno.EINVAL)}
    agent.stop()
    eventually(machine.settings, before)


@pytest.mark.flavour("table")
def test_an_administrators_cap_that_boost_overwrote_comes_back(machine, agent):
    machine.set_limits(0, 1_200_000, 1_800_000)
    machine.set_limits(2, 1_200_000, 1_800_000)

    agent.start(shared_pool(reserved=[0, 1], min=800, max=1200), turbo(False))
    eventually(lambda: (machine.turbo(), machine.limits(2)), (False, (800_000, 1_200_000)))
    agent.stop()

    eventually(lambda: (machine.limits(0), machine.limits(2)),
               ((1_200_000, 1_800_000), (1_200_000, 1_800_000)))
