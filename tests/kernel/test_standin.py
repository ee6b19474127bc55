"""The stand-in really has the hazards that the other tests guard against."""
import errno

import pytest

from .guest import CommandFailed
from .machine import CPU_ROOT, FULL_RANGE, HWMON, LOWEST_KHZ, PARAMETERS, RELEASED, ZONE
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


@pytest.mark.extras("rapl", "bias", "uncore")
def test_each_access_to_an_msr_is_counted_on_its_cpu(machine):
    machine.forget_interrupts()

    machine.read(f"{ZONE}/energy_uj {ZONE}/constraint_?_power_limit_uw {ZONE}/enabled")
    machine.write(f"{ZONE}/enabled", 1)
    machine.write("cpu1/cpufreq/energy_performance_preference", 192)
    assert machine.epp(1) == "balance_power"
    machine.write("cpu2/power/energy_perf_bias", 9)
    assert machine.bias(2) == "9"
    machine.write("cpu3/cpufreq/scaling_max_freq", 2_000_000)
    machine.write("intel_uncore_frequency/package_01_die_00/max_freq_khz", 1_250_000)
    assert machine.read("intel_uncore_frequency/package_01_die_00/max_freq_khz") == "1200000"
    machine.limits(5)

    eventually(machine.interrupts, {
        0: {"rapl_energy_read": 1, "rapl_limit_read": 2, "rapl_enabled_read": 1, "rapl_write": 1},
        1: {"epp_read": 1, "epp_write": 1},
        2: {"bias_read": 1, "bias_write": 1},
        3: {"policy_change": 1},
        4: {"uncore_read": 1, "uncore_write": 1}})


def test_switching_the_long_term_limit_off_takes_the_short_term_one_with_it(machine):
    machine.write(f"{PARAMETERS}/short_term_enabled", "Y")
    assert machine.read(f"{ZONE}/constraint_1_name {ZONE}/enabled").split() == ["short_term", "0"]

    machine.write(f"{ZONE}/enabled", 0)

    assert machine.read(f"{PARAMETERS}/short_term_enabled") == "N"


@pytest.mark.extras("amd_rapl", "hsmp", "xgene", "power_meter")
def test_the_hwmon_core_lists_the_sensors_and_a_cap_is_cut_to_milliwatts(machine):
    assert machine.read(f"{HWMON}/*/name").split() == [
        "amd_hsmp_hwmon", "amd_hsmp_hwmon", "apm_xgene", "power_meter"]
    assert machine.read(f"{HWMON}/*/power?_input {HWMON}/*/power1_average").split() == [
        f"{watts}000000" for watts in (80, 90, 60, 15, 300)]

    machine.write(f"{HWMON}/hwmon1/power1_cap", 123_456_789)

    assert machine.read(f"{HWMON}/*/power1_cap").split() == ["200000000", "123456000"]


@pytest.mark.extras("old_power_meter")
def test_the_old_platform_meter_keeps_its_files_in_its_parent(machine):
    assert machine.guest.run(f"cd {HWMON}/hwmon0; grep -sH . name device/name || true") == (
        "device/name:power_meter")


def test_the_package_zone_counts_energy(machine):
    assert machine.read(f"{ZONE}/name") == "package-0"
    assert machine.read(f"{ZONE}/energy_uj") != machine.read(f"{ZONE}/energy_uj")
