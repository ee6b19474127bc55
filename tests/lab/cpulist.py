"""The kernel's CPU list format, such as 0-3,8."""

from collections.abc import Iterable
from itertools import groupby


def parse(text: str) -> list[int]:
    spans = (part.split("-") for part in text.strip().split(",") if part)
    return [cpu for span in spans for cpu in range(int(span[0]), int(span[-1]) + 1)]


def render(cpus: Iterable[int]) -> str:
    runs = ([cpu for _, cpu in run]
            for _, run in groupby(enumerate(sorted(cpus)), lambda pair: pair[1] - pair[0]))
    return ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
