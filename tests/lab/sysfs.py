"""Writes a model's sysfs as plain files, for `wattle --host-root`. Needs only the standard library.

    PYTHONPATH=tests python3 -m lab.sysfs xeon /tmp/xeon
"""

import argparse
import os
import uuid
from collections.abc import Mapping
from pathlib import Path

from lab import cpulist
from lab.models import MODELS, Cores, Model

CPU_DIRECTORY = "sys/devices/system/cpu"
BOOT_ID = "proc/sys/kernel/random/boot_id"
PREFERENCES = "default performance balance_performance balance_power power "
TPMI_DOMAINS = 3  # a package
UNCORE_MSR = 0x620
UNCORE_MSR_OTHER_BITS = 0xA5A5_0000_0000_8080  # outside both ratios, and so to be kept
WRITABLE = {"scaling_min_freq", "scaling_max_freq", "scaling_governor", "scaling_setspeed",
            "energy_performance_preference", "boost", "no_turbo", "disable", "min_freq_khz",
            "max_freq_khz", "scaling_cur_freq", "stat", "meminfo"}


def _put(directory: Path, files: Mapping[str, object]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, value in files.items():
        path = directory / name
        path.unlink(missing_ok=True)
        fd = os.open(path, os.O_WRONLY | os.O_CREAT, 0o644 if name in WRITABLE else 0o444)
        os.write(fd, f"{value}\n".encode())
        os.close(fd)


def present(model: Model) -> list[int]:
    return [cpu for cores in model.cores for cpu in cpulist.parse(cores.cpus)]


def _package(model: Model, cpu: int) -> int:
    return model.packages[cpu % len(model.packages)]


def _policies(model: Model) -> list[tuple[Cores, list[int]]]:
    found = []
    for cores in model.cores if model.driver else ():
        cpus = cpulist.parse(cores.cpus)
        found += [(cores, cpus)] if cores.one_policy else [(cores, [cpu]) for cpu in cpus]
    return found


def _write_cpufreq(base: Path, model: Model) -> None:
    for cores, cpus in _policies(model):
        low, high = min(cores.mhz) * 1000, max(cores.mhz) * 1000
        files = {"related_cpus": " ".join(map(str, cpus)), "scaling_driver": model.driver,
                 "cpuinfo_min_freq": low, "cpuinfo_max_freq": high, "scaling_cur_freq": low,
                 "scaling_min_freq": low, "scaling_max_freq": high,
                 "scaling_available_governors": model.governors,
                 "scaling_governor": model.governor, "scaling_setspeed": "<unsupported>"}
        if len(cores.mhz) > 2:
            files["scaling_available_frequencies"] = "".join(f"{mhz}000 " for mhz in cores.mhz)
        if model.epp:
            files["energy_performance_preference"] = model.epp
            files["energy_performance_available_preferences"] = PREFERENCES
        if "policy_boost" in model.turbo:
            files["boost"] = 1
        _put(base / f"cpufreq/policy{cpus[0]}", files)
        for cpu in cpus:
            (base / f"cpu{cpu}/cpufreq").symlink_to(f"../cpufreq/policy{cpus[0]}")
    if "boost" in model.turbo:
        _put(base / "cpufreq", {"boost": 1})
    if "no_turbo" in model.turbo:
        mode = "active" if model.driver == "intel_pstate" else "passive"
        _put(base / "intel_pstate", {"no_turbo": 0, "status": mode})


def _write_idle_states(base: Path, model: Model) -> None:
    for cores in model.cores:
        for cpu in cpulist.parse(cores.cpus):
            for index, (name, latency) in enumerate(cores.idle):
                _put(base / f"cpu{cpu}/cpuidle/state{index}",
                     {"name": name, "latency": latency, "disable": 0})


def _write_uncore_driver(base: Path, model: Model) -> None:
    low, high = (mhz * 1000 for mhz in model.uncore_mhz)
    limits = {"min_freq_khz": low, "max_freq_khz": high,
              "initial_min_freq_khz": low, "initial_max_freq_khz": high}
    for position, package in enumerate(model.packages):
        _put(base / f"intel_uncore_frequency/package_{package:02}_die_00", limits)
        for domain in range(TPMI_DOMAINS if model.uncore == "tpmi" else 0):
            _put(base / f"intel_uncore_frequency/uncore{position * TPMI_DOMAINS + domain:02}",
                 {**limits, "package_id": package, "domain_id": domain, "fabric_cluster_id": 0})


def _write_msrs(root: Path, model: Model) -> None:
    """The CPUs of a package share the register, as hard links to one file."""
    low, high = (mhz // 100 for mhz in model.uncore_mhz)
    value = UNCORE_MSR_OTHER_BITS | low << 8 | high
    registers: dict[int, Path] = {}
    for cpu in present(model):
        path = root / f"dev/cpu/{cpu}/msr"
        path.parent.mkdir(parents=True)
        first = registers.setdefault(_package(model, cpu), path)
        if first == path:
            path.write_bytes(bytes(UNCORE_MSR) + value.to_bytes(8, "little"))
        else:
            os.link(first, path)


def set_online(root: Path, model: Model, online: set[int]) -> None:
    """Rewrites the files that hotplug changes."""
    base = root / CPU_DIRECTORY
    for cpu in present(model):
        _put(base / f"cpu{cpu}", {"online": int(cpu in online)})
        topology = base / f"cpu{cpu}/topology"
        if cpu in online:
            _put(topology, {"physical_package_id": _package(model, cpu), "die_id": 0,
                            "core_id": cpu // len(model.packages), "thread_siblings_list": cpu})
        elif topology.exists():
            for file in topology.iterdir():
                file.unlink()
            topology.rmdir()
    for _, cpus in _policies(model):
        _put(base / f"cpufreq/policy{cpus[0]}",
             {"affected_cpus": " ".join(str(cpu) for cpu in cpus if cpu in online)})
    _put(base, {"offline": cpulist.render(set(present(model)) - online),
                "online.new": cpulist.render(online)})
    (base / "online.new").replace(base / "online")


def generate(root: Path, model: Model) -> None:
    base, cpus = root / CPU_DIRECTORY, present(model)
    online = set(cpus) - set(cpulist.parse(model.offline))
    _put(base, {"present": cpulist.render(cpus), "possible": f"0-{max(cpus)}"})
    set_online(root, model, online)
    _write_cpufreq(base, model)
    _write_idle_states(base, model)
    if model.uncore == "msr":
        _write_msrs(root, model)
    elif model.uncore:
        _write_uncore_driver(base, model)
    vendor = f"vendor_id\t: {model.vendor}\n" if model.vendor else ""
    _put(root / "proc", {"cpuinfo": "\n".join(f"processor\t: {cpu}\n{vendor}"
                                              for cpu in sorted(online))})
    _put(root / "proc", {"stat": "cpu  0 0 0 0 0 0 0", "meminfo": "MemTotal: 67108864 kB"})
    for directory in ("sys/devices/virtual", "sys/fs/cgroup"):  # the chart mounts them
        (root / directory).mkdir(parents=True, exist_ok=True)
    _put((root / BOOT_ID).parent, {"boot_id": uuid.uuid4()})


def main() -> None:
    parser = argparse.ArgumentParser(description="Write a simulated machine for --host-root.")
    parser.add_argument("model", choices=MODELS)
    parser.add_argument("directory", type=Path, help="must not exist yet")
    arguments = parser.parse_args()
    if arguments.directory.exists():
        parser.error(f"{arguments.directory} exists")
    generate(arguments.directory, MODELS[arguments.model])


if __name__ == "__main__":
    main()
