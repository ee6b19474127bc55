"""The agent's processes: their number, their privileges and their deaths."""

import os
import re
import shutil
import signal
import stat
from collections import Counter
from pathlib import Path

import pytest

from lab.bench import BINARY
from lab.host import RECONCILERS, WORKERS
from lab.objects import SHARED, STOCK_UNCORE, config, pinned_workload, power, profile, shared_pool
from lab.process import is_running
from lab.wait import eventually

NOBODY = 65534


def threads_of(pid):
    return [dict(line.split(":\t", 1) for line in file.read_text().splitlines() if ":\t" in line)
            for file in Path(f"/proc/{pid}/task").glob("*/status")]


def pids_of(host, name):
    return {pid for pid, found in host.agent.workers().items() if found == name}


def test_one_process_for_each_reconciler(pooled):
    counts = Counter(pooled.agent.workers().values())
    assert {name: counts[name] for name in RECONCILERS} == dict.fromkeys(RECONCILERS, 1)
    assert set(counts) <= set(WORKERS)


def test_a_reconciler_joins_the_bus_with_its_first_object(pooled):
    def threads(name):
        return [len(threads_of(pid)) for pid in pids_of(pooled, name)]

    assert threads("uncore") == threads("cstates") == threads("time-of-day") == [1]
    for mhz in (1800, 2000):
        pooled.apply(power("Uncore", "node-a", sysMax=mhz * 1000))
        eventually(lambda: pooled.machine.uncore(0)[1], mhz)
        assert threads("uncore")[0] > 1 and threads("cstates") == [1]
        pooled.agent.signal_worker("uncore", signal.SIGKILL)


def test_every_worker_can_be_killed(pooled):
    for step, (pid, name) in enumerate(pooled.agent.workers().items()):
        os.kill(pid, signal.SIGKILL)
        high = 1600 + 100 * step
        pooled.apply(profile("thrifty", 1000, high, shared=True))
        eventually(lambda: pooled.machine.mhz(2, 15), {(1000, high)})
        eventually(lambda: len(pids_of(pooled, name) - {pid}), 1)
    pooled.await_ready()


def test_a_worker_that_hangs_is_replaced(pooled):
    pooled.agent.signal_worker("profile", signal.SIGSTOP)
    pooled.apply(profile("thrifty", 1000, 2000, shared=True))
    eventually(lambda: pooled.machine.limits(2), (1000, 2000), 90)


def test_workers_die_with_the_supervisor(pooled):
    workers = pooled.agent.workers()
    pooled.agent.child.kill()
    pooled.agent.wait()
    eventually(lambda: [name for pid, name in workers.items() if is_running(pid)], [])


def test_replicas_split_the_work_and_a_worker_can_be_left_out(host):
    host.apply(power("Uncore", "node-a", sysMax=2000000))
    expected = [(1000, 2000 + 100 * cpu) for cpu in range(12)]
    for cpu, limits in enumerate(expected):
        host.apply(profile(f"p{cpu}", *limits), pinned_workload(f"w{cpu}", f"p{cpu}", [cpu]))
    host.start("--workers", "profile=3,workload=2,-uncore,profile=1,*")
    counts = Counter(host.agent.workers().values())
    assert [counts[name] for name in ("profile", "workload", "uncore", "pod")] == [3, 2, 0, 1]
    assert host.machine.each(*range(12)) == expected
    assert host.machine.uncore(0) == STOCK_UNCORE


def test_it_says_once_that_a_feature_lacks_its_worker(host):
    def pinning(on):
        host.apply(config(clusterStrategy={"topology": {"pinning": on}}))
        eventually(lambda: "topology" in host.agent.workers().values(), on)

    host.start("--workers", "*,-runtime,-reclaim")
    for on in (True, False, True):
        pinning(on)
    (line,) = [line for line in host.agent.lines() if "--workers" in line]
    assert "level=warning" in line and "leaves out runtime" in line


def test_a_feature_that_goes_off_leaves_not_even_a_draft(host):
    host.apply(config(clusterStrategy={"reclaim": {"enableReclaim": True}}))
    host.start()
    eventually(lambda: "reclaim" in host.agent.workers().values())
    draft = host.state_dir / ".reclaim.0.json"
    draft.write_text("{")
    host.apply(config())
    eventually(draft.exists, False)


def test_a_second_agent_is_locked_out(pooled):
    rival = pooled.bench.spawn([*pooled.agent.argv, "--metrics-addr", "0"],
                               pooled.home / "rival.log")
    eventually(lambda: "lock" in rival.log.read_text())
    assert "hardware" not in rival.workers().values()
    rival.kill()
    assert pooled.machine.limits(2) == SHARED


@pytest.mark.root
def test_only_the_hardware_worker_is_privileged(pooled):
    for pid, name in pooled.agent.workers().items():
        for thread in threads_of(pid):
            assert (thread["NoNewPrivs"], thread["Seccomp"]) == ("1", "2"), name
            if name != "hardware":
                assert int(thread["CapPrm"], 16) == 0, name
                assert "0" not in (thread["Uid"] + " " + thread["Gid"]).split(), name


@pytest.mark.root
def test_a_worker_can_write_no_table_section_but_its_own(pooled):
    """Without `mw`, the kernel refuses even an mprotect() that asks for writing."""
    mapping = re.compile(r"/table/([\w-]+)\.\S+\n(?:.*\n)*?VmFlags:(.*)")
    for pid, name in pooled.agent.workers().items():
        sections = mapping.findall(Path(f"/proc/{pid}/smaps").read_text())
        writable = {owner for owner, flags in sections if "mw" in flags.split()}
        opened = {fd.resolve().name.split(".")[0] for fd in Path(f"/proc/{pid}/fd").iterdir()
                  if fd.resolve().parent == pooled.run_dir / "table"
                  and fd.lstat().st_mode & stat.S_IWUSR}
        assert len({owner for owner, _ in sections}) > 1
        assert writable | opened == {name}


def test_an_ordinary_user_can_run_it(host):
    uid, options = os.geteuid(), {}
    if uid == 0:
        uid = NOBODY
        options = {"uid": uid, "program": [shutil.copy(BINARY, host.home)]}
        for path in (host.home, *host.home.rglob("*")):
            os.chown(path, uid, uid, follow_symlinks=False)
    before = host.machine.snapshot()
    host.apply(*shared_pool())
    host.start(**options)
    assert host.machine.mhz(2, 15) == {SHARED}
    assert {(thread["Uid"].split()[0], thread["Seccomp"]) for pid in host.agent.workers()
            for thread in threads_of(pid)} == {(str(uid), "2")}
    assert host.agent.stop() == 0
    assert host.machine.changes(before) == {}
