"""The kernel's accounts of CPU time and memory, as plain files below a simulated machine's root."""

import contextlib
import shutil
import threading
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path

from lab import cpulist

TICKS_PER_SECOND = 100


class Cgroups:
    """Pods with a container and a sandbox each, /proc/stat and /proc/meminfo."""

    def __init__(self, root: Path, cpus: Iterable[int], version: int = 2, driver: str = "systemd",
                 memory_bytes: int = 64 << 30) -> None:
        self.root, self.cpus, self.version, self.driver = root, sorted(cpus), version, driver
        self.in_place = False  # keeps the files that a reader has open, at the risk of a torn read
        self.paths: dict[str, str] = {}
        self.used_ns: dict[str, Counter[int]] = {}
        self.busy_ns: Counter[int] = Counter()
        for controller in ("cpuacct", "cpuset", "memory"):
            self._directory(controller, "").mkdir(parents=True, exist_ok=True)
        self._put(root / "proc/meminfo",
                  f"MemTotal:       {memory_bytes // 1024} kB\nMemFree: 0 kB")
        self._write_stat()

    def _put(self, path: Path, text: object) -> None:
        """A reader sees the old content or the new, as it does in the kernel's files."""
        path.parent.mkdir(parents=True, exist_ok=True)
        # In proc, a Landlock rule holds on to the inode.
        if (self.in_place or path.parent.name == "proc") and path.exists():
            with path.open("r+") as file:
                file.write(f"{text}\n".ljust(path.stat().st_size))
        else:
            draft = path.with_name(f".{path.name}")
            draft.write_text(f"{text}\n")
            draft.replace(path)

    def _directory(self, controller: str, path: str) -> Path:
        return self.root / "sys/fs/cgroup" / (controller if self.version == 1 else "") / path

    def _pod_path(self, uid: str, qos: str) -> str:
        levels = ["kubepods", *([] if qos == "Guaranteed" else [qos.lower()]), f"pod{uid}"]
        if self.driver == "cgroupfs":
            return "/".join(levels)
        levels[-1] = levels[-1].replace("-", "_")
        return "/".join("-".join(levels[:depth + 1]) + ".slice" for depth in range(len(levels)))

    def _write_time(self, path: str, used_ns: Mapping[int, int]) -> None:
        directory, total = self._directory("cpuacct", path), sum(used_ns.values())
        if self.version == 2:
            self._put(directory / "cpu.stat",
                      f"usage_usec {total // 1000}\nuser_usec 0\nsystem_usec 0")
            return
        self._put(directory / "cpuacct.usage_percpu",
                  "".join(f"{used_ns.get(cpu, 0)} " for cpu in range(self.cpus[-1] + 1)))
        self._put(directory / "cpuacct.usage", total)

    def _write_cpus(self, path: str, cpus: Iterable[int]) -> None:
        name = "cpuset.effective_cpus" if self.version == 1 else "cpuset.cpus.effective"
        self._put(self._directory("cpuset", path) / name, cpulist.render(cpus))

    def _write_stat(self) -> None:
        ticks = {cpu: self.busy_ns[cpu] * TICKS_PER_SECOND // 10**9 for cpu in self.cpus}
        lines = [f"cpu  {sum(ticks.values())} 0 0 0 0 0 0 0 0 0",
                 *(f"cpu{cpu} {busy} 0 0 0 0 0 0 0 0 0" for cpu, busy in ticks.items()), "ctxt 1"]
        self._put(self.root / "proc/stat", "\n".join(lines))

    def add_pod(self, uid: str, qos: str = "Burstable", cpus: Iterable[int] = ()) -> None:
        """`cpus` confines the container; by default it may run anywhere."""
        pod = self.paths[uid] = self._pod_path(uid, qos)
        self.used_ns[uid] = Counter()
        for path in (pod, f"{pod}/sandbox", f"{pod}/main"):
            self._write_time(path, {})
            self._write_cpus(path, self.cpus)
        self._write_cpus(f"{pod}/main", list(cpus) or self.cpus)
        self.set_rss(uid, 0)

    def remove_pod(self, uid: str) -> None:
        path = self.paths.pop(uid)
        for directory in {self._directory(name, path) for name in ("cpuacct", "cpuset", "memory")}:
            shutil.rmtree(directory)

    def set_rss(self, uid: str, rss_bytes: int) -> None:
        text = (f"cache 4096\nrss 0\ntotal_rss {rss_bytes}" if self.version == 1
                else f"anon {rss_bytes}\nfile 4096")
        self._put(self._directory("memory", self.paths[uid]) / "memory.stat", text)

    def run(self, uid: str | None, seconds: Mapping[int, float]) -> None:
        """Charges time on each CPU to a pod, or with None to no pod, and to the machine."""
        spent_ns = {cpu: round(amount * 10**9) for cpu, amount in seconds.items()}
        self.busy_ns.update(spent_ns)
        if uid is not None:
            self.used_ns[uid].update(spent_ns)
            for path in (f"{self.paths[uid]}/main", self.paths[uid]):
                self._write_time(path, self.used_ns[uid])
        self._write_stat()

    @contextlib.contextmanager
    def burning(self, uid: str, cpus: float) -> Iterator[None]:
        """Charges a pod for that many CPUs, as time passes."""
        done = threading.Event()

        def burn() -> None:
            last = time.monotonic()
            while not done.wait(0.005):
                now = time.monotonic()
                self.run(uid, {1: cpus * (now - last)})
                last = now

        thread = threading.Thread(target=burn)
        thread.start()
        try:
            yield
        finally:
            done.set()
            thread.join()
