"""Figures, and tables of them."""

import statistics
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field


@dataclass
class Figure:
    value: float
    samples: Sequence[float] = ()
    by_worker: Mapping[str, float] = field(default_factory=dict)

    @classmethod
    def median(cls, samples: Sequence[float]) -> "Figure":
        return cls(statistics.median(samples), samples)

    @classmethod
    def total(cls, by_worker: Mapping[str, float], scale: float = 1,
              samples: Sequence[float] = ()) -> "Figure":
        return cls(sum(by_worker.values()) * scale, samples,
                   {name: part * scale for name, part in by_worker.items()})

    def __str__(self) -> str:
        if len(self.samples) < 2:
            return number(self.value)
        low, _, high = statistics.quantiles(self.samples, method="inclusive")
        return f"{number(self.value)} [{number(low)}, {number(high)}]"


Figures = dict[str, Figure]  # by title, which ends in the unit


def number(value: float) -> str:
    if isinstance(value, int) or abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.{1 if abs(value) >= 10 else 2}f}"


def print_table(rows: Sequence[Sequence[str]]) -> None:
    widths = [max(map(len, column)) for column in zip(*rows)]
    print()
    for first, *rest in rows:
        print("  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip())


def print_figures(columns: Mapping[str, Figures], verbose: bool,
                  notes: Mapping[str, Sequence[str]] | None = None) -> None:
    """A column for each run. `notes` are further cells by title, with their headings under ""."""
    notes, runs = notes or {"": ()}, list(columns.values())
    blank = [""] * len(notes[""])
    rows = [["", *columns, *notes[""]]]
    for title in runs[0]:
        rows.append([title, *(str(run[title]) for run in runs), *notes.get(title, blank)])
        parts = [run[title].by_worker for run in runs]
        if verbose and len(parts[0]) > 1:
            for worker in sorted(parts[0], key=parts[0].get, reverse=True):
                rows.append([f"      {worker}", *(
                    number(part[worker]) if len(part) > 1 and worker in part else ""
                    for part in parts), *blank])
    print_table(rows)
    if any(len(figure.samples) > 1 for figure in runs[0].values()):
        print("\nIn brackets are the first and third quartiles.")


def verdict(met: bool) -> str:
    return "met" if met else "MISSED"


def judge_by_most(found: Figures, targets: Mapping[str, float], verbose: bool) -> bool:
    """Prints one run beside the most that some of its figures may be."""
    met = {title: found[title].value <= most for title, most in targets.items()}
    print_figures({"Wattle": found}, verbose, {
        "": ("target", ""), **{title: (str(targets[title]), verdict(met[title])) for title in met}})
    return all(met.values())
