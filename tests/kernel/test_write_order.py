"""Controls depend on one another, so the order of writes matters."""
import pytest

from .machine import RELEASED
from .objects import shared_pool, workload
from .waiting import eventually


def crossings(writes, requests):
    """Replays one policy's writes, and returns each (min, max) on the way that is crossed."""
    limits = dict(zip(("scaling_min_freq", "scaling_max_freq"), requests))
    steps = []
    for write in writes:
        if write.path.name in limits:
            limits[write.path.name] = int(write.value)
            steps.append(tuple(limits.values()))
    assert steps
    return [(low, high) for low, high in steps if low > high]


@pytest.mark.flavour("intel", "table")
def test_limits_never_cross_on_the_way_up_or_down(machine, agent):
    machine.set_limits(0, 2_400_000, 3_000_000)

    agent.start(shared_pool(min=800, max=1200))
    eventually(machine.all_limits, {(800_000, 1_200_000)})
    for low, high in (2400, 3000), (1200, 1800):
        agent.apply(shared_pool(min=low, max=high))
        eventually(machine.all_limits, {(low * 1000, high * 1000)})
    agent.stop()

    assert crossings(machine.writes("policy0"), (2_400_000, 3_000_000)) == []
    assert crossings(machine.writes("policy2"), RELEASED) == []


@pytest.mark.flavour("intel", "amd")
def test_the_governor_unlocks_the_epp_before_it_is_written(machine, agent):
    machine.write("cpu1/cpufreq/scaling_governor", "performance")
    before = machine.settings()

    agent.start(workload("thrifty", [1], governor="powersave", epp="power"))

    eventually(lambda: machine.epp(1), "power")
    written = [write.value for write in machine.writes("policy1") if "freq" not in write.path.name]
    assert written == ["powersave", "power"]
    agent.stop()
    assert machine.refused_writes() == []
    eventually(machine.settings, before)


@pytest.mark.flavour("intel", "amd")
def test_an_epp_that_the_performance_governor_overwrote_comes_back(machine, agent):
    machine.write("cpu1/cpufreq/energy_performance_preference", "balance_power")

    agent.start(workload("fast", [1], governor="performance"))
    eventually(lambda: machine.epp(1), "performance")
    agent.apply()

    eventually(lambda: (machine.governor(1), machine.epp(1)), ("powersave", "balance_power"))
    assert machine.refused_writes() == []


def test_an_epp_under_the_performance_governor_is_a_warning_and_the_rest_applies(machine, agent):
    agent.start(workload("fast", [1], governor="performance", epp="power", min=2000, max=3000))

    eventually(lambda: (machine.governor(1), machine.limits(1)),
               ("performance", (2_000_000, 3_000_000)))
    eventually(lambda: "EPP" in agent.log())
    assert machine.refused_writes() == []
