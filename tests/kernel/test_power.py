"""The power limit and the energy counter, through the kernel's powercap core."""
import errno

from .machine import ZONE
from .objects import power_limit
from .waiting import eventually

DRAW_WATTS, RANGE_JOULES = 50, 200  # as in module/powercap.c


def test_the_limit_is_set_and_restored_and_a_lock_is_named(machine, agent):
    def limit():
        return machine.read(f"{ZONE}/constraint_0_power_limit_uw {ZONE}/enabled").split()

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
    assert {write.errno for write in machine.refused_writes()} == {errno.ENODATA, errno.ENOSYS}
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
