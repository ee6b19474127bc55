"""The journal, the ways of stopping, repair, and `wattle restore`."""

import json
import os

import pytest

from lab.bench import BINARY
from lab.objects import SHARED, STOCK, config, power, profile, shared_pool
from lab.standalone import Standalone
from lab.wait import eventually, steadily

BUSY = [*shared_pool(), config(clusterStrategy={"turbo": False}),
        power("CStates", "node-a", sharedPoolCStates={"C6": False}),
        power("Uncore", "node-a", sysMax=2000000)]


@pytest.fixture
def before(host):
    """Gives the machine an administrator's own settings, and the folder a policy over them."""
    for path, value in (("cpu7/cpufreq/energy_performance_preference", "balance_power"),
                        ("cpu8/cpufreq/scaling_max_freq", 3300000),
                        ("cpu9/cpufreq/scaling_min_freq", 2000000),
                        ("cpu10/cpufreq/scaling_governor", "performance"),
                        ("intel_uncore_frequency/package_01_die_00/max_freq_khz", 2200000)):
        host.machine.write(path, value)
    host.apply(*BUSY)
    return host.machine.snapshot()


def journal(host):
    return host.run_dir / "hardware/journal.jsonl"


def test_stopping_restores_what_was_there(host, before):
    host.start()
    assert host.machine.mhz(*range(2, 16)) == {SHARED}
    assert host.agent.stop() == 0
    assert host.machine.changes(before) == {}


def test_a_limit_that_stood_at_the_bound_is_released_not_pinned(pooled):
    assert pooled.agent.stop() == 0
    assert pooled.machine.read("cpu2/cpufreq/scaling_max_freq") == "2147483647"


def test_originals_survive_a_crash(host, before):
    host.start()
    host.agent.kill()
    host.delete(*BUSY)
    host.agent.start()
    eventually(lambda: host.machine.changes(before), {})


def test_a_restart_writes_nothing(host, before):
    host.start("--on-exit", "keep")
    written = host.machine.last_write_ns()
    assert host.agent.stop() == 0
    host.agent.start()
    host.await_ready()
    steadily(host.machine.last_write_ns, written, 0.5)
    assert host.machine.limits(8) == SHARED


def test_a_torn_journal_line_is_skipped(host, before):
    host.start()
    host.agent.kill()
    with journal(host).open("a") as file:
        file.write('{"control":"m')
    assert host.restore().returncode == 0
    assert host.machine.changes(before) == {}


def test_the_journal_of_another_boot_is_ignored(host, before):
    host.start()
    host.agent.kill()
    host.machine.reboot()
    fresh = host.machine.snapshot()
    host.agent.start()
    eventually(lambda: host.machine.mhz(*range(2, 16)), {SHARED})
    assert host.agent.stop() == 0
    assert host.machine.changes(fresh) == {}


def test_a_journal_from_a_later_release_is_refused(host, before):
    host.start()
    host.agent.kill()
    header, *records = journal(host).read_text().splitlines(keepends=True)
    journal(host).write_text(json.dumps(json.loads(header) | {"version": 999}) + "\n"
                             + "".join(records))
    done = host.restore()
    assert done.returncode == 2 and "journal" in done.stderr
    assert host.machine.limits(8) == SHARED


def test_a_deleted_journal_is_written_again(host, before):
    host.start()
    journal(host).unlink()
    host.apply(profile("thrifty", 1000, 2000, shared=True))
    eventually(lambda: host.machine.mhz(*range(2, 16)), {(1000, 2000)})
    eventually(journal(host).exists)
    host.agent.kill()
    assert host.restore().returncode == 0
    assert host.machine.changes(before) == {}


def test_restore_waits_for_the_agent_to_be_gone(host, before):
    host.start("--on-exit", "keep")
    assert host.restore().returncode == 2
    assert host.agent.stop() == 0
    assert host.machine.limits(8) == SHARED
    for _ in range(2):
        assert host.restore().returncode == 0
        assert host.machine.changes(before) == {}


def test_restore_defaults_needs_no_journal(host, before):
    assert host.restore("--defaults").returncode == 0
    assert host.machine.mhz(*range(16)) == {STOCK}
    assert host.machine.uncore(1) == (1200, 2400)


def test_outside_changes_are_repaired_only_where_the_plan_has_a_say(pooled):
    for cpu in (0, 9):
        pooled.machine.write(f"cpu{cpu}/cpufreq/scaling_max_freq", 3000000)
    eventually(lambda: pooled.machine.each(0, 9), [(1000, 3000), SHARED])


def test_files_kept_open_leave_room_under_a_low_limit_on_descriptors(bench):
    host = Standalone(bench, "xeon")
    before = host.machine.snapshot()
    host.apply(*shared_pool())
    host.start(program=("prlimit", "--nofile=200", BINARY))
    eventually(lambda: {labels["state"] for labels, count in host.series("wattle_controls")
                        if count}, {"inForce"})
    [pid] = [pid for pid, name in host.agent.workers().items() if name == "hardware"]
    assert 100 < len(os.listdir(f"/proc/{pid}/fd")) < 150
    assert host.agent.stop() == 0
    assert host.machine.changes(before) == {}
