"""RAPL's counters and its power limit."""

import json
import shutil

import pytest

from lab import rapl
from lab.objects import SELECTED, clock, power, schedule
from lab.rapl import RATED_WATTS
from lab.reads import Reads
from lab.wait import eventually, steadily

QUICKLY = ("--energy-period", "50ms")


def limit(watts):
    return power("PowerConfig", "config", clusterStrategy={"packagePowerLimitWatts": watts})


def limits(zones):
    return [zone.limit_watts() for zone in zones]


def joules(host, family="package"):
    found = host.series(f"wattle_{family}_energy_joules_total")
    return {labels["package"]: round(value, 6) for labels, value in found}


@pytest.fixture
def zones(host):
    return rapl.add_packages(host.machine.root, 0, 1)


def test_each_package_is_counted_once_whatever_its_zone_is_numbered(host):
    root = host.machine.root
    second, first = rapl.add_zone(root, 0, "package-1"), rapl.add_zone(root, 0x1A, "package-0")
    repeats = [rapl.add_zone(root, 1, "psys"), first.add_child(0, "core"),
               rapl.add_zone(root, 0, "package-0", control_type="intel-rapl-mmio")]
    dram = first.add_child(1, "dram")
    host.start(*QUICKLY)
    eventually(lambda: joules(host), {"0": 0, "1": 0})

    for zone, used in (first, 30), (second, 50), (dram, 7), *((zone, 1000) for zone in repeats):
        zone.use(used)
    eventually(lambda: (joules(host), joules(host, "dram")), ({"0": 30, "1": 50}, {"0": 7}))


@pytest.mark.parametrize("vendor, counted", [("0000", 20), ("0002", 10)], ids=["intel", "amd"])
def test_dies_are_added_up_unless_they_show_one_counter(host, vendor, counted):
    host.machine.write("modalias", f"cpu:type:x86,ven{vendor}fam0019mod0011:feature:,0000")
    dies = [rapl.add_zone(host.machine.root, die, f"package-0-die-{die}", ()) for die in (0, 1)]
    host.start(*QUICKLY)
    eventually(lambda: joules(host), {"0": 0})
    for die in dies:
        die.use(10)
    eventually(lambda: joules(host), {"0": counted})
    steadily(lambda: joules(host), {"0": counted}, 0.2)


def test_totals_outlive_restarts_and_bad_readings(host, zones):
    def attributed():
        return round(sum(value for _, value in
                         host.series("wattle_attributed_energy_joules_total")), 6)

    host.start(*QUICKLY)
    eventually(lambda: joules(host), {"0": 0, "1": 0})
    for total, worker in (10, "hardware"), (20, "energy"), (30, "hardware"):
        host.agent.signal_worker(worker)
        zones[0].use(10)
        eventually(lambda: (joules(host)["0"], attributed()), (total, total))

    zones[0].write("energy_uj", "")
    host.await_log("cannot read the energy counter of package 0")
    zones[0].use(5)
    eventually(lambda: (joules(host)["0"], attributed()), (35, 35))


def test_sampling_wakes_only_the_energy_worker(host, zones):
    def passes():
        return {labels["worker"]: value for labels, value in host.series("wattle_reconciles_total")}

    host.start(*QUICKLY)
    eventually(lambda: passes().get("energy", 0) > 10)
    before = passes()
    eventually(lambda: passes()["energy"] > before["energy"] + 10)
    grown = {name: count - before[name] for name, count in passes().items() if name != "energy"}
    assert grown.pop("hardware") <= 1  # a read-back
    assert not any(grown.values())


def test_without_rapl_there_is_a_note_and_no_series_until_its_driver_is_loaded(host):
    host.apply(limit(150))
    host.start(*QUICKLY)
    host.await_log("no RAPL counters", "energy is not metered")
    host.await_log("PowerConfig config", "no RAPL package zone")
    assert "energy is not metered" in host.ask("status").stdout
    assert "joules" not in host.http("/metrics")[1] and "watts" not in host.http("/metrics")[1]
    assert "energy" not in host.agent.workers().values()

    zones = rapl.add_packages(host.machine.root, 0, 1)
    eventually(lambda: (limits(zones), joules(host)), ([150, 150], {"0": 0, "1": 0}))
    host.agent.log.write_text("")  # under Landlock, `hardware` has exited to be let in


