"""A seeded property: only which objects exist matters, not their order or any worker's death."""

import random

import pytest

from lab.scenario import Scenario, observe, perform
from lab.wait import eventually

ORDERS = 2


@pytest.mark.parametrize("seed", range(6))
def test_any_order_ends_in_the_same_state_and_removal_in_the_first(host, seed):
    scenario, dice = Scenario(seed, with_pods=False), random.Random(seed)
    before = host.machine.snapshot()
    host.start()
    for _ in range(ORDERS):
        perform(scenario.objects(), host.apply, host, dice)
        eventually(lambda: observe(host.machine), scenario.expected(), 60)
        perform(scenario.objects(), host.delete, host, dice)
        eventually(lambda: host.machine.changes(before), {}, 60)
