"""Holds each pod's estimated energy against what it causes on the simulated server.

The pods run at three frequencies, on loads that rise and fall, and the node is never idle.
The first half of the run is left out, since the agent learns the idle floor in it.
"""

import argparse
import math
import time
from collections.abc import Sequence

import rig
from lab.bench import Bench
from lab.objects import config, profile
from lab.powered import LOWEST_MHZ, PoweredStandalone
from lab.wait import eventually
from report import print_table, verdict

MOST_ERROR = 0.2
# A pod's name: its CPUs, its ceiling in MHz, its mean load, and the seconds in which that cycles.
PODS = {"fast": ([2, 3, 4, 5], 3300, 0.6, 7), "middling": ([6, 7, 8, 9], 2400, 0.4, 11),
        "slow": ([10, 11, 12, 13, 14, 15], 1500, 0.3, 5)}

Joules = dict[str, tuple[float, float]]  # by pod: the estimate and the truth


def measure(bench: Bench, options: argparse.Namespace) -> Joules:
    host, jobs = PoweredStandalone(bench), {}
    for name, (cpus, mhz, load, cycle_s) in PODS.items():
        jobs[name] = host.add_job(cpus, lambda seconds, load=load, cycle_s=cycle_s:
                                  load * (1 + 0.5 * math.sin(2 * math.pi * seconds / cycle_s)))
        host.apply(profile(name, LOWEST_MHZ, mhz))
        host.add_pod(name, name, jobs[name])
    host.apply(config(powerProfiles=[]))
    host.start("--energy-period", "500ms")
    eventually(lambda: len(host.series("wattle_pod_energy_joules_total")), len(PODS))

    def after_half() -> Joules:
        time.sleep(options.seconds / 2)
        return {labels["pod"]: (joules, jobs[labels["pod"]].joules)
                for labels, joules in host.series("wattle_pod_energy_joules_total")}

    first, last = after_half(), after_half()
    return {name: (last[name][0] - first[name][0], last[name][1] - first[name][1]) for name in PODS}


def judge(found: Joules) -> bool:
    errors = {name: estimate / truth - 1 for name, (estimate, truth) in found.items()}
    print_table([["pod", "MHz", "estimate, J", "truth, J", "error", ""],
                 *([name, str(PODS[name][1]), *(f"{joules:.0f}" for joules in found[name]),
                    f"{error:+.0%}", verdict(abs(error) <= MOST_ERROR)]
                   for name, error in errors.items())])
    return max(map(abs, errors.values())) <= MOST_ERROR


def parse(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench attribution", description=__doc__)
    parser.add_argument("--seconds", type=rig.positive(float), default=60)
    return parser.parse_args(arguments)


def main() -> bool:
    options = parse()
    with rig.fresh_bench() as bench:
        found = measure(bench, options)
    return judge(found)


if __name__ == "__main__":
    rig.run(main)
