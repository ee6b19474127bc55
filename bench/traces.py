"""Traces of load: CSV files with a heading, seconds in the first column, and load in the second."""

import csv
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Trace:
    name: str
    step_s: float
    loads: list[float]  # as shares of the peak

    @classmethod
    def read(cls, path: str) -> "Trace":
        with open(path, newline="") as file:
            rows = [(float(row[0]), float(row[1])) for row in list(csv.reader(file))[1:]]
        peak = max(load for _, load in rows)
        return cls(Path(path).stem, rows[1][0] - rows[0][0], [load / peak for _, load in rows])

    def at(self, row: float) -> float:
        """The load changes evenly from one row to the next, and the trace repeats."""
        before, after = (self.loads[(int(row) + ahead) % len(self.loads)] for ahead in (0, 1))
        return before + (after - before) * (row % 1)