def test_the_limit_follows_strategy_and_schedule_and_is_restored(host, zones):
    before = host.machine.snapshot()
    zones[1].write("enabled", 0)  # it stays on afterwards, for the sake of the short-term limit
    host.apply(limit(150))
    assert "205 W  150 W" in host.plan().stdout
    host.start(*QUICKLY)
    assert (limits(zones), zones[0].limit_watts(1)) == ([150, 150], RATED_WATTS)
    assert zones[1].read("enabled") == 1
    assert "power limit, package 1" in host.ask("status").stdout
    eventually(lambda: [value for _, value in host.series("wattle_package_power_limit_watts")],
               [150, 150])

    night = schedule({"time": clock(-60), "packagePowerLimitWatts": 90},
                     {"time": clock(-30), "turbo": True})
    host.apply(night)
    eventually(lambda: limits(zones), [90, 90])

    host.apply(schedule({"time": clock(-60), "packagePowerLimitWatts": 206}))
    host.await_log("TimeOfDay node-a", "206 W is outside the 52-205 W that package 0 allows")
    steadily(lambda: limits(zones), [90, 90], 0.2)

    host.agent.kill()
    assert host.restore().returncode == 0
    assert host.machine.changes(before) == {}


def test_a_switch_that_was_off_goes_back_off_where_no_short_term_limit_depends_on_it(host):
    zone = rapl.add_zone(host.machine.root, 0, "package-0", ("long_term",))
    zone.write("enabled", 0)
    host.apply(limit(150))
    host.start()
    assert zone.read("enabled") == 1
    assert host.agent.stop() == 0
    assert (zone.read("enabled"), zone.limit_watts()) == (0, RATED_WATTS)


def test_the_burst_limit_is_a_setting_of_its_own_and_a_typo_does_not_lift_it(host, zones):
    def both():
        return zones[1].limit_watts(0), zones[1].limit_watts(1)

    def config(burst_watts):
        return power("PowerConfig", "config", clusterStrategy={"packagePowerLimitWatts": 150},
                     nodeStrategies=[{"name": "calm", "nodeSelector": {"matchLabels": SELECTED},
                                      "packageBurstLimitWatts": burst_watts}])

    for zone in zones:
        zone.write("constraint_1_power_limit_uw", 246 * 10**6)
    host.apply(config(230))
    host.start()
    assert (both(), host.status()["problems"]) == ((150, 230), [])

    host.apply(config(2300))
    host.await_log("nodeStrategies[0].packageBurstLimitWatts: 2300 W is outside the 52-246 W",
                   "230 W, stays in force")
    steadily(both, (150, 230), 0.2)

    host.apply(config(100))
    host.await_log("in effect 100 W, not 150 W, because packageBurstLimitWatts is lower")
    host.apply(limit(150))
    eventually(both, (150, 246))


@pytest.mark.parametrize("watts, enabled, named", [(100, 1, True), (100, 0, False),
                                                   (180, 1, False)])
def test_a_lower_limit_of_the_mmio_interface_is_named(host, zones, watts, enabled, named):
    mmio = rapl.add_zone(host.machine.root, 0, "package-1", control_type="intel-rapl-mmio")
    mmio.write("constraint_0_power_limit_uw", watts * 10**6)
    mmio.write("enabled", enabled)
    host.apply(limit(150))
    assert [problem["message"] for problem in host.planned()["problems"]] == named * [
        "power limit, package 1 is in effect 100 W, not 150 W, because intel-rapl-mmio:0 has a "
        "long_term limit of its own"]


def test_on_a_quiet_cpu_only_the_counter_is_read_and_that_is_reported(host, zones):
    host.machine.write("isolated", "0")
    host.apply(limit(150))
    host.start(*QUICKLY)
    host.await_log("CPU 0: the kernel interrupts it to read RAPL's energy counter")
    eventually(lambda: {control["state"] for control in host.status()["controls"]}, {"inForce"})

    files = [zone.path / name for zone in zones
             for name in ("energy_uj", "constraint_0_power_limit_uw")]
    reads = Reads(files)
    eventually(lambda: reads.so_far().count(files[3]) > 5)
    assert set(files) - set(reads.so_far()) == {files[1]}
    reads.close()
    assert [value for _, value in host.series("wattle_package_power_limit_watts")] == [150, 150]


