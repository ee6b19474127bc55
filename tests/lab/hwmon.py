"""hwmon devices as plain files, for a simulated machine."""

import os
from pathlib import Path


class Device:
    """`in_parent` puts its files where drivers that use hwmon's oldest interface have them."""

    def __init__(self, root: Path, number: int, parent: str, in_parent: bool = False,
                 **files: object) -> None:
        own = root / "sys/devices" / parent / f"hwmon/hwmon{number}"
        own.mkdir(parents=True)
        (own / "device").symlink_to("../..")
        self.path = own.parent.parent if in_parent else own
        for file, value in files.items():
            self.write(file, value)
        self.link = root / f"sys/class/hwmon/hwmon{number}"
        self.link.parent.mkdir(parents=True, exist_ok=True)
        self.link.symlink_to(os.path.relpath(own, self.link.parent))

    def write(self, file: str, value: object) -> None:
        (self.path / file).write_text(f"{value}\n")

    def cap_watts(self) -> float:
        return int((self.path / "power1_cap").read_text() or 0) / 10**6


def add_hsmp_socket(root: Path, number: int, socket: int, cap_watts: int = 200) -> Device:
    return Device(root, number, f"platform/AMDI0097:0{socket}", name="amd_hsmp_hwmon",
                  power1_input=(80 + 10 * socket) * 10**6, power1_cap=cap_watts * 10**6,
                  power1_cap_max=240 * 10**6)


def add_acpi_meter(root: Path, number: int, label: str, watts: int,
                   in_parent: bool = False) -> Device:
    return Device(root, number, f"LNXSYSTM:00/LNXSYBUS:00/ACPI000D:{number:02}", in_parent,
                  name="power_meter", power1_oem_info=label, power1_average=watts * 10**6)
