"""The guest's sysfs, as its administrator sees it, and the knobs of the stand-in hardware."""
import collections
import contextlib
import dataclasses
import pathlib

from .waiting import eventually

CPU_ROOT = "/sys/devices/system/cpu"
ZONE = "/sys/class/powercap/intel-rapl:0"
HWMON = "/sys/class/hwmon"
ISOLATED_CPU = 6

# As in module/standin.h
LOWEST_KHZ = 800_000
NOMINAL_KHZ = 3_000_000
BOOST_KHZ = 3_600_000

FULL_RANGE = (LOWEST_KHZ, BOOST_KHZ)
RELEASED = (0, 2**31 - 1)  # the min and max requests at boot

PARAMETERS = "/sys/module/standin/parameters"

SETTINGS = [
    "cpufreq/policy*/scaling_m??_freq",
    "cpufreq/policy*/requested_m??_freq",
    "cpufreq/policy*/scaling_governor",
    "cpufreq/policy*/energy_performance_preference",
    "cpufreq/policy*/boost",
    "cpufreq/boost",
    "intel_pstate/no_turbo",
    "cpu?/cpuidle/state*/disable",
    "cpu?/power/pm_qos_resume_latency_us",
    "cpu?/power/energy_perf_bias",
    "intel_uncore_frequency/*/m??_freq_khz",
    f"{HWMON}/*/power1_cap",
    f"{PARAMETERS}/short_term_enabled",
    f"{ZONE}/constraint_?_*_u[sw]",
    f"{ZONE}/enabled",
]


@dataclasses.dataclass(frozen=True)
class Write:
    process: str
    errno: int
    path: pathlib.PurePosixPath
    value: str


class Machine:
    """Paths are relative to CPU_ROOT unless they are absolute."""

    def __init__(self, guest, flavour, extras):
        self.guest = guest
        self.flavour = flavour
        guest.run(f"insmod /modules/standin.ko flavour={flavour} extras={','.join(extras)}")
        self.forget_writes()

    def remove(self):
        self._run("for file in cpu[1-9]/online; do echo 1 >$file; done; rmmod standin")

    def _run(self, script):
        return self.guest.run(f"cd {CPU_ROOT}; {script}")

    def read(self, path):
        return self._run(f"cat {path}")

    def write(self, path, value):
        self._run(f"echo {value} >{path}")

    def settings(self):
        """Every value that a power manager could change, by path."""
        lines = self._run(f"grep -Hs . {' '.join(SETTINGS)} || true").splitlines()
        settings = dict(line.rsplit(":", 1) for line in lines)
        assert settings
        return settings

    def _pair(self, cpu, prefix):
        values = self.read(f"cpu{cpu}/cpufreq/{prefix}_min_freq cpu{cpu}/cpufreq/{prefix}_max_freq")
        return tuple(int(khz) for khz in values.split())

    def limits(self, cpu):
        """The min and max in force."""
        return self._pair(cpu, "scaling")

    def all_limits(self):
        """The different limits in force among the CPUs, which must all be online."""
        values = [int(khz) for khz in self.read("cpu?/cpufreq/scaling_m??_freq").split()]
        return set(zip(values[1::2], values[::2]))

    def requests(self, cpu):
        """The min and max last written."""
        return self._pair(cpu, "requested")

    def set_limits(self, cpu, low_khz, high_khz):
        self.write(f"cpu{cpu}/cpufreq/scaling_min_freq", low_khz)
        self.write(f"cpu{cpu}/cpufreq/scaling_max_freq", high_khz)
        eventually(lambda: self.limits(cpu), (low_khz, high_khz))

    def governor(self, cpu):
        return self.read(f"cpu{cpu}/cpufreq/scaling_governor")

    def epp(self, cpu):
        return self.read(f"cpu{cpu}/cpufreq/energy_performance_preference")

    def bias(self, cpu):
        return self.read(f"cpu{cpu}/power/energy_perf_bias")

    def turbo(self):
        if self.flavour == "intel":
            return self.read("intel_pstate/no_turbo") == "0"
        return self.read("cpufreq/boost") == "1"

    def switch_turbo_off(self):
        if self.flavour == "intel":
            self.write("intel_pstate/no_turbo", 1)
        else:
            self.write("cpufreq/boost", 0)
        eventually(self.all_limits, {(LOWEST_KHZ, NOMINAL_KHZ)})

    def _by_idle_state(self, cpu, file):
        words = self.read(f"cpu{cpu}/cpuidle/state*/name cpu{cpu}/cpuidle/state*/{file}").split()
        half = len(words) // 2
        return dict(zip(words[:half], map(int, words[half:])))

    def disabled_states(self, cpu):
        return {name for name, disabled in self._by_idle_state(cpu, "disable").items() if disabled}

    def idle_entries(self, cpu, naps=20):
        """How often the CPU enters each idle state while a process on it takes some naps."""
        before = self._by_idle_state(cpu, "usage")
        self.guest.run(f"taskset -c {cpu} sh -c 'for nap in $(seq {naps}); do usleep 20000; done'")
        after = self._by_idle_state(cpu, "usage")
        return {name: after[name] - before[name] for name in after}

    @contextlib.contextmanager
    def holding_dma_latency(self, us):
        pid = self.guest.run(f"exec 3>/dev/cpu_dma_latency; printf 0x%08x {us} >&3; "
                             "sleep 1d >/dev/null 2>&1 & echo $!")
        try:
            yield
        finally:
            self.guest.run(f"kill {pid}")

    def set_online(self, cpu, online):
        self.write(f"cpu{cpu}/online", int(online))

    def set_thermal_cap(self, khz):
        self.write(f"{PARAMETERS}/thermal_cap_khz", khz or 0)

    def delay_limits(self, ms):
        self.write(f"{PARAMETERS}/late_ms", ms)

    def lock_power_limit(self):
        self.write(f"{PARAMETERS}/locked", 1)

    def refuse_boost(self):
        self.write(f"{PARAMETERS}/boost_refused", 1)

    def interrupts(self):
        """By CPU and kind, the accesses that would have interrupted, including the tests' own."""
        counts = collections.defaultdict(collections.Counter)
        for line in self.read(f"{PARAMETERS}/interrupts").splitlines():
            cpu, access, count = line.split()
            counts[int(cpu)][access] = int(count)
        return counts

    def forget_interrupts(self):
        self.write(f"{PARAMETERS}/interrupts", "forget")

    def writes(self, folder="*"):
        """In order, the writes to the files of a folder by everything but the tests' own shell."""
        rows = (line.split("\t") for line in self.read("/proc/sysfs_writes").splitlines())
        writes = (Write(process, int(errno), pathlib.PurePosixPath(path), value)
                  for process, errno, path, value in rows)
        return [write for write in writes
                if write.process != "sh" and write.path.parent.match(folder)]

    def refused_writes(self):
        return [write for write in self.writes() if write.errno]

    def forget_writes(self):
        self.write("/proc/sysfs_writes", "forget")