def test_the_long_term_constraint_is_found_by_name_and_shared_between_dies(host):
    dies = [rapl.add_zone(host.machine.root, die, f"package-0-die-{die}",
                          ("short_term", "long_term")) for die in (0, 1)]
    host.apply(limit(301))
    host.start()
    assert [(die.limit_watts(0), die.limit_watts(1)) for die in dies] == [(RATED_WATTS, 150.5)] * 2


@pytest.mark.parametrize("watts, complaint", [
    (0, "clusterStrategy.packagePowerLimitWatts: expected a whole number of watts from 1 up"),
    ("150W", "expected a whole number of watts"),
    (4096, "4096 W is outside the 1-4095 W"),
])
def test_a_limit_that_the_register_cannot_hold_is_refused(host, zones, watts, complaint):
    for zone in zones:
        zone.write("constraint_0_max_power_uw", 0)
        zone.write("constraint_0_power_limit_uw", 4095 * 10**6)
    host.apply(limit(watts))
    report = json.loads(host.plan("-o", "json").stdout)
    assert report["writes"] == [] and complaint in report["problems"][0]["message"]


def test_a_package_that_only_measures_says_so(host, zones):
    shutil.rmtree(zones[1].path)
    rapl.add_zone(host.machine.root, 1, "package-1", ())
    host.apply(limit(150))
    planned = host.plan()
    assert planned.returncode == 1 and "Nothing would be written" in planned.stdout
    assert "package 1 has no long_term power constraint" in planned.stdout


@pytest.mark.parametrize("rated, firmware, lowest, highest", [
    (205, 205, 52, 205), (205, 150, 52, 205), (95, 125, 24, 125), (95, 4090, 24, 190),
    (0, 200, 50, 200)])
def test_the_range_of_a_limit_follows_the_rating(host, zones, rated, firmware, lowest, highest):
    def accepted(watts):
        host.apply(limit(watts))
        return host.plan().returncode == 0

    for zone in zones:
        zone.write("constraint_0_max_power_uw", rated * 10**6)
        zone.write("constraint_0_power_limit_uw", firmware * 10**6)
    assert list(map(accepted, (lowest - 1, lowest, highest, highest + 1))) == [
        False, True, True, False]


@pytest.mark.parametrize("typo", [1200, 12, "120W"])
def test_a_typo_lifts_no_limit_even_across_a_restart(host, zones, typo):
    host.apply(limit(120))
    host.start()
    host.apply(limit(typo))
    host.await_log("level=error", "packagePowerLimitWatts", "last good")
    steadily(lambda: limits(zones), [120, 120], 0.2)

    assert host.agent.stop() == 0
    assert limits(zones) == [RATED_WATTS] * 2
    host.agent.start()
    eventually(lambda: limits(zones), [120, 120])
    host.apply(limit(None))
    eventually(lambda: limits(zones), [RATED_WATTS] * 2)


def test_a_strategy_that_sets_only_turbo_leaves_a_later_one_s_limit(host, zones):
    host.apply(power("PowerConfig", "config", nodeStrategies=[
        {"name": "quiet", "nodeSelector": {"matchLabels": SELECTED}, "turbo": False},
        {"name": "capped", "nodeSelector": {"matchLabels": {"kubernetes.io/hostname": host.name}},
         "packagePowerLimitWatts": 120}]))
    host.start()
    assert (limits(zones), host.machine.read("intel_pstate/no_turbo")) == ([120, 120], "1")
    assert host.status()["problems"] == []


def test_a_refused_limit_for_one_node_does_not_hold_back_the_cluster_s(host, zones):
    def strategies(cluster_watts, *node_watts):
        return power("PowerConfig", "config",
                     clusterStrategy={"packagePowerLimitWatts": cluster_watts},
                     nodeStrategies=[{"name": "typo", "nodeSelector": {"matchLabels": SELECTED},
                                      "packagePowerLimitWatts": watts} for watts in node_watts])

    host.apply(strategies(200))
    host.start()
    host.apply(strategies(200, 1200))
    host.await_log("1200 W is outside")
    host.apply(strategies(100, 1200))
    eventually(lambda: limits(zones), [100, 100])


def test_a_typo_in_the_namespace_lifts_no_limit(host, zones):
    config = limit(120)
    host.apply(config)
    host.start()
    config["metadata"]["namespace"] = "intel-powr"
    host.apply(config)
    host.await_log("metadata.namespace", "last good content stays")
    steadily(lambda: limits(zones), [120, 120], 0.2)
