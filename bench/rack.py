"""Finds the smallest budget that gives 20 simulated nodes what they would draw 99% of the time.

Each node follows the trace from a start of its own, chosen at random, and is fully busy at its
peak. An even split gives each the same limit. The ideal knows every load, and moves watts at once.
rack_model.c runs Wattle's own allocator, with the default period, and with no process or network.
"""

import argparse
import array
import bisect
import math
import random
import subprocess
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

import rig
from lab import server
from lab.bench import BINARY
from report import print_table, verdict
from traces import Trace

NODES, SAMPLE_S, SERVED = 20, 2.5, 0.99
MOST_CUT_PERIODS = 3
LEAST_GAIN = 0.25  # over an even split, where the ideal gains more than BURSTY_GAIN
BURSTY_GAIN = 0.35


@dataclass
class Budgets:
    name: str
    wattle: int
    even: int
    ideal: int
    cut_periods: float

    def is_met(self) -> bool:
        is_bursty = self.ideal < (1 - BURSTY_GAIN) * self.even
        return self.cut_periods <= MOST_CUT_PERIODS and (
            self.wattle <= (1 - LEAST_GAIN) * self.even or not is_bursty)


def demand_watts(trace: Trace, row: float) -> float:
    rows = range(math.ceil(SAMPLE_S / trace.step_s))
    load = fmean(trace.at(row + ahead) for ahead in rows)
    return 2 * server.IDLE_WATTS + 16 * server.core_watts(server.HIGHEST_GHZ, load)


def enough_for_most(watts: Sequence[float]) -> float:
    return sorted(watts)[int(SERVED * len(watts))]


def measure(trace: Trace, hours: float) -> Budgets:
    starts = random.Random(1).sample(range(len(trace.loads)), NODES)
    samples = [[demand_watts(trace, start + sample * SAMPLE_S / trace.step_s) for start in starts]
               for sample in range(round(hours * 3600 / SAMPLE_S))]
    demands = array.array("f", (watts for sample in samples for watts in sample))

    def run(budget: int) -> list[float]:
        return list(map(float, subprocess.run(
            [BINARY.with_name("rack-model"), str(budget)], input=demands.tobytes(), check=True,
            capture_output=True).stdout.split()))

    least = bisect.bisect_left(range(NODES * 2 * server.RATED_WATTS), SERVED,
                               key=lambda budget: run(budget)[0])
    return Budgets(trace.name, least, math.ceil(NODES * enough_for_most(demands)),
                   math.ceil(enough_for_most(list(map(sum, samples)))), run(least)[1])


def judge(found: Sequence[Budgets]) -> bool:
    print_table([["", "Wattle, W", "even split, W", "ideal, W", "below even", "cut, periods", ""],
                 *([one.name, str(one.wattle), str(one.even), str(one.ideal),
                    f"{1 - one.wattle / one.even:.0%}", f"{one.cut_periods:g}",
                    verdict(one.is_met())] for one in found)])
    return all(one.is_met() for one in found)


def main() -> bool:
    parser = argparse.ArgumentParser("scripts/bench rack", description=__doc__)
    parser.add_argument("traces", type=Trace.read, nargs="+", metavar="CSV",
                        help="each with a heading, seconds and load")
    parser.add_argument("--hours", type=rig.positive(float), default=12)
    options = parser.parse_args()
    return judge([measure(trace, options.hours) for trace in options.traces])


if __name__ == "__main__":
    rig.run(main)
