"""TimeOfDay and hand-written cron jobs, against the real clock."""

from zoneinfo import ZoneInfo

import pytest

from lab.objects import (BALANCE_POWER, PERFORMANCE, SHARED, STOCK, clock, config, from_now, power,
                         schedule, shared_pool)
from lab.wait import eventually

HOUR, DAY = 3600, 86400


@pytest.fixture
def host(host):
    host.apply(config(), *shared_pool())
    return host


def at(seconds, profile=None, **fields):
    return {"time": clock(seconds), **({"powerProfile": profile} if profile else {}), **fields}


def test_the_entry_in_force_applies_at_once_and_is_only_an_overlay(host):
    item = schedule(at(HOUR, "performance"), at(-HOUR, "balance-power"),
                    at(-2 * HOUR, "performance"))
    host.apply(item)
    host.start()
    assert host.machine.each(1, 2, 15) == [STOCK, BALANCE_POWER, BALANCE_POWER]
    host.delete(item)
    eventually(lambda: host.machine.mhz(2, 15), {SHARED})


def test_an_entry_fires_at_its_time_and_not_before(host):
    host.start()
    due = from_now(3).replace(microsecond=0)
    host.apply(schedule(at(-HOUR, "thrifty"),
                        {"time": due.strftime("%H:%M:%S"), "powerProfile": "performance"}))
    eventually(lambda: host.machine.limits(2), PERFORMANCE)
    assert from_now(0) >= due


def test_each_setting_follows_the_last_entry_that_named_it(host):
    host.apply(schedule(at(-3 * HOUR, "performance", turbo=False),
                        at(-2 * HOUR, cState={"sharedPoolCStates": {"C6": False}}),
                        at(-HOUR, "balance-power")))
    host.start()
    machine = host.machine
    assert (machine.limits(2), machine.disabled(2), machine.read("intel_pstate/no_turbo")) == (
        BALANCE_POWER, {"C6"}, "1")


def test_an_entry_replaces_the_cstates_object_and_the_strategy(host):
    host.apply(config(clusterStrategy={"turbo": False}),
               power("CStates", "node-a", individualCoreCStates={"2": {"C1": False}}),
               schedule(at(-HOUR, turbo=True, cState={"sharedPoolCStates": {"C6": False}})))
    host.start()
    assert (host.machine.disabled(2), host.machine.read("intel_pstate/no_turbo")) == ({"C6"}, "0")


def test_days(host):
    def on(seconds, profile, spelling):
        return at(seconds, profile, days=[from_now(seconds).strftime(spelling).lower()])

    host.apply(schedule(on(-3 * DAY - HOUR, "performance", "%a"),
                        on(-2 * DAY - 2 * HOUR, "balance-power", "%A"),
                        on(DAY - HOUR / 2, "performance", "%a")))
    host.start()
    assert host.machine.limits(2) == BALANCE_POWER


@pytest.mark.parametrize("zone", ["Asia/Kolkata", "Pacific/Honolulu"])
def test_times_are_local_to_the_zone(host, zone):
    def local(seconds):
        return from_now(seconds).astimezone(ZoneInfo(zone)).strftime("%-H:%M")

    host.apply(schedule({"time": local(-HOUR), "powerProfile": "balance-power"},
                        {"time": local(HOUR), "powerProfile": "performance"}, timeZone=zone))
    host.start()
    assert host.machine.limits(2) == BALANCE_POWER


def test_a_schedule_makes_a_pool_if_there_is_none(host):
    host.delete(shared_pool()[1])
    host.apply(schedule({"time": "9:00", "powerProfile": "balance-power"}, reservedCPUs=[3]))
    host.start()
    assert host.machine.each(0, 3, 15) == [BALANCE_POWER, STOCK, BALANCE_POWER]


def test_hand_written_cron_jobs_form_one_schedule(host):
    for name, seconds in (("balance-power", -HOUR), ("performance", -2 * HOUR)):
        time = from_now(seconds)
        host.apply(power("TimeOfDayCronJob", name, hour=time.hour, minute=time.minute,
                         timeZone="UTC", profile=name))
    host.start()
    assert host.machine.mhz(2, 15) == {BALANCE_POWER}
