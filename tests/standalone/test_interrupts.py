"""Nothing is read at rest that would interrupt a quiet CPU, and drift is repaired all the same."""

import contextlib

import pytest

from lab.objects import SHARED, pinned_workload, power, profile, shared_pool
from lab.reads import Reads
from lab.standalone import Standalone
from lab.wait import eventually

EPP = "cpu{}/cpufreq/energy_performance_preference"
BIAS = "cpu{}/power/energy_perf_bias"
UNCORE_MAX = "intel_uncore_frequency/package_{:02}_die_00/max_freq_khz"
NAMED, ISOLATED, TICKLESS, ORDINARY = 4, 5, 6, 7


def start_with_quiet_cpus(host, *more):
    host.machine.write("isolated", f"1,{ISOLATED}")  # CPU 1 is the first of package 1
    host.machine.write("nohz_full", TICKLESS)
    host.apply(*shared_pool(), profile("gold", 3000, 3500, epp="power"),
               pinned_workload("pinned", "gold", [NAMED]), *more)
    host.start()
    await_rest(host)


def await_rest(host):
    eventually(lambda: {control["state"] for control in host.status()["controls"]}, {"inForce"})


def read_in_two_read_backs(host, paths, witness):
    """Those of `paths` that are read until `witness` has been read twice."""
    base = host.machine.base
    with contextlib.closing(Reads(base / path for path in [*paths, witness])) as reads:
        eventually(lambda: reads.so_far().count(base / witness) >= 2)
        return {path for path in paths if base / path in reads.so_far()}


def test_the_read_back_leaves_out_what_interrupts_a_quiet_cpu(host):
    start_with_quiet_cpus(host, power("Uncore", "node-a", sysMax=2_000_000))
    harmless = {UNCORE_MAX.format(0), f"cpu{NAMED}/cpufreq/scaling_max_freq"}
    harmful = {*map(EPP.format, (NAMED, ISOLATED, TICKLESS)), UNCORE_MAX.format(1)}
    assert read_in_two_read_backs(host, harmless | harmful, EPP.format(ORDINARY)) == harmless


def test_the_bias_of_a_quiet_cpu_is_not_read_either(bench):
    host = Standalone(bench, "xeon-passive")
    host.machine.write_cpus("power/energy_perf_bias", 6)
    start_with_quiet_cpus(host)
    assert read_in_two_read_backs(host, {BIAS.format(NAMED)}, BIAS.format(ORDINARY)) == set()
    host.machine.write(BIAS.format(NAMED), 0)
    eventually(lambda: host.machine.read(BIAS.format(NAMED)), "15")


@pytest.mark.parametrize("path, drifted, wanted", [
    (EPP.format(NAMED), "performance", "power"), (UNCORE_MAX.format(1), 2_400_000, "2000000")])
def test_another_process_s_write_there_is_repaired(host, path, drifted, wanted):
    start_with_quiet_cpus(host, power("Uncore", "node-a", sysMax=2_000_000))
    host.machine.write(path, drifted)
    eventually(lambda: host.machine.read(path), wanted)
    eventually(lambda: "\nwattle_drift_repairs_total 1\n" in host.http("/metrics")[1])


def test_writes_are_still_noticed_after_a_hotplug(host):
    start_with_quiet_cpus(host)
    host.machine.hotplug(15, online=False)
    eventually(lambda: host.status()["machine"]["cpus"], "0-14")
    eventually(lambda: host.machine.limits(ORDINARY), SHARED)
    host.machine.write(EPP.format(ISOLATED), "performance")
    eventually(lambda: host.machine.epp(ISOLATED), "power")


def test_the_uncore_s_msr_is_read_through_a_cpu_that_may_be_interrupted(bench):
    host = Standalone(bench, "xeon-msr")
    host.machine.write("cpu1/topology/die_cpus_list", "1,3,5,7,9,11,13,15")
    host.machine.write("isolated", "1")
    host.apply(power("Uncore", "node-a", sysMax=2_000_000))
    host.start("--allow-msr")
    await_rest(host)
    (host.machine.root / "dev/cpu/1/msr").unlink()  # the die's other CPUs have the same register
    host.apply(power("Uncore", "node-a", sysMax=1_800_000))
    eventually(lambda: host.machine.uncore_msr(3) & 0x7f, 18)
