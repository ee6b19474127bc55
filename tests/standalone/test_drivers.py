"""What the cpufreq drivers of real servers need beyond their ranges."""

import pytest

from lab.models import DRIVER_GOVERNORS, GENERIC_GOVERNORS
from lab.objects import config, pinned_workload, profile, shared_workload
from lab.standalone import Standalone
from lab.wait import eventually


@pytest.fixture
def rome(bench):
    """The table is 2300, 1800 and 1200 MHz, and its top step boosts to 3400."""
    host = Standalone(bench, "acpi-cpufreq")
    host.machine.write_policies(cpuinfo_max_freq=3_400_000, freqdomain_cpus=0)
    return host


def plan_for(host, *limits, **spec):
    """The shared pool under that profile, and all the messages."""
    host.apply(profile("thrifty", *limits, **spec), shared_workload())
    plan = host.planned()
    pools = [pool for pool in plan["pools"] if pool["pool"] == "shared"]
    return pools[0], "\n".join(problem["message"] for problem in plan["problems"])


def mhz(pool):
    return pool["minKHz"] // 1000, pool["maxKHz"] // 1000


def test_base_comes_from_the_best_source_that_there_is(bench):
    host = Standalone(bench, "xeon-passive")
    pool, messages = plan_for(host, None, "base")
    assert mhz(pool) == (1000, 3700)
    assert "does not tell its base frequency, so base stands for its highest, 3700" in messages

    def base():
        pool, messages = plan_for(host, "base", "Base")
        assert (pool["minKHz"], messages) == (pool["maxKHz"], "")
        return pool["maxKHz"] // 1000

    host.machine.write("intel_pstate/num_pstates", 28)
    host.machine.write("intel_pstate/turbo_pct", 50)
    host.machine.write_cpus("acpi_cppc/nominal_freq", 0)
    assert base() == 2300
    host.machine.write_cpus("acpi_cppc/nominal_freq", 2200)
    assert base() == 2200
    host.machine.write_policies(base_frequency=2_100_000)
    assert base() == 2100


def test_base_is_each_core_type_s_own(bench):
    host = Standalone(bench, "hybrid")
    for cpu in host.machine.cpus:
        host.machine.write(f"cpu{cpu}/cpufreq/base_frequency", 1_600_000 if cpu < 8 else 1_200_000)
    host.apply(profile("thrifty", None, "base"), shared_workload())
    host.start()
    assert host.machine.each(2, 8) == [(400, 1600), (400, 1200)]


def test_base_on_a_table_is_the_highest_step_that_does_not_boost(bench, rome):
    rome.machine.write_cpus("acpi_cppc/nominal_freq", 2300)
    assert mhz(plan_for(rome, None, "base")[0]) == (1200, 1800)
    rome.machine.write_policies(cpuinfo_max_freq=2_300_000)  # as older kernels show it
    assert mhz(plan_for(rome, None, "base")[0]) == (1200, 1800)
    assert mhz(plan_for(Standalone(bench, "shared-policies"), None, "base")[0]) == (600, 2000)


@pytest.mark.parametrize("limits, epp, expected", [
    ((), "performance", (2300, 3400)), ((), "balance_performance", (1800, 1800)),
    ((), "balance_power", (1200, 1200)), (("10%", "90%"), None, (1800, 1800)),
    (("0%", "100%"), None, (1200, 3400))])
def test_presets_and_percentages_are_placed_on_a_table_that_boosts(rome, limits, epp, expected):
    assert mhz(plan_for(rome, *limits, epp=epp)[0]) == expected
    rome.start()
    eventually(lambda: {control["state"] for control in rome.status()["controls"]}, {"inForce"})
    assert [found for found in rome.status()["problems"] if "epp" not in found["message"]] == []


def test_a_ceiling_in_the_boost_range_is_reported_while_boost_is_on(rome):
    assert ("max frequency is in effect 3400 MHz, not 2600 MHz, because the top step of the "
            "frequency table, 2300 MHz, boosts") in plan_for(rome, None, 2600)[1]
    rome.machine.write("cpufreq/boost", 0)
    assert plan_for(rome, None, 2600)[1] == ""


@pytest.mark.parametrize("turbo", [True, False])
def test_policies_switches_that_read_0_while_boost_is_on_are_left_alone(rome, turbo):
    rome.machine.write_policies(boost=0)
    switch = rome.machine.base / "cpufreq/policy3/boost"
    written_ns = switch.stat().st_mtime_ns
    rome.apply(config(clusterStrategy={"turbo": turbo}))
    rome.start()
    rome.agent.kill()
    rome.agent.start()
    rome.await_ready()
    assert [control["control"] for control in rome.status()["controls"]] == ["boost"]
    assert rome.agent.stop() == 0
    assert (rome.machine.read("cpufreq/boost"), switch.stat().st_mtime_ns) == ("1", written_ns)


