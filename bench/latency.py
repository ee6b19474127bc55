"""Holds a latency target for a service on the simulated server, through a day of each trace.

A trace's peak is 75% of what the service can do. latency_model.c runs the scaler's own law, at the
default period and in simulated time, on counts with the noise of random arrivals. The other
policies know each second's load beforehand.
"""

import argparse
import math
import random
import subprocess
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import fmean

import plot
import rig
from lab import server
from lab.bench import BINARY
from lab.cgroups import TICKS_PER_SECOND
from lab.powered import ALLOWED
from report import print_table, verdict
from traces import Trace

PEAK, TARGETS_MS = 0.75, (5, 25)
CPUS = 4  # of the service
IDLE_WATTS = 2 * server.IDLE_WATTS * CPUS / 16  # their part of it
LEAST_OF_IDEAL = 0.9
SLOW_CHANGE = 0.03  # of the peak, from row to row on average


def lowest_step(is_enough: Callable[[float], bool]) -> float:
    return next(filter(is_enough, server.STEPS_GHZ), server.HIGHEST_GHZ)


# Each gives the GHz for a load and a target in seconds.
POLICIES: dict[str, Callable[[float, float], float]] = {
    "fixed maximum": lambda load, target_s: server.HIGHEST_GHZ,
    "governor": lambda load, target_s: lowest_step(  # as schedutil, with no delay
        lambda ghz: ghz >= 1.25 * load * server.HIGHEST_GHZ),
    "ideal": lambda load, target_s: lowest_step(
        lambda ghz: server.Service.late_share(ghz, load, target_s) <= ALLOWED),
}


@dataclass
class Course:
    """What one policy did, in each second."""

    service: server.Service
    ghz: list[float] = field(default_factory=list)
    watts: list[float] = field(default_factory=list)
    p99_ms: list[float] = field(default_factory=list)

    def run(self, ghz: float, load: float) -> None:
        service = self.service
        service.load = load
        self.ghz.append(ghz)
        self.watts.append(IDLE_WATTS + CPUS * server.core_watts(ghz, service.busy(ghz)))
        self.p99_ms.append(1000 * (service.queued / ghz - math.log(ALLOWED) / max(
            ghz - load * server.HIGHEST_GHZ, 1e-6)) / service.PER_GHZ)
        service.run(ghz, 1)


class Trial:
    def __init__(self, trace: Trace, target_ms: int, seconds: int) -> None:
        self.trace, self.target_ms, self.target_s = trace, target_ms, target_ms / 1000
        self.courses = {name: Course(server.Service(range(CPUS), 0))
                        for name in (*POLICIES, "Wattle")}
        loads = [PEAK * trace.at(second / trace.step_s)
                 for second in range(min(seconds, round(len(trace.loads) * trace.step_s)))]
        for name, policy in POLICIES.items():
            for load in loads:
                self.courses[name].run(policy(load, self.target_s), load)
        self._run_law(self.courses["Wattle"], loads)

    def _run_law(self, course: Course, loads: Sequence[float]) -> None:
        service, chance, khz = course.service, random.Random(1), round(server.HIGHEST_GHZ * 1e6)

        def counted(mean: float) -> int:
            return max(round(chance.gauss(mean, math.sqrt(max(mean, 0)))), 0)

        with subprocess.Popen(BINARY.with_name("latency-model"), stdin=subprocess.PIPE,
                              stdout=subprocess.PIPE, text=True) as law:
            for load in loads:
                requests, late = service.requests, service.slower[self.target_s]
                course.run(khz / 1e6, load)
                busy = service.busy(khz / 1e6) + chance.uniform(-1, 1) / TICKS_PER_SECOND
                print(khz, counted(service.requests - requests),
                      counted(service.slower[self.target_s] - late),
                      course.p99_ms[-1] / self.target_ms, min(max(busy, 0), 1),
                      file=law.stdin, flush=True)
                khz = int(law.stdout.readline())

    def saving(self, policy: str) -> float:
        return 1 - fmean(self.courses[policy].watts) / fmean(self.courses["fixed maximum"].watts)

    def late(self, policy: str) -> float:
        service = self.courses[policy].service
        return service.slower[self.target_s] / service.requests

    def is_slow(self) -> bool:
        loads = self.trace.loads
        return fmean(abs(a - b) for a, b in zip(loads, loads[1:])) < SLOW_CHANGE

    def is_met(self) -> bool:
        has_slack = self.saving("ideal") > self.saving("governor")
        return (self.late("Wattle") <= ALLOWED
                and self.saving("Wattle") >= LEAST_OF_IDEAL * self.saving("ideal")
                and (self.saving("Wattle") > self.saving("governor") or not has_slack))


def judge(trials: list[Trial]) -> bool:
    rows = [["", "target", "saved: Wattle", "governor", "ideal", "late: Wattle", "governor", ""]]
    for trial in trials:
        rows.append([trial.trace.name, f"{trial.target_ms} ms",
                     *(f"{trial.saving(name):.1%}" for name in ("Wattle", "governor", "ideal")),
                     *(f"{trial.late(name):.2%}" for name in ("Wattle", "governor")),
                     verdict(trial.is_met()) if trial.is_slow() else "bursty"])
    print_table(rows)
    return all(trial.is_met() for trial in trials if trial.is_slow())


def picture(trial: Trial) -> str:
    def lines(quantity: str) -> plot.Panel:
        return {name: getattr(course, quantity)[::len(course.ghz) // 360 + 1]
                for name, course in trial.courses.items()}

    return plot.draw(
        f"A simulated service on {trial.trace.name}, with a target of {trial.target_ms} ms",
        [("Ceiling, GHz", 1, 3.4, lines("ghz")), ("Power of its CPUs, W", 0, 50, lines("watts")),
         ("99th percentile, ms", 0, 2 * trial.target_ms, lines("p99_ms"))])


def main() -> bool:
    parser = argparse.ArgumentParser("scripts/bench latency", description=__doc__)
    parser.add_argument("traces", type=Trace.read, nargs="+", metavar="CSV",
                        help="each with a heading, seconds and load")
    parser.add_argument("--seconds", type=rig.positive(int), default=86400)
    parser.add_argument("--picture", type=Path, metavar="SVG", help="of the first trace and target")
    options = parser.parse_args()
    trials = [Trial(trace, target_ms, options.seconds)
              for trace in options.traces for target_ms in TARGETS_MS]
    if options.picture:
        options.picture.write_text(picture(trials[0]))
    return judge(trials)


if __name__ == "__main__":
    rig.run(main)
