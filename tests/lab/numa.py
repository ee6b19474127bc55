"""Adds cores, packages and NUMA zones to a simulated machine, as hwloc reads them."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from lab.machine import Machine

GIB = 1 << 30


def _mask(cpus: Iterable[int]) -> str:
    bits = sum(1 << cpu for cpu in cpus)
    words = range(max(bits.bit_length() - 1, 0) // 32, -1, -1)
    return ",".join(f"{bits >> 32 * word & 0xffffffff:08x}" for word in words)


def _put(directory: Path, files: Mapping[str, object]) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for name, value in files.items():
        (directory / name).write_text(f"{value}\n")


def add_cores(machine: Machine, sibling_offset: int | None = None) -> None:
    """CPU n and CPU n + `sibling_offset` become the threads of one core."""
    package_of = {cpu: machine.read(f"cpu{cpu}/topology/physical_package_id")
                  for cpu in machine.cpus}
    core_of = {cpu: cpu % sibling_offset if sibling_offset else cpu for cpu in package_of}
    for cpu in package_of:
        threads, package = ([other for other in units if units[other] == units[cpu]]
                            for units in (core_of, package_of))
        _put(machine.base / f"cpu{cpu}/topology",
             {"core_cpus": _mask(threads), "package_cpus": _mask(package)})


def add_zones(machine: Machine, zones: Mapping[int, Iterable[int]]) -> None:
    """Each has 16 GiB, of which 1 GiB is in pages of 2 MiB. Zones are 21 apart."""
    for zone, cpus in zones.items():
        directory = machine.base.parent / f"node/node{zone}"
        _put(directory, {"cpumap": _mask(cpus),
                         "meminfo": f"Node {zone} MemTotal:       {16 * GIB // 1024} kB",
                         "distance": " ".join("10" if other == zone else "21" for other in zones)})
        _put(directory / "hugepages/hugepages-2048kB", {"nr_hugepages": 512})


def two_sockets(machine: Machine) -> None:
    """For xeon-small: even CPUs in zone 0 and odd ones in zone 1; n and n + 8 share a core."""
    add_cores(machine, 8)
    add_zones(machine, {0: range(0, 16, 2), 1: range(1, 16, 2)})
