"""A frequency table (800, 1200, 1800, 2400, 3000 MHz), and a policy for each pair of CPUs."""
import pytest

from .machine import FULL_RANGE
from .objects import shared_pool, workload
from .waiting import eventually, outlast_read_backs

pytestmark = pytest.mark.flavour("table")


def test_limits_between_entries_round_inwards_and_are_not_rewritten(machine, agent):
    agent.start(shared_pool(min=1000, max=2700))

    eventually(machine.all_limits, {(1_200_000, 2_400_000)})
    agent.await_rest()
    written = machine.writes("policy2")
    assert {write.path.name for write in written} == {"scaling_max_freq", "scaling_min_freq"}
    outlast_read_backs(1)
    assert machine.writes("policy2") == written


def test_a_range_that_holds_no_entry_never_goes_above_its_max(machine, agent):
    """Asked for 1900-2000 MHz as it stands, Linux 6.1 runs at 2400."""
    agent.start(shared_pool(min=1900, max=2000))

    eventually(machine.all_limits, {(1_800_000, 1_800_000)})


def test_cpus_that_share_a_policy_get_the_highest_ceiling(machine, agent):
    slow = workload("slow", [2, 4], min=800, max=1200)

    agent.start(slow, workload("fast", [3], min=2400, max=3000))

    eventually(lambda: [machine.limits(cpu) for cpu in (0, 2, 4)],
               [FULL_RANGE, (2_400_000, 3_000_000), (800_000, 1_200_000)])
    eventually(lambda: "fast" in agent.explain(2))
    agent.apply(slow)
    eventually(lambda: machine.limits(2), (800_000, 1_200_000))


def test_a_profile_without_a_governor_follows_load_instead_of_pinning_the_minimum(machine, agent):
    machine.write("cpu2/cpufreq/scaling_governor", "performance")

    agent.start(workload("unsaid", [2], max=2400),
                workload("pinned", [4], min=1200, governor="powersave"))

    eventually(lambda: (machine.governor(2), machine.governor(4)), ("schedutil", "powersave"))
    eventually(lambda: machine.read("cpu4/cpufreq/cpuinfo_cur_freq"), "1200000")
