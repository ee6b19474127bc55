"""Reads and changes a simulated machine."""

import os
import shutil
import time
from pathlib import Path

from lab import cpulist, sysfs
from lab.models import MODELS

Limits = tuple[int, int]
RESUME_LATENCY = "cpu{}/power/pm_qos_resume_latency_us"


class Machine:
    """Relative paths start at /sys/devices/system/cpu.

    Plain files do not clamp a frequency limit to the hardware's range, so reading does.
    """

    def __init__(self, root: Path, model: str) -> None:
        self.root, self.model = root, MODELS[model]
        self.base = root / sysfs.CPU_DIRECTORY
        sysfs.generate(root, self.model)

    @property
    def cpus(self) -> list[int]:
        """Those that are online."""
        return cpulist.parse(self.read("online"))

    def read(self, path: str | Path) -> str:
        for _ in range(200):  # a writer may be between truncating and writing
            if text := (self.base / path).read_text():
                return text.split("\n")[0].strip()
            time.sleep(0.005)
        return ""

    def write(self, path: str, value: object) -> None:
        (self.base / path).write_text(f"{value}\n")

    def write_policies(self, **files: object) -> None:
        """Writes, or creates, these files in every cpufreq policy."""
        for policy in self.base.glob("cpufreq/policy*"):
            for name, value in files.items():
                (policy / name).unlink(missing_ok=True)
                (policy / name).write_text(f"{value}\n")

    def write_cpus(self, path: str, value: object) -> None:
        """Writes, or creates, this file of every CPU."""
        for cpu in self.cpus:
            (self.base / f"cpu{cpu}" / path).parent.mkdir(exist_ok=True)
            self.write(f"cpu{cpu}/{path}", value)

    def _limit_khz(self, policy: str | Path, name: str) -> int:
        low, high, limit = (int(self.read(f"{policy}/{file}") or -1)
                            for file in ("cpuinfo_min_freq", "cpuinfo_max_freq", name))
        return min(max(limit, low), high)

    def limits(self, cpu: int) -> Limits:
        """In MHz."""
        low, high = (self._limit_khz(f"cpu{cpu}/cpufreq", f"scaling_{end}_freq") // 1000
                     for end in ("min", "max"))
        return low, high

    def mhz(self, *cpus: int) -> set[Limits]:
        """The distinct limits among these CPUs."""
        return set(map(self.limits, cpus))

    def each(self, *cpus: int) -> list[Limits]:
        """The limits of each of these CPUs."""
        return list(map(self.limits, cpus))

    def governor(self, cpu: int) -> str:
        return self.read(f"cpu{cpu}/cpufreq/scaling_governor")

    def epp(self, cpu: int) -> str:
        return self.read(f"cpu{cpu}/cpufreq/energy_performance_preference")

    def disabled(self, cpu: int) -> set[str]:
        """The names of the CPU's disabled idle states."""
        states = (self.base / f"cpu{cpu}/cpuidle").glob("state*")
        return {self.read(state / "name") for state in states
                if self.read(state / "disable") == "1"}

    def add_resume_latency(self) -> None:
        """Gives each CPU the file. No model has it, so that plans do not depend on capabilities."""
        self.write_cpus("power/pm_qos_resume_latency_us", 0)

    def resume_latency(self, *cpus: int) -> list[str]:
        return [self.read(RESUME_LATENCY.format(cpu)) for cpu in cpus]

    def uncore(self, domain: int | str) -> Limits:
        """In MHz, of a package's first die or of a directory given by name."""
        name = domain if isinstance(domain, str) else f"package_{domain:02}_die_00"
        low, high = (int(self.read(f"intel_uncore_frequency/{name}/{end}_freq_khz")) // 1000
                     for end in ("min", "max"))
        return low, high

    def uncore_msr(self, cpu: int) -> int:
        registers = (self.root / f"dev/cpu/{cpu}/msr").read_bytes()
        return int.from_bytes(registers[sysfs.UNCORE_MSR:], "little")

    def _files(self) -> list[Path]:
        return [Path(directory, name) for top in ("sys", "dev")
                for directory, _, names in os.walk(self.root / top) for name in names]

    def snapshot(self) -> dict[str, object]:
        """The effective value of every file, whether or not it is a control."""
        def value(path: Path) -> object:
            if path.name in ("scaling_min_freq", "scaling_max_freq"):
                return self._limit_khz(path.parent, path.name)
            return path.read_bytes()
        return {str(path).removeprefix(f"{self.base}/"): value(path) for path in self._files()}

    def changes(self, before: dict[str, object]) -> dict[str, tuple[object, object]]:
        """(then, now) for each file that differs from a snapshot."""
        now = self.snapshot()
        return {path: (before.get(path), now.get(path)) for path in sorted(before | now)
                if before.get(path) != now.get(path)}

    def last_write_ns(self) -> int:
        return max(path.stat().st_mtime_ns for path in self._files())

    def hotplug(self, cpu: int, online: bool) -> None:
        cpus = set(self.cpus)
        sysfs.set_online(self.root, self.model, cpus | {cpu} if online else cpus - {cpu})

    def reboot(self) -> None:
        """Every control gets its default, and the machine a new boot id."""
        for top in ("sys", "dev", "proc"):
            if (self.root / top).exists():
                shutil.rmtree(self.root / top)
        sysfs.generate(self.root, self.model)
