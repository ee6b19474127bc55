"""What a profile means, which claim on a CPU wins, and what bad input is told."""

import pytest

from lab.objects import (BALANCE_PERFORMANCE, BALANCE_POWER, PERFORMANCE, SHARED, STOCK, config,
                         pinned_workload, power, profile, schedule, shared_pool, shared_workload)
from lab.wait import eventually, steadily

MEANINGS = [
    ({"min": 1200, "max": 2400}, (1200, 2400)),
    ({"min": "1.2GHz", "max": "2400MHz"}, (1200, 2400)),
    ({"min": "1200000kHz", "max": "2400"}, (1200, 2400)),
    ({"min": "40%", "max": "100%"}, (2200, 4000)),
    ({"min": 2000}, (2000, 4000)),
    ({"min": 0, "max": 2000}, (1000, 2000)),
    ({"min": 2000, "max": 2000}, (2000, 2000)),
    ({"epp": "performance"}, PERFORMANCE),
    ({"epp": "balance_performance"}, BALANCE_PERFORMANCE),
    ({"epp": "balance_power"}, BALANCE_POWER),
    ({"epp": "power"}, STOCK),
    ({"epp": "power", "max": 1400}, (1000, 1400)),
]


def test_limits_units_and_presets(host):
    for cpu, (spec, _) in enumerate(MEANINGS):
        host.apply(profile(f"p{cpu}", **spec), pinned_workload(f"w{cpu}", f"p{cpu}", [cpu]))
    host.start()
    assert [(spec, host.machine.limits(cpu)) for cpu, (spec, _) in enumerate(MEANINGS)] == MEANINGS


def test_a_field_that_is_dropped_goes_back(pooled):
    machine = pooled.machine
    pooled.apply(profile("thrifty", 2000, 3000, shared=True, governor="performance"))
    eventually(lambda: (machine.limits(2), machine.governor(2)), ((2000, 3000), "performance"))
    pooled.apply(profile("thrifty", None, 3000, shared=True))
    eventually(lambda: (machine.limits(2), machine.governor(2), machine.epp(2)),
               ((1000, 3000), "powersave", "balance_performance"))


def test_an_epp_under_the_performance_governor_is_skipped_with_a_warning(host):
    host.apply(profile("thrifty", *SHARED, epp="power", governor="performance"), shared_workload())
    host.start()
    host.await_log("level=warning", "thrifty", "epp")
    assert (host.machine.limits(2), host.machine.governor(2)) == (SHARED, "performance")
    assert host.machine.epp(2) != "power"


def test_claims_in_order_of_strength(host):
    host.apply(config(), shared_pool()[0], pinned_workload("pinned", "performance", [0, 4]),
               shared_workload(reservedCPUs=[{"cores": [0, 1], "powerProfile": "balance-power"},
                                             {"cores": [2]}, 3]))
    host.start()
    assert host.machine.each(*range(6)) == [
        PERFORMANCE, BALANCE_POWER, STOCK, STOCK, PERFORMANCE, SHARED]


def test_a_claim_without_its_profile_falls_through_until_it_comes(pooled):
    pooled.apply(pinned_workload("pinned", "gold", [4]))
    pooled.await_log("pinned", "gold")
    assert pooled.machine.limits(4) == SHARED
    pooled.apply(profile("gold", 3000, 3500))
    eventually(lambda: pooled.machine.limits(4), (3000, 3500))


def test_a_cpu_that_does_not_exist_is_reported_and_the_rest_applies(pooled):
    pooled.apply(profile("gold", 3000, 3500), pinned_workload("pinned", "gold", [4, 999]))
    pooled.await_log("pinned", "999")
    eventually(lambda: pooled.machine.limits(4), (3000, 3500))


def test_objects_of_equal_age_are_ordered_by_name(host):
    host.apply(config(), shared_workload("performance", "b"), shared_workload("balance-power", "a"))
    host.start()
    assert host.machine.mhz(2, 15) == {BALANCE_POWER}


def test_a_node_object_supplies_the_labels(host):
    node = {"apiVersion": "v1", "kind": "Node",
            "metadata": {"name": "node-a", "labels": {"rack": "cold"}}}
    host.apply(shared_pool()[0], shared_workload(powerNodeSelector={"rack": "cold"}))
    host.start()
    assert host.machine.limits(2) == STOCK
    host.apply(node)
    eventually(lambda: host.machine.limits(2), SHARED)


def entry(**fields):
    return {"time": "00:00", "powerProfile": "thrifty", **fields}


