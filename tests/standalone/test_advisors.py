"""Advisors, on their sockets' default paths below the simulated machine's root."""

import json
import os
import signal
import socket
import subprocess
import sys

import grpc
import pytest

from lab import numa
from lab.advisor import (ADVISOR_SOCKET, PLUGIN_DIRECTORY, PLUGIN_SOCKET, Advisor, call, checkpoint,
                         decode, decode_map, entry, pool)
from lab.bench import CHECKOUT
from lab.objects import SHARED, STOCK, pinned_workload, profile, shared_pool
from lab.protobuf import field
from lab.wait import eventually, eventually_says, steadily

SLOW, SLOWED = pool("share", high=1200), (1000, 1200)
BRIEFLY = ("--advice-ttl", "1500ms")


@pytest.fixture
def plugins(host):
    return host.machine.root / PLUGIN_DIRECTORY


@pytest.fixture
def advisor(host):
    def make(path=host.machine.root / ADVISOR_SOCKET, *arguments, **options):
        made = Advisor(path, *arguments, **options)
        host.bench.cleanup.callback(made.stop)
        return made
    return make


@pytest.fixture
def start(host):
    def start(*flags):
        numa.two_sockets(host.machine)
        host.apply(*shared_pool(), profile("brisk", 2000, 3000),
                   pinned_workload("db", "brisk", [2]))
        host.start("--cpu-resource-plugin-advisor", *flags)
    return start


def shared(host):
    return host.machine.mhz(*range(3, 16))


def problems(host):
    return [problem["message"] for problem in host.status()["problems"]]


def listen(host, path):
    """A socket that accepts connections and says nothing."""
    listener = host.bench.cleanup.enter_context(socket.socket(socket.AF_UNIX))
    path.parent.mkdir(parents=True, exist_ok=True)
    listener.bind(str(path))
    listener.listen()
    return listener


def test_advice_picks_a_profile_and_a_range_within_it(host, advisor, start):
    model = advisor(advice=pool("share", profile="brisk", low=500, high=2400) + pool("reserve", 2))
    start("--advice-ttl", "3s")
    eventually(lambda: shared(host), {(2000, 2400)})
    assert (host.machine.mhz(0, 1), host.machine.limits(2)) == ({STOCK}, (2000, 3000))
    eventually(lambda: host.ask("explain", 5).stdout.splitlines()[:2], [
        "CPU 5 is in the shared pool of PowerWorkload everything, for which advisor cpu-advisor "
        "has chosen profile brisk.",
        "Within that profile, advisor cpu-advisor asks for at least 500 MHz and at most 2400 MHz "
        "on CPU 5."])
    assert "advisor" not in host.ask("explain", 2).stdout
    assert host.status()["advice"] == [{"advisor": "cpu-advisor", "pool": "share",
                                        "profile": "brisk", "minKHz": 500000, "maxKHz": 2400000}]
    assert "cpu-advisor  share  brisk    500      2400" in host.ask("status").stdout

    model.advice = pool("share", 8, low=3900, high=4000) + pool("reclaim", high=1100)
    eventually(lambda: shared(host), {(1500, 1500)})
    eventually(lambda: sorted(problems(host)), [
        "advisor cpu-advisor: no effect on pool reclaim, which has no CPU with a profile",
        "advisor cpu-advisor: sizes have no effect while reclaim is off"])
    model.advice = b""
    eventually(lambda: (shared(host), problems(host)), ({SHARED}, []))


def test_the_checkpoint_gives_the_pools_and_outlasts_idle_clients(host, start):
    path = host.machine.root / PLUGIN_SOCKET
    listen(host, path).close()  # left by an earlier run
    start()
    expected = {("share", ""): ("share", {0: "2,4,6,8,10,12,14", 1: "3,5,7,9,11,13,15"}),
                ("reserve", ""): ("reserve", {0: "0", 1: "1"})}
    eventually(lambda: checkpoint(path), expected)
    assert path.stat().st_mode & 0o777 == 0o660
    share = decode_map(call(path, "/cpuadvisor.CPUPlugin/GetCheckpoint"), 1)[b"share"]
    fields = decode(decode_map(share, 1)[b""])
    assert [fields[number][0] for number in (100, 101, 102)] == [b"thrifty", 1000000, 1500000]
    with pytest.raises(grpc.RpcError) as refusal:
        call(path, "/cpuadvisor.CPUPlugin/Other")
    assert refusal.value.code() == grpc.StatusCode.UNIMPLEMENTED

    for number in range(40):
        client = host.bench.cleanup.enter_context(socket.socket(socket.AF_UNIX))
        client.connect(str(path))
        client.send(b"GET / HTTP/1.1\r\n\r\n" if number % 2 else b"PRI * HTTP")
    assert checkpoint(path) == expected


