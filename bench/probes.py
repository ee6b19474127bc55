"""What a daemon uses, from /proc, and when it writes, from inotify."""

import contextlib
import ctypes
import os
import select
import socket
import struct
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

from lab.machine import Limits, Machine
from lab.process import Process
from lab.wait import PATIENCE_SECONDS

ByWorker = Counter[str]

IN_MODIFY = 2
INOTIFY_EVENT = struct.Struct("iIII")  # no name follows, since the watches are on files
libc = ctypes.CDLL(None, use_errno=True)


def now_ms() -> float:
    return time.perf_counter() * 1000


def processes(daemon: Process) -> dict[int, str]:
    assert daemon.running, f"the daemon behind {daemon.log.name} has exited"
    return {daemon.child.pid: "(main)", **daemon.workers()}


def _rollup_mib(daemon: Process, field: str) -> ByWorker:
    found = ByWorker()
    for pid, name in processes(daemon).items():
        for line in Path(f"/proc/{pid}/smaps_rollup").read_text().splitlines():
            if line.startswith(f"{field}:"):
                found[name] += int(line.split()[1]) / 1024
    return found


def memory_mib(daemon: Process) -> ByWorker:
    """PSS: each resident page, divided by the number of processes that map it."""
    return _rollup_mib(daemon, "Pss")


@contextlib.contextmanager
def memory_cgroup() -> Iterator[Path]:
    """A new one, of either version. Needs root."""
    own = dict(line.split(":", 2)[1:]
               for line in Path("/proc/self/cgroup").read_text().splitlines())
    parent = f"/sys/fs/cgroup/memory{own['memory']}" if "memory" in own else "/sys/fs/cgroup"
    cgroup = Path(parent, f"wattle-bench-{os.getpid()}")
    cgroup.mkdir()
    try:
        yield cgroup
    finally:
        cgroup.rmdir()


def unreclaimable_mib(daemon: Process, cgroup: Path, run_dir: Path) -> ByWorker:
    """Anonymous pages, the files in the run directory, and what the kernel holds for the cgroup."""
    stat = dict(line.split() for line in (cgroup / "memory.stat").read_text().splitlines())
    kernel_bytes = int(stat.get("kernel") or (cgroup / "memory.kmem.usage_in_bytes").read_text())
    run_bytes = sum(file.stat().st_blocks * 512 for file in run_dir.rglob("*"))
    return _rollup_mib(daemon, "Pss_Anon") + ByWorker(
        {"(kernel)": kernel_bytes / 2**20, "(run directory)": run_bytes / 2**20})


def descriptors(daemon: Process) -> ByWorker:
    found = ByWorker()
    for pid, name in processes(daemon).items():
        found[name] += len(os.listdir(f"/proc/{pid}/fd"))
    return found


class CpuMeter:
    """Time on a CPU, from the schedstat of every thread of every process of a daemon."""

    def __init__(self, daemon: Process) -> None:
        self._daemon, self._last_ns = daemon, {}
        self.total_ms = ByWorker()
        self.since_start_ms = self.lap()
        self.total_ms.clear()

    def lap(self) -> ByWorker:
        """Milliseconds since the last lap. Fails if a thread has taken its count with it."""
        spent, seen_ns = ByWorker(), {}
        for pid, name in processes(self._daemon).items():
            for file in Path(f"/proc/{pid}/task").glob("*/schedstat"):
                with contextlib.suppress(FileNotFoundError, ProcessLookupError):
                    seen_ns[file] = int(file.read_text().split()[0])
                    spent[name] += (seen_ns[file] - self._last_ns.get(file, 0)) / 1e6
        assert self._last_ns.keys() <= seen_ns.keys(), "a thread ended while it was being timed"
        self._last_ns = seen_ns
        self.total_ms.update(spent)
        return spent


class Tuning:
    """Notices the moment at which the last of some CPUs gets its limits.

    A file counts once it holds the wanted value, so neither its truncation nor a passing value
    stops the clock, and writing it again afterwards costs nothing.
    """

    def __init__(self, machine: Machine, cpus: Iterable[int], limits_mhz: Limits) -> None:
        self._files = contextlib.ExitStack()
        self._events = libc.inotify_init1(os.O_CLOEXEC)
        assert self._events >= 0, f"inotify: {os.strerror(ctypes.get_errno())}"
        self._files.callback(os.close, self._events)
        self._pending: dict[int, tuple[int, bytes]] = {}  # descriptor and value, by watch
        for cpu in cpus:
            for end, current, wanted in zip(("min", "max"), machine.limits(cpu), limits_mhz):
                if current != wanted:
                    self._watch(machine.base / f"cpu{cpu}/cpufreq/scaling_{end}_freq", wanted)
        assert self._pending, "the CPUs have those limits already"

    def _watch(self, path: Path, mhz: int) -> None:
        watch = libc.inotify_add_watch(self._events, bytes(path), IN_MODIFY)
        assert watch >= 0, f"inotify on {path}: {os.strerror(ctypes.get_errno())}"
        fd = os.open(path, os.O_RDONLY)
        self._files.callback(os.close, fd)
        self._pending[watch] = fd, b"%d" % (mhz * 1000)

    def _take_events(self) -> None:
        for watch, *_ in INOTIFY_EVENT.iter_unpack(os.read(self._events, 1 << 16)):
            if watch in self._pending:
                fd, wanted = self._pending[watch]
                if os.pread(fd, 32, 0).partition(b"\n")[0] == wanted:
                    del self._pending[watch]

    def wait(self, rival: socket.socket | None = None) -> tuple[float, float]:
        """When the last limit was there, and when `rival` first had data, as now_ms()."""
        tuned_ms = rival_ms = 0.0
        awaited = [self._events, *([rival] if rival else [])]
        deadline = time.monotonic() + PATIENCE_SECONDS
        with self._files:
            while awaited:
                ready = select.select(awaited, [], [], max(deadline - time.monotonic(), 0))[0]
                woken_ms = now_ms()
                if not ready:
                    raise TimeoutError(
                        f"{len(self._pending)} limits are unset after {PATIENCE_SECONDS} s")
                if rival in ready:
                    rival_ms = woken_ms
                    awaited.remove(rival)
                if self._events in ready:
                    self._take_events()
                    if not self._pending:
                        tuned_ms = woken_ms
                        awaited.remove(self._events)
        return tuned_ms, rival_ms
