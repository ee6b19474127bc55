"""Measures the agent on a 112-CPU machine, then a peer in the same way, and prints the ratios.

Each gets a new API server and a new machine, on which 20 pods hold 40 CPUs and 70 are shared.
The methods are in figures.py.
"""

import argparse
import contextlib
import os
import threading
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import figures
import rig
from lab import rapl
from lab.cgroups import Cgroups
from lab.site import Node, Site
from lab.wait import eventually
from probes import memory_cgroup
from report import Figures, print_figures, verdict
from subjects import GOLD, POOLS, Peer, Subject, Wattle

GRANTS = [[cpu, cpu + 1] for cpu in range(2, 42, 2)]
SHARED = range(42, 112)
LOAD_STEP_S = 2
STEPS = ("pod", "edit", "lone-edit", "idle", "memory", "strangers", "start")

# The most that Wattle's figure may be, as a ratio to the peer's.
TARGETS = {figures.POD: 1, figures.BEYOND_EVENT: 0.2, figures.EDIT_CPU: 0.25,
           figures.LONE_EDIT_CPU: 0.35, figures.IDLE_CPU: 0.5, figures.MEMORY: 0.5,
           figures.UNRECLAIMABLE: 0.8, figures.STRANGERS_CPU: 0.02, figures.START: 0.2}
MEMORY_NOISE = 0.01  # "no growth" allows this share, for pages that idle work touches late


def prepare(site: Site, options: argparse.Namespace) -> Node:
    node = rig.xeon(site)
    machine = node.machine
    if options.machine:
        rig.load_capture(node, options.machine)
        low, high = (int(machine.read(f"cpu0/cpufreq/cpuinfo_{end}_freq")) // 1000
                     for end in ("min", "max"))
        assert machine.cpus == list(range(112)) and low <= POOLS["slow"][0] and high >= GOLD[1], (
            f"{options.machine}: expected CPUs 0-111 that span {POOLS['slow'][0]}-{GOLD[1]} MHz")
    return node


@contextlib.contextmanager
def metered(subject: Subject) -> Iterator[None]:
    """Gives the machine energy counters, and keeps them and each pod's CPU time rising."""
    zones = rapl.add_packages(subject.machine.root, 0, 1)
    cgroups = Cgroups(subject.machine.root, subject.machine.cpus)
    cgroups.in_place = True
    api, done = rig.client(subject.site.cluster), threading.Event()

    def work() -> None:
        uids: dict[str, str] = {}
        while not done.wait(LOAD_STEP_S):
            for (namespace, name), grant in subject.node.kubelet.grants.copy().items():
                if name not in uids:
                    uids[name] = api.get("Pod", name, namespace)["metadata"]["uid"]
                    cgroups.add_pod(uids[name], "Guaranteed", grant["main"])
                cgroups.run(uids[name], dict.fromkeys(grant["main"], LOAD_STEP_S))
            for zone in zones:
                zone.use(100 * LOAD_STEP_S)

    with ThreadPoolExecutor(1) as background:
        load = background.submit(work)
        try:
            yield
        finally:
            done.set()
        load.result()


def measure(subject: Subject, options: argparse.Namespace) -> Figures:
    with contextlib.ExitStack() as stack:
        if os.geteuid() == 0:
            subject.cgroup = stack.enter_context(memory_cgroup())
        else:
            rig.progress("unreclaimable memory is left out, since a cgroup needs root")
        if options.rapl:
            stack.enter_context(metered(subject))
        stack.callback(subject.end_agent)  # the cgroup has to be empty before it can go
        return take_steps(subject, options)