@pytest.mark.parametrize("then, complaint", [
    (None, "it has said nothing within --advice-ttl"),
    ("die", "advisor cpu-advisor: connect to "),
    (b"\xff\xff\xff", "advice refused: it does not decode as advice"),
    (SLOW + pool("batch", 2), "the pools are share, reclaim and reserve"),
    (SLOW + entry("uid", "x" * (1 << 20), field(1, "share")), "past the limit of 1 MiB"),
], ids=["hangs", "dies", "babbles", "is half right", "says too much"])
def test_advice_expires_when_its_advisor_fails(host, advisor, start, then, complaint):
    model = advisor(advice=b"")
    start(*BRIEFLY)
    before = host.machine.snapshot()
    model.advice = SLOW
    eventually(lambda: shared(host), {SLOWED})
    if then == "die":
        model.stop()
    model.advice = None if then == "die" else then
    host.await_log(complaint)
    eventually(lambda: host.machine.changes(before), {})
    steadily(lambda: host.machine.changes(before), {}, 0.3)
    assert host.status()["advice"] == []

    model.advice = SLOW
    if then == "die":
        model.start()
    eventually(lambda: (shared(host), problems(host)), ({SLOWED}, []))


def test_advice_expires_without_the_worker(host, advisor, start):
    model = advisor(advice=SLOW)
    start(*BRIEFLY)
    eventually(lambda: shared(host), {SLOWED})
    workers = host.agent.workers()
    host.agent.signal_worker("advisor", signal.SIGSTOP)
    model.advice = None
    eventually(lambda: shared(host), {SHARED})
    assert host.agent.workers() == workers

    host.agent.signal_worker("advisor")
    eventually(lambda: [method for method, _ in model.calls], ["ListAndWatch"] * 2)
    steadily(lambda: shared(host), {SHARED}, 0.3)


def test_advice_outlasts_a_restart_of_the_worker_but_not_the_agent(host, advisor, start):
    model = advisor(advice=SLOW)
    start("--on-exit", "keep")
    eventually(lambda: shared(host), {SLOWED})
    model.advice = None
    host.agent.signal_worker("advisor")
    eventually(lambda: len(model.calls), 2)
    steadily(lambda: shared(host), {SLOWED}, 0.3)
    assert (host.agent.stop(), shared(host)) == (0, {SHARED})


def test_plugins_come_and_go_and_the_first_by_name_leads(host, advisor, start, plugins):
    later = advisor(plugins / "team/b.sock", pool("share", profile="thrifty", high=2200), "later")
    start()
    first = advisor(plugins / "z.sock", pool("share", profile="brisk", high=2600), "first")
    hidden = advisor(plugins / ".hidden.sock", SLOW, "hidden")
    eventually(lambda: shared(host), {(2000, 2200)})
    assert first.verdicts == later.verdicts == [(True, "")]
    eventually(lambda: problems(host), ["advisor later: the profile of pool share is left to "
                                        "advisor first, which comes first by name"])
    ranges = json.loads(host.ask("explain", 5, "-o", "json").stdout)["ranges"]
    assert [(item["author"], item["maxKHz"]) for item in ranges] == [("first", 2600000),
                                                                     ("later", 2200000)]

    twin = advisor(plugins / "twin.sock", pool("share", high=1300), "first")
    eventually(lambda: twin.verdicts[:1], [(False, "name: first is taken by z.sock")])
    first.stop()
    eventually(lambda: shared(host), {(1000, 1300)}, 20)  # well before the advice would expire
    twin.stop()
    twin.advice = SLOW
    twin.verdicts.clear()
    twin.start()
    eventually(lambda: (shared(host), twin.verdicts), ({SLOWED}, [(True, "")]))
    assert hidden.verdicts == []


def test_a_plugin_is_found_in_a_subdirectory_that_was_empty(host, advisor, start, plugins):
    (plugins / "team").mkdir(parents=True)
    advisor()  # connected and silent, so that no retry wakes the worker
    start("--advice-ttl", "1h")
    eventually(lambda: checkpoint(host.machine.root / PLUGIN_SOCKET)["reserve", ""][1],
               {0: "0", 1: "1"})
    advisor(plugins / "team/a.sock", SLOW, "late")
    eventually(lambda: shared(host), {SLOWED})


