"""The stand-in really has the hazards that the other tests guard against."""
import errno

import pytest

from .guest import CommandFailed
from .machine import CPU_ROOT, FULL_RANGE, LOWEST_KHZ, RELEASED
from .waiting import eventually


@pytest.mark.flavour("intel", "amd")
def test_performance_governor_refuses_an_epp_and_the_refusal_is_recorded(machine):
    machine.write("cpu1/cpufreq/scaling_governor", "performance")
    epp_file = f"{CPU_ROOT}/cpu1/cpufreq/energy_performance_preference"

    with pytest.raises(CommandFailed, match="busy"):
        machine.guest.run(f"echo power | dd of={epp_file}")

    [write] = machine.writes()
    assert (write.process, write.errno, write.value) == ("dd", errno.EBUSY, "power")


def test_saving_and_writing_back_a_limit_makes_a_thermal_cap_permanent(machine):
    machine.set_thermal_cap(2_000_000)
    eventually(machine.all_limits, {(LOWEST_KHZ, 2_000_000)})
    assert machine.requests(1) == RELEASED

    machine.write("cpu1/cpufreq/scaling_max_freq", machine.read("cpu1/cpufreq/scaling_max_freq"))
    machine.set_thermal_cap(None)

    eventually(lambda: machine.limits(2), FULL_RANGE)
    assert machine.limits(1) == (LOWEST_KHZ, 2_000_000)


def test_a_delayed_limit_reads_back_stale(machine):
    machine.delay_limits(2000)

    machine.write("cpu1/cpufreq/scaling_max_freq", 2_000_000)

    assert machine.limits(1) == FULL_RANGE
    eventually(lambda: machine.limits(1), (LOWEST_KHZ, 2_000_000))


def test_the_package_zone_counts_energy(machine):
    zone = "/sys/class/powercap/intel-rapl:0"

    assert machine.read(f"{zone}/name") == "package-0"
    assert machine.read(f"{zone}/energy_uj") != machine.read(f"{zone}/energy_uj")