# Each object, and what the message about it must hold besides the object's name.
REFUSALS = {
    "beyond-the-hardware": (profile("bad", 3000, 9000), "max", "9000", "1000-4000"),
    "percent-as-mhz": (profile("bad", 80, 100), "max", "100%"),
    "khz-as-mhz": (profile("bad", 2000000, 3000000), "kHz"),
    "crossed": (profile("bad", 3000, 2000), "min", "max"),
    "over-100-percent": (profile("bad", "10%", "140%"), "max", "above 100%"),
    "unknown-unit": (profile("bad", "2THz"), "min", "2THz"),
    "unknown-epp": (profile("bad", epp="fastest"), "epp", "fastest", "balance_power"),
    "unknown-governor": (profile("bad", governor="ondemand"), "ondemand", "powersave"),
    "wrong-type": (profile("bad", 1000, 2000, shared="maybe"), "shared"),
    "both-idle-forms": (profile("bad", cstates={"names": {"C6": False}, "maxLatencyUs": 5}),
                        "cstates", "maxLatencyUs"),
    "overlapping-groups": (shared_workload(name="bad", reservedCPUs=[
        {"cores": [3], "powerProfile": "thrifty"}, 3]), "reservedCPUs", "CPU 3"),
    "unknown-state": (power("CStates", "node-a", sharedPoolCStates={"C0": False, "C6": False}),
                      "C0", "C1E", "C6"),
    "uncore-beyond": (power("Uncore", "node-a", sysMin=1200000, sysMax=9000000), "sysMax"),
    "uncore-in-mhz": (power("Uncore", "node-a", sysMin=1300, sysMax=2000), "sysMin", "kHz"),
    "uncore-crossed": (power("Uncore", "node-a", sysMin=2000000, sysMax=1500000), "sysMin"),
    "unknown-zone": (schedule(entry(turbo=False), timeZone="Mars/Olympus"), "Mars/Olympus"),
    "zone-as-path": (schedule(entry(turbo=False), timeZone="../zoneinfo/UTC"), "timeZone"),
    "bad-time": (schedule(entry(time="25:00", turbo=False)), "time", "25:00"),
    "bad-day": (schedule(entry(days=["Someday"], turbo=False)), "days", "Someday"),
    "too-many-entries": (schedule(*(entry(time=f"{n // 60}:{n % 60:02}", turbo=False)
                                    for n in range(257))), "256"),
}


@pytest.mark.parametrize("case", REFUSALS)
def test_bad_input_is_explained_and_changes_nothing(pooled, case):
    item, *fragments = REFUSALS[case]
    before = pooled.machine.snapshot()
    pooled.apply(item)
    if item["kind"] == "PowerProfile":
        pooled.apply(pinned_workload("user", "bad", [4]))
    pooled.await_log(item["kind"], item["metadata"]["name"], *fragments)
    steadily(lambda: pooled.machine.changes(before), {}, 0.2)


def test_profiles_past_the_limit_are_refused(host):
    host.apply(*(profile(f"p{n:03}", *SHARED) for n in range(257)),
               pinned_workload("last", "p255", [4]), pinned_workload("beyond", "p256", [5]))
    host.start()
    host.await_log("PowerProfile p256", "256 profiles")
    assert host.machine.each(4, 5) == [SHARED, STOCK]


def test_the_last_good_spec_outlives_a_reboot(pooled):
    pooled.apply(profile("thrifty", 1000, 9000, shared=True))
    pooled.await_log("thrifty", "9000")
    steadily(lambda: pooled.machine.mhz(2, 15), {SHARED}, 0.5)
    pooled.agent.kill()
    pooled.machine.reboot()
    pooled.agent.start()
    eventually(lambda: (pooled.machine.mhz(2, 15), pooled.machine.epp(15)), ({SHARED}, "power"))


def test_a_profile_outlives_turbo_going_off_before_a_restart(host):
    host.apply(profile("fast", 3000, 3800), pinned_workload("pinned", "fast", [4]), *shared_pool())
    host.start("--on-exit=keep")
    assert host.agent.stop() == 0
    host.machine.write("intel_pstate/no_turbo", 1)
    for cpu in host.machine.cpus:
        host.machine.write(f"cpu{cpu}/cpufreq/cpuinfo_max_freq", 2700000)

    planned = host.plan("--run-dir", host.run_dir)
    assert planned.returncode == 0 and "1000-4000" in planned.stdout, planned.stdout
    host.agent.start()
    host.await_ready()
    assert [pool["profile"] for pool in host.status()["pools"] if pool["cpus"] == "4"] == ["fast"]
