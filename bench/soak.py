"""Keeps an agent and the operator busy, and says whether their memory and descriptors stay flat.

In each round a pod with a new name replaces the oldest of 20, and the shared pool's profile
changes; the round waits for both to be tuned. Topology is published in both formats, energy is
metered every second, and the metrics are scraped. The first quarter of the time is a warm-up.
The rest is flat if its last third has no more descriptors than its first, taking the least of
each since a request in flight holds some, and a median PSS at most 2% higher.
No worker may restart.
"""

import argparse
import itertools
import statistics
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import figures
import rig
from lab import rapl
from lab.cgroups import Cgroups
from lab.process import Process
from lab.site import Site
from lab.wait import eventually
from probes import ByWorker, descriptors, memory_mib, processes
from report import number, print_table, verdict
from subjects import GOLD, POOLS, Wattle

PODS = 20
SLOTS = [[cpu, cpu + 1] for cpu in range(2, 2 * PODS + 4, 2)]  # one is always free
SHARED_CPU = 111
ROUND_S = 0.25  # at least
MEMORY_NOISE = 0.02


@dataclass
class Sample:
    memory_mib: ByWorker
    descriptors: ByWorker
    pids: set[int]

    @classmethod
    def of(cls, daemon: Process) -> "Sample":
        return cls(memory_mib(daemon), descriptors(daemon), set(processes(daemon)))


History = dict[str, list[Sample]]  # by daemon


def churn(subject: Wattle, zones: Sequence[rapl.Zone], cgroups: Cgroups) -> Iterator[int]:
    """Yields the number of rounds so far."""
    api, node, uids = subject.api, subject.node, {}
    for turn in itertools.count():
        began, cpus = time.monotonic(), SLOTS[turn % len(SLOTS)]
        figures.run_pod(subject, api, f"app-{turn}", cpus)
        uids[turn] = api.get("Pod", f"app-{turn}", "default")["metadata"]["uid"]
        cgroups.add_pod(uids[turn], "Guaranteed", cpus)
        cgroups.run(uids[turn], {cpus[0]: 0.1})
        if turn >= PODS:
            node.kubelet.remove(f"app-{turn - PODS}")
            cgroups.remove_pod(uids.pop(turn - PODS))
        for zone in zones:
            zone.use(25)
        api.call("PATCH", f"{subject.pools}/pool", subject.next_pool())
        eventually(lambda: node.machine.each(*cpus, SHARED_CPU), [GOLD, GOLD, POOLS[subject.pool]])
        assert node.http("/metrics")[0] == 200
        time.sleep(max(began + ROUND_S - time.monotonic(), 0))
        yield turn + 1


def measure(site: Site, options: argparse.Namespace) -> History:
    node = rig.xeon(site)
    zones = rapl.add_packages(node.machine.root, 0, 1)
    cgroups = Cgroups(node.machine.root, node.machine.cpus)
    subject = Wattle(site, node, "--energy-period", "1s",
                     clusterStrategy={"topology": {"publish": ["k8s", "crane"]}})
    subject.bring_up()
    eventually(lambda: all(site.api.get(group, node.name) for group in ("k8s", "crane")))
    eventually(lambda: "energy" in subject.agent.workers().values())

    daemons = {"agent": subject.agent, "operator": subject.operator}
    history: History = {name: [] for name in daemons}
    rounds, began = churn(subject, zones, cgroups), time.monotonic()
    print("minutes  rounds", *(f"{name + ' MiB':>14}  descriptors" for name in daemons))
    for index in range(1, options.samples + 1):
        due = began + 60 * options.minutes * index / options.samples
        done = next(count for count in rounds if time.monotonic() >= due)
        latest = [Sample.of(daemon) for daemon in daemons.values()]
        for samples, sample in zip(history.values(), latest):
            samples.append(sample)
        print(f"{(time.monotonic() - began) / 60:7.1f}{done:8}", *(
            f"{sample.memory_mib.total():14.2f}{sample.descriptors.total():13}"
            for sample in latest))
    return history


def judge(history: History, verbose: bool) -> bool:
    rows, met = [["", "early", "late", "flat"]], []
    for daemon, samples in history.items():
        warm = samples[len(samples) // 4:]
        third = len(warm) // 3
        for title, field, typical, noise in (("MiB", "memory_mib", statistics.median, MEMORY_NOISE),
                                             ("descriptors", "descriptors", min, 0)):
            ends = [[getattr(sample, field) for sample in end]
                    for end in (warm[:third], warm[-third:])]
            early, late = (typical(counts.total() for counts in end) for end in ends)
            met.append(late <= early * (1 + noise))
            rows.append([f"{daemon}, {title}", number(early), number(late), verdict(met[-1])])
            for worker in ends[0][0] if verbose else ():
                rows.append([f"      {worker}", *(
                    number(typical(counts[worker] for counts in end)) for end in ends), ""])
        met.append(samples[0].pids == samples[-1].pids)
        rows.append([f"{daemon}, the same processes", str(len(samples[0].pids)),
                     str(len(samples[0].pids & samples[-1].pids)), verdict(met[-1])])
    print_table(rows)
    return all(met)


def parse(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench soak", description=__doc__)
    parser.add_argument("--minutes", type=rig.positive(float), default=20, help="20 by default")
    parser.add_argument("--samples", type=int, default=40, help="at least 3; 40 by default")
    parser.add_argument("-v", "--verbose", action="store_true", help="split figures by worker")
    options = parser.parse_args(arguments)
    if options.samples < 3:
        parser.error("expected at least 3 samples")
    return options


def main() -> bool:
    options = parse()
    with rig.fresh_site() as site:
        history = measure(site, options)
    print(f"\n{rig.describe_host()}")
    return judge(history, options.verbose)


if __name__ == "__main__":
    rig.run(main)
