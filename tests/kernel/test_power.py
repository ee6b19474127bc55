"""The power limit and the energy counter, through the kernel's powercap core."""
import errno
import json

import pytest

from .machine import HWMON, PARAMETERS, ZONE
from .objects import manifest, power_limit
from .waiting import eventually

DRAW_WATTS, RANGE_JOULES = 50, 200  # as in module/powercap.c


def test_the_limit_is_set_and_restored_and_a_lock_is_named(machine, agent):
    def limit():
        return machine.read(f"{ZONE}/constraint_0_power_limit_uw {ZONE}/enabled").split()

    machine.write(f"{ZONE}/enabled", 1)
    before = machine.settings()
    agent.start(power_limit(90))
    eventually(limit, ["90000000", "1"])

    agent.apply(power_limit(5000))  # the register would take this as 904 W
    eventually(lambda: "5000 W is outside the 50-200 W" in agent.status())
    assert limit() == ["90000000", "1"]
    agent.apply()
    eventually(machine.settings, before)
    assert machine.refused_writes() == []

    machine.lock_power_limit()
    agent.apply(power_limit(90))
    eventually(lambda: "package 0 to 90 W: the firmware has locked it" in agent.status())
    assert {write.errno for write in machine.refused_writes()} == {errno.ENODATA}
    agent.stop()
    assert machine.settings() == before


def test_the_root_only_counter_is_followed_across_a_wrap(machine, agent):
    def joules(name):
        return sum(value for series, value in agent.series().items() if name in series)

    def uptime_s():
        return float(machine.read("/proc/uptime").split()[0])

    assert machine.guest.run(f"stat -c %a {ZONE}/energy_uj") == "400"
    began_s = uptime_s()
    agent.start(flags="--energy-period 300ms")
    eventually(lambda: joules("wattle_attributed_energy") > RANGE_JOULES)
    assert RANGE_JOULES < joules("wattle_package_energy") < DRAW_WATTS * (uptime_s() - began_s)


def test_the_short_term_limit_is_set_and_restored_and_never_switched_off(machine, agent):
    def limits():
        return machine.read(f"{ZONE}/constraint_?_power_limit_uw {ZONE}/enabled "
                            f"{PARAMETERS}/short_term_enabled").split()

    machine.write(f"{PARAMETERS}/short_term_enabled", "Y")
    agent.start(manifest("PowerConfig", "config", clusterStrategy={
        "packagePowerLimitWatts": 90, "packageBurstLimitWatts": 110}))
    eventually(limits, ["90000000", "110000000", "1", "Y"])

    agent.stop()

    assert limits() == ["150000000", "180000000", "1", "Y"]


@pytest.mark.flavour("amd")
@pytest.mark.extras("amd_rapl", "hsmp")
def test_amds_cap_is_set_repaired_and_restored_from_inside_a_container(machine, agent):
    def caps():
        return machine.read(f"{HWMON}/*/power1_cap").split()

    before = machine.settings()
    agent.start(power_limit(120), launcher="container", flags="--host-root /host")
    agent.await_rest()
    assert (caps(), agent.problems()) == (["120000000"] * 2, [])

    machine.write(f"{HWMON}/hwmon1/power1_cap", 240_000_000)
    eventually(caps, ["120000000"] * 2)

    agent.stop()
    assert machine.settings() == before


@pytest.mark.parametrize("", [
    pytest.param(marks=pytest.mark.extras("xgene", "power_meter"), id="own-files"),
    pytest.param(marks=pytest.mark.extras("xgene", "old_power_meter"), id="parents-files")])
def test_hwmon_meters_a_package_and_the_platform_from_inside_a_container(machine, agent):
    def joules(name):
        return agent.series().get(f"wattle_{name}", 0)

    agent.start(launcher="container", flags="--host-root /host --energy-period 300ms")

    eventually(lambda: joules('package_energy_joules_total{package="0"}') > 75)
    eventually(lambda: joules("platform_energy_joules_total") > 300)
    top = json.loads(machine.guest.run("wattle top -o json"))
    assert [round(each["milliwatts"] / 1000) for each in top["sockets"]] == [60 + 15]
