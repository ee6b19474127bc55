"""`wattle top` without pods: piped, and on a terminal."""

import contextlib
import json
import signal

import pytest

from lab import rapl
from lab.bench import ACCIDENT, BINARY
from lab.objects import pinned_workload, profile
from lab.standalone import Standalone
from lab.terminal import Terminal
from lab.wait import eventually, eventually_says


def top(host, *flags):
    return host.ask("top", "--host-root", host.machine.root, *flags)


def report(host):
    return json.loads(top(host, "-o", "json").stdout)


@pytest.fixture
def terminal():
    with contextlib.closing(Terminal()) as opened:
        yield opened
        assert not ACCIDENT.search(opened.output())


def watch(terminal, host):
    terminal.run(BINARY, "top", "--host-root", host.machine.root, "--run-dir", host.run_dir)
    eventually_says(terminal.screen, "wattle top")


def test_without_rapl_a_piped_frame_has_frequencies_limits_and_a_note(pooled):
    pooled.machine.write("cpu2/cpufreq/scaling_cur_freq", 1_400_000)
    eventually(lambda: top(pooled).stdout.splitlines(), [
        "wattle top: 16 CPUs, intel_pstate",
        "No RAPL counters or power sensors, so there are no watts.",
        "",
        "SOCKET  CPUS                 MHZ",
        "0       0,2,4,6,8,10,12,14  1050",
        "1       1,3,5,7,9,11,13,15  1000",
        "",
        "POOL      PROFILE  CPUS    MIN-MAX   MHZ",
        "reserved  -        0-1           -  1000",
        "shared    thrifty  2-15  1000-1500  1029"])
    assert top(pooled).returncode == 0
    assert report(pooled)["pools"][1] == {
        "pool": "shared", "profile": "thrifty", "cpus": "2-15", "minKHz": 1_000_000,
        "maxKHz": 1_500_000, "meanKHz": 1_028_571}


def test_without_cpufreq_it_says_so(bench):
    host = Standalone(bench, "no-cpufreq")
    host.start()
    assert top(host).stdout.startswith("wattle top: 8 CPUs, no cpufreq driver\n")
    assert report(host)["sockets"] == [{"socket": 0, "cpus": "0-7"}]


def test_a_stopped_agent_s_watts_are_not_shown(host):
    assert top(host).returncode == 2 and "no agent has run" in top(host).stderr
    zone, _ = rapl.add_packages(host.machine.root, 0, 1)
    host.start("--energy-period", "20ms")
    eventually_says(lambda: report(host)["notes"], "No watts until")
    zone.use(10)
    eventually(lambda: "milliwatts" in report(host)["sockets"][0])
    assert report(host)["sockets"][0]["limitMilliwatts"] == rapl.RATED_WATTS * 1000

    host.agent.kill()
    done = top(host)
    assert done.returncode == 1 and "The agent is not running" in done.stdout
    assert "SOCKET" in done.stdout and "WATTS" not in done.stdout


def test_a_wrong_host_root_is_named(pooled):
    done = pooled.ask("top", "--host-root", pooled.folder)
    assert done.returncode == 2 and "--host-root" in done.stderr


def test_the_view_follows_the_agent_the_policy_and_the_window(host, terminal):
    watch(terminal, host)
    eventually_says(terminal.screen, "no agent has run")
    host.start()
    host.apply(profile("fast", 3000, 3500), pinned_workload("mine", "fast", range(0, 16, 2)))
    eventually_says(terminal.screen, "workload", "fast", "0,2,4,6,8,10,12,14", "3000-3500")

    terminal.resize(30, 7)
    eventually(lambda: (len(terminal.screen()), max(map(len, terminal.screen()))), (6, 30))
    terminal.resize(80, 24)
    eventually_says(terminal.screen, "workload", "3000-3500")
    host.agent.stop()
    eventually_says(terminal.screen, "The agent is not running")


@pytest.mark.parametrize("ending, status", [
    ("q", 0), ("\x03", 130), (signal.SIGTERM, 143), (signal.SIGHUP, 129)])
def test_however_it_ends_the_terminal_is_as_it_was(host, terminal, ending, status):
    found = terminal.modes()
    watch(terminal, host)
    assert terminal.modes() != found and terminal.switched() == {"alternate", "cursorless"}

    (terminal.type if isinstance(ending, str) else terminal.signal_job)(ending)
    eventually(terminal.job, None)
    assert (terminal.modes(), terminal.switched()) == (found, set())
    terminal.type("echo status $?\n")
    eventually(lambda: f"status {status}" in terminal.output())


def test_suspended_it_gives_the_terminal_back_and_later_takes_it_as_it_is_then(host, terminal):
    found = terminal.modes()
    watch(terminal, host)
    terminal.type("\x1a")
    eventually(terminal.job, None)
    assert (terminal.modes(), terminal.switched()) == (found, set())

    terminal.type("bg; wait; stty -ixon; echo done $?\n")
    eventually(lambda: "done 0" in terminal.output())
    changed = terminal.modes()
    assert changed != found and terminal.switched() == set()

    terminal.run("fg")
    eventually_says(terminal.screen, "wattle top")
    terminal.type("q")
    eventually(terminal.job, None)
    assert (terminal.modes(), terminal.switched()) == (changed, set())
