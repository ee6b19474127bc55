"""RAPL zones as plain files, for a simulated machine."""

import threading
from pathlib import Path

DIRECTORY = "sys/devices/virtual/powercap"
RANGE_UJ = 262_143_328_850
RATED_WATTS = 205


class Zone:
    """A zone whose counter is about to wrap. It has a limit if it is given constraints."""

    def __init__(self, path: Path, name: str, constraints: tuple[str, ...] = (),
                 rated_watts: int = RATED_WATTS) -> None:
        self.path, self.reading_uj = path, RANGE_UJ - 10**6
        path.mkdir(parents=True)
        files = {"name": name, "enabled": int(bool(constraints)), "max_energy_range_uj": RANGE_UJ}
        for index, constraint in enumerate(constraints):
            files |= {f"constraint_{index}_name": constraint,
                      f"constraint_{index}_power_limit_uw": rated_watts * 10**6,
                      f"constraint_{index}_max_power_uw": rated_watts * 10**6}
        for file, value in files.items():
            self.write(file, value)
        self.use(0)

    def write(self, file: str, value: object) -> None:
        draft = self.path / f"draft-{threading.get_ident()}"  # a simulated server writes too
        draft.write_text(f"{value}\n")
        draft.replace(self.path / file)

    def read(self, file: str) -> int | None:
        """None while a writer is between truncating and writing."""
        text = (self.path / file).read_text()
        return int(text) if text else None

    def use(self, joules: float) -> None:
        self.reading_uj = (self.reading_uj + round(joules * 10**6)) % RANGE_UJ
        self.write("energy_uj", self.reading_uj)

    def limit_watts(self, constraint: int = 0) -> float:
        return (self.read(f"constraint_{constraint}_power_limit_uw") or 0) / 10**6

    def add_child(self, number: int, name: str) -> "Zone":
        return Zone(self.path / f"{self.path.name}:{number:x}", name)


def add_zone(root: Path, number: int, name: str,
             constraints: tuple[str, ...] = ("long_term", "short_term"),
             control_type: str = "intel-rapl", rated_watts: int = RATED_WATTS) -> Zone:
    return Zone(root / DIRECTORY / control_type / f"{control_type}:{number:x}", name, constraints,
                rated_watts)


def add_packages(root: Path, *packages: int) -> list[Zone]:
    return [add_zone(root, number, f"package-{package}") for number, package in enumerate(packages)]