def test_a_limit_that_is_left_out_is_no_request(bench):
    host = Standalone(bench, "amd-pstate-epp")
    host.machine.write_policies(scaling_min_freq=1_800_000)
    plan_for(host, None, 3000)
    assert {write["control"]: write["to"] for write in host.planned()["writes"]} == {
        "min": "0", "max": "3000000"}


@pytest.mark.parametrize("written, expected", [(32, "32"), ("32", "32"), ("010", "10"), (0, "0")])
def test_an_epp_may_be_a_number(host, written, expected):
    pool, messages = plan_for(host, epp=written)
    assert (pool["epp"], mhz(pool), messages) == (expected, (1000, 4000), "")


@pytest.mark.parametrize("written", [256, -1, 1.5, "32 ", True])
def test_other_epps_are_refused(host, written):
    host.apply(profile("thrifty", epp=written))
    assert "or a number from 0 to 255" in host.plan().stdout


def test_a_driver_without_numeric_epps_says_so(bench):
    pool, messages = plan_for(Standalone(bench, "amd-pstate-epp"), epp=32)
    assert ("epp" in pool, "32 is skipped" in messages) == (False, True)


def test_without_epp_a_named_preference_sets_the_bias_and_is_restored(bench):
    host = Standalone(bench, "xeon-passive")
    host.machine.write_cpus("power/energy_perf_bias", 7)
    before = host.machine.snapshot()
    assert plan_for(host, 1000, 2000, epp="balance_power")[1] == ""
    host.start()
    assert [host.machine.read(f"cpu{cpu}/power/energy_perf_bias") for cpu in (0, 2)] == ["7", "8"]
    assert host.agent.stop() == 0
    assert host.machine.changes(before) == {}


def test_with_epp_the_bias_is_left_alone(host):
    host.machine.write_cpus("power/energy_perf_bias", 7)
    assert "energyPerfBias" not in plan_for(host, epp="power")[0]


@pytest.mark.parametrize("model", ["xeon-passive", "xeon-msr"])
def test_a_tickless_cpu_gets_a_governor_that_applies_limits_or_a_warning(bench, model):
    host = Standalone(bench, model)
    host.machine.write("nohz_full", "4-5")
    host.apply(profile("gold", 2000, 3000), pinned_workload("pinned", "gold", [4, 6]))
    _, messages = plan_for(host, 1000, 1500)
    governors = {pool["cpus"]: pool.get("governor") for pool in host.planned()["pools"]}
    assert governors["4"] == "performance" != governors["6"]
    assert messages.startswith("CPU 5: while a nohz_full CPU is busy with one task")


def test_hardware_that_scales_by_itself_needs_neither(host):
    host.machine.write("nohz_full", "4-5")
    pool, messages = plan_for(host, 1000, 1500)
    assert (pool["governor"], messages) == ("powersave", "")


@pytest.mark.parametrize("agent_runs", [True, False])
@pytest.mark.parametrize("model, governors, restored", [
    ("xeon-msr", GENERIC_GOVERNORS, "schedutil"), ("xeon-passive", DRIVER_GOVERNORS, "powersave")])
def test_after_a_change_of_mode_the_equivalent_governor_is_restored(bench, model, governors,
                                                                    restored, agent_runs):
    host = Standalone(bench, model)
    host.apply(profile("thrifty", governor="performance"), shared_workload())
    host.start()
    if not agent_runs:
        host.agent.kill()
    host.machine.write_policies(scaling_available_governors=governors)
    assert (host.agent.stop() if agent_runs else host.restore().returncode) == 0
    assert host.machine.governor(4) == restored


def test_a_powersave_that_was_meant_to_pin_is_restored_as_it_was(bench):
    host = Standalone(bench, "xeon-passive")
    host.machine.write_policies(scaling_governor="powersave")
    host.apply(profile("thrifty"), shared_workload())
    host.start()
    assert host.agent.stop() == 0
    assert host.machine.governor(4) == "powersave"


def test_a_dynamic_epp_is_restored_by_its_name(bench):
    host = Standalone(bench, "amd-pstate-epp")
    host.machine.write_policies(energy_performance_preference="dynamic(profile:balance_power)")
    host.apply(profile("thrifty", epp="power"), shared_workload())
    host.start()
    assert host.agent.stop() == 0
    assert host.machine.epp(4) == "dynamic"
