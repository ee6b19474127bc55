"""Measures an agent on a large machine with many pods, beside one on a small machine with few.

Each pod holds one CPU, and the CPUs that are left are shared. The methods are those of figures.py.
Beside the targets for 1,024 CPUs, nothing may grow faster than twice the machine does, which leaves
room for noise and none for a quadratic cost.
"""

import argparse
import math
import time
from collections.abc import Sequence

import grpc

import figures
import rig
from lab.site import Site
from lab.wait import eventually
from probes import now_ms
from report import Figure, Figures, print_figures, verdict
from subjects import GOLD, Wattle

LISTING = "  the stand-in kubelet's own listing, ms"
JUDGED = (figures.MEMORY, figures.START, figures.BEYOND_EVENT, figures.EDIT_CPU, figures.POD,
          figures.POD_CPU, figures.IDLE_CPU)
SLACK = 2
MOST_GROWTH = {figures.EDIT_CPU: 3, figures.POD_CPU: 3}
MOST = {figures.MEMORY: 40, figures.IDLE_CPU: 60}
PATIENCE_S = 300


def listing(subject: Wattle, rounds: int) -> Figures:
    """A bare call of PodResources' List, of which a pod waits for at least one."""
    delays = []
    with grpc.insecure_channel(f"unix:{subject.node.kubelet.socket}") as channel:
        call = channel.unary_unary("/v1.PodResourcesLister/List")
        for _ in range(rounds + 1):
            began_ms = now_ms()
            call(b"")
            delays.append(now_ms() - began_ms)
    return {LISTING: Figure.median(delays[1:])}


def measure(site: Site, cpus: int, pods: int, options: argparse.Namespace) -> Figures:
    """The last few pods are those that are timed."""
    rig.progress(f"{cpus} CPUs and {pods} pods")
    node = rig.xeon(site, cpus)
    subject = Wattle(site, node)
    held, shared = range(2, 2 + pods), range(2 + pods, cpus)
    early, late = held[:-options.rounds], held[-options.rounds:]
    subject.bring_up()
    rig.in_parallel(site.cluster,
                    lambda api, cpu: figures.run_pod(subject, api, f"app-{cpu}", [cpu]), early)
    eventually(lambda: subject.machine.mhz(*early), {GOLD}, PATIENCE_S)
    eventually(lambda: len(site.api.spec("PowerNode", node.name).get("powerContainers", [])),
               len(early), PATIENCE_S)
    time.sleep(options.rest)

    # A rest after each step, so that each gets its own reports at either size.
    return (figures.pods(subject, [[cpu] for cpu in late], options.rest, 0)
            | listing(subject, options.rounds)
            | figures.edits(subject, shared, options.rounds, options.rest, 0)
            | figures.idle(subject, options.idle)
            | figures.memory(subject)
            | figures.starts(subject, shared, options.rounds, options.rest))


def judge(runs: dict[tuple[int, int], Figures], verbose: bool) -> bool:
    (small_size, small), (large_size, large) = runs.items()
    linear = SLACK * max(after / before for before, after in zip(small_size, large_size))
    notes, met = {"": ("ratio", "target", "")}, []
    for title in JUDGED:
        ratio = large[title].value / max(small[title].value, 0.1)
        most = MOST_GROWTH.get(title, linear)
        met.append(ratio <= most and large[title].value <= MOST.get(title, math.inf))
        notes[title] = f"{ratio:.1f}", str(MOST.get(title, f"{most:.0f} times")), verdict(met[-1])
    print_figures({f"{cpus:,} CPUs, {pods:,} pods": run for (cpus, pods), run in runs.items()},
                  verbose, notes)
    return all(met)


def parse(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench large-node", description=__doc__)
    parser.add_argument("--cpus", type=int, nargs=2, default=(128, 1024), metavar=("FEW", "MANY"))
    parser.add_argument("--pods", type=int, nargs=2, default=(125, 1000), metavar=("FEW", "MANY"))
    parser.add_argument("--rounds", type=rig.positive(int), default=5, help="of each figure")
    parser.add_argument("--idle", type=rig.positive(float), default=19.6, metavar="SECONDS")
    rig.add_common_options(parser)
    options = parser.parse_args(arguments)
    sizes = list(zip(options.cpus, options.pods))
    if not all(options.rounds < pods <= cpus - 3 for cpus, pods in sizes):
        parser.error("expected more pods than rounds, and 3 more CPUs than pods")
    if sizes[0] >= sizes[1]:
        parser.error("expected the smaller size first")
    return options


def main() -> bool:
    options, runs = parse(), {}
    for size in zip(options.cpus, options.pods):
        with rig.fresh_site() as site:
            runs[size] = measure(site, *size, options)
    print(f"\n{rig.describe_host()}")
    return judge(runs, options.verbose)


if __name__ == "__main__":
    rig.run(main)