def test_plugins_are_refused_with_a_reason_and_nothing_outside_is_reached(host, advisor, start,
                                                                          plugins):
    outside = advisor(plugins.parent / "outside.sock", SLOW, "outside")
    plugins.mkdir()
    (plugins / "link.sock").symlink_to(outside.socket)
    (plugins / "up").symlink_to(plugins.parent)
    os.link(outside.socket, plugins / ".hard")
    (host.machine.root / ADVISOR_SOCKET).parent.mkdir()
    (host.machine.root / ADVISOR_SOCKET).symlink_to(outside.socket)
    refusals = [
        ({"kind": "EvictionPlugin"}, 'takes only PowerAdvisorPlugin, not "EvictionPlugin"'),
        ({"version": "v2"}, "speaks only v1alpha1"),
        ({"name": "a\x1b[2Jb"}, 'name: "a?[2Jb" is not'),
        ({"name": "cpu-advisor"}, "is taken"),
        *(({"endpoint": path}, "is not the plain path of a socket") for path in (
            outside.socket, f"{plugins}/../outside.sock", plugins / "link.sock",
            plugins / "up/outside.sock", plugins / ".hard", f"{plugins}-not/x.sock"))]
    made = [advisor(plugins / f"{number}.sock", SLOW, **{"name": "model", **fields})
            for number, (fields, _) in enumerate(refusals)]
    start()
    for plugin, (_, reason) in zip(made, refusals):
        eventually(lambda: len(plugin.verdicts), 1)
        assert not plugin.verdicts[0][0] and reason in plugin.verdicts[0][1]
        eventually_says(lambda: problems(host), f"plugin {plugin.socket.name}: refused: ", reason)
    assert (shared(host), outside.calls, outside.verdicts) == ({SHARED}, [], [])

    # As a plugin in a container of its own would name it, without the host root.
    advisor(plugins / "work.sock", SLOW)
    advisor(plugins / "front.sock", None, "split", endpoint=f"/{PLUGIN_DIRECTORY}/work.sock")
    eventually(lambda: shared(host), {SLOWED})


def test_no_peer_keeps_the_others_waiting(host, advisor, start, plugins):
    for number in range(10):
        listen(host, plugins / f"mute-{number}.sock")
    flood = advisor(advice=pool("share", low=1100))
    flood.pause_seconds = 0
    start()
    many = [advisor(plugins / f"{number}.sock", SLOW, f"model-{number}") for number in range(9)]
    eventually(lambda: shared(host), {(1100, 1200)})
    eventually(lambda: sorted(verdict for plugin in many for verdict in plugin.verdicts[:1]),
               [(False, "8 plugins are registered already")] + [(True, "")] * 8)
    assert ("share", "") in checkpoint(host.machine.root / PLUGIN_SOCKET)
    host.await_log("plugin mute-9.sock: GetInfo: the call timed out")
    assert not any("stopped making progress" in line for line in host.agent.lines())


def test_a_path_flag_turns_it_on_and_no_other_file_is_replaced(host, advisor):
    home = host.bench.folder()
    (home / "notes").write_text("mine")
    advisor(home / "a.sock", SLOW)
    flags = ["--cpu-advisor-sock-abs-path", home / "a.sock",
             "--cpu-plugin-sock-abs-path", home / "notes"]
    host.apply(*shared_pool())
    host.start(*flags, "--cpu-resource-plugin-advisor=false")
    assert "advisor" not in host.agent.workers().values()
    host.agent.stop()

    host.start(*flags)
    eventually(lambda: shared(host), {SLOWED})
    host.await_log("advisors cannot call GetCheckpoint", "Address already in use")
    assert (home / "notes").read_text() == "mine"


def test_the_example_follows_a_price(host, start, plugins):
    home = host.bench.folder()
    price = home / "price"
    subprocess.run(["protoc", "-I", CHECKOUT / "proto", f"--python_out={home}", "cpu_advisor.proto",
                    "plugin_registration.proto"], check=True)
    start("--advice-ttl", "3s")
    eventually(plugins.is_dir)
    example = host.bench.spawn(
        [sys.executable, "-B", CHECKOUT / "examples/advisor/price_advisor.py", price,
         "--above", 0.3, "--max-mhz", 1200, "--period", 0.1, "--directory", plugins],
        home / "example.log", {"PYTHONPATH": str(home)})
    eventually_says(example.lines, "registered")
    for text, limits in ("0.42\n", SLOWED), ("0.12", SHARED), ("1", SLOWED), ("soon", SHARED):
        host.save(price, text)
        eventually(lambda: shared(host), {limits})

    host.save(price, "9")
    eventually(lambda: "advisor price asks for at most 1200 MHz" in host.ask("explain", 7).stdout)
    assert example.stop() == 0
    eventually(lambda: shared(host), {SHARED})


def test_an_advisor_may_start_with_a_silence_longer_than_the_ttl(host, advisor, start):
    start("--advice-ttl", "1s")
    eventually_says(lambda: problems(host), "connect to")
    model = advisor()
    eventually(lambda: problems(host), [])
    eventually(lambda: len(model.calls), 1)
    steadily(lambda: (len(model.calls), problems(host)), (1, []), 3)
    model.advice = SLOW
    eventually(lambda: shared(host), {SLOWED})