def take_steps(subject: Subject, options: argparse.Namespace) -> Figures:
    def wanted(step: str) -> bool:
        if step in options.only:
            rig.progress(f"{subject.name}: {step}")
        return step in options.only

    found, timed = {}, options.rounds if "pod" in options.only else 0
    subject.bring_up()
    time.sleep(options.rest)
    if wanted("pod"):
        found |= figures.pods(subject, GRANTS[:timed], options.pause, options.rest)
    for cpus in GRANTS[timed:]:
        figures.run_pod(subject, subject.api, f"app-{cpus[0]}", cpus)
        eventually(lambda: subject.machine.mhz(*cpus), {GOLD})  # the peer can lose one of a burst
        time.sleep(options.pause)
    eventually(lambda: subject.machine.mhz(*range(2, SHARED[0])), {GOLD})
    time.sleep(options.rest)
    if wanted("edit"):
        found |= figures.edits(subject, SHARED, 2 * options.rounds, options.pause, options.rest)
    if wanted("lone-edit"):
        found |= figures.lone_edits(subject, SHARED, max(options.rounds // 2, 1), options.rest)
    if wanted("idle"):
        found |= figures.idle(subject, options.idle)
    if wanted("memory") or "strangers" in options.only:
        found |= figures.memory(subject)
    if wanted("strangers"):
        found |= figures.strangers(subject, options.strangers, options.rest)
    if wanted("start"):
        found |= figures.starts(subject, SHARED, max(options.rounds // 2, 1), options.pause)
    return found


def judge(ours: Figures, theirs: Figures | None, verbose: bool) -> bool:
    """Prints the table. Without a peer, only the growth of memory has a target."""
    notes, met = {"": ("ratio", "target", "")}, []
    for title in ours if theirs else ():
        base = theirs[title].value
        ratio = f"{ours[title].value / base:.3f}" if base > 0 else "-"
        if title in TARGETS:
            met.append(ours[title].value <= TARGETS[title] * base)
            notes[title] = ratio, str(TARGETS[title]), verdict(met[-1])
        else:
            notes[title] = ratio, "", ""
    if after := ours.get(figures.STRANGERS_MEMORY):
        growth = after.value / ours[figures.MEMORY].value - 1
        met.append(growth <= MEMORY_NOISE)
        notes[figures.STRANGERS_MEMORY] = f"{growth:+.1%}", "no growth", verdict(met[-1])
    print_figures({"Wattle": ours, **({"peer": theirs} if theirs else {})}, verbose, notes)
    return all(met)


def parse(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench compare", description=__doc__)
    parser.add_argument("--peer", type=Path, metavar="DIR", help="a checkout of Cluster Power "
                        "Manager with static bin/manager and bin/nodeagent; needs root")
    parser.add_argument("--machine", type=Path, metavar="ARCHIVE", help="a tar archive of a "
                        "112-CPU machine's sys/devices/system, to use instead of the model")
    parser.add_argument("--rapl", action="store_true",
                        help="add energy counters and keep the pods busy; only Wattle meters them")
    parser.add_argument("--pause", type=rig.positive(float), default=0.3, metavar="SECONDS",
                        help="after each pod, edit and start; 0.3 by default, which makes a flurry")
    parser.add_argument("--only", nargs="+", choices=STEPS, default=STEPS, metavar="STEP",
                        help=f"any of: {', '.join(STEPS)}")
    parser.add_argument("--rounds", type=int, choices=range(1, 21), default=20, metavar="1-20",
                        help="pods to time, with twice as many edits, and half as many lone "
                        "edits and starts")
    parser.add_argument("--idle", type=rig.positive(float), default=98, metavar="SECONDS",
                        help="best a multiple of the read-back's 9.8; 98 by default")
    parser.add_argument("--strangers", type=rig.positive(int), default=3000, metavar="PODS",
                        help="how many start on other nodes; 3,000 by default")
    rig.add_common_options(parser)
    options = parser.parse_args(arguments)
    needed = [options.peer / part for part in Peer.NEEDS] if options.peer else []
    for path in filter(None, (*needed, options.machine)):
        if not path.exists():
            parser.error(f"{path} does not exist")
    if options.peer and os.geteuid() != 0:
        parser.error("--peer needs root, for a mount namespace")
    return options


def main() -> bool:
    options, theirs = parse(), None
    with rig.fresh_site() as site:
        ours = measure(Wattle(site, prepare(site, options)), options)
    if options.peer:
        with rig.fresh_site() as site:
            theirs = measure(Peer(site, prepare(site, options), options.peer), options)
    print(f"\n{rig.describe_host()}; sysfs of {options.machine or 'the 112-CPU model'}")
    return judge(ours, theirs, options.verbose)


if __name__ == "__main__":
    rig.run(main)
