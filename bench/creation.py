"""Measures what the NRI plugin adds to the creation of a container that moves nobody.

The node has 112 CPUs, and half of its pods run in a pod pool. The time is from the stand-in
runtime's call to the answer, for a pod that the API server has had for a moment, as it has while
the kubelet makes the pod's sandbox.
"""

import argparse
import time
from collections.abc import Sequence

import figures
import rig
from lab.kubelet import container
from lab.nri import Nri
from lab.objects import selecting_workload
from lab.runtime import Runtime
from lab.site import Site
from lab.wait import eventually
from probes import now_ms
from report import Figure, Figures, judge_by_most
from subjects import GOLD, Wattle

CREATION = "added to a creation, ms"
UPDATES = "updates of containers meanwhile"
NRI_IDLE_CPU = "CPU of `nri` at rest, ms a minute"
TARGETS = {CREATION: 10, UPDATES: 0, NRI_IDLE_CPU: 0.1}
WEB = {"class": "web"}


def create(subject: Wattle, nri: Nri, number: int, pause_s: float) -> float:
    name, kubelet = f"app-{number}", subject.node.kubelet
    kubelet.bind(name, container("main", None, "5m"), labels=WEB if number % 2 else None)
    kubelet.grants["default", name] = {"main": []}
    uid = subject.api.get("Pod", name, "default")["metadata"]["uid"]
    time.sleep(pause_s)
    began_ms = now_ms()
    assert nri.create(name, uid, "main", "0-111"), "the plugin has placed nothing"
    took_ms = now_ms() - began_ms
    kubelet.report(name, "Running")
    return took_ms


def measure(site: Site, options: argparse.Namespace) -> Figures:
    folder = site.bench.folder()
    runtime = Runtime(folder / "cri.sock")
    nri = Nri(folder / "nri.sock", runtime)
    site.bench.cleanup.callback(runtime.stop)
    site.bench.cleanup.callback(nri.close)
    subject = Wattle(site, rig.xeon(site), "--nri-socket", folder / "nri.sock",
                     "--remote-runtime-endpoint", f"unix://{runtime.socket}",
                     clusterStrategy={"topology": {"nri": "place"}})
    subject.bring_up()
    site.api.create(selecting_workload("web", "gold", {"min": 8}, labels={"matchLabels": WEB}))
    eventually(lambda: GOLD in subject.machine.mhz(*subject.machine.cpus))
    nri.accept()
    for number in range(options.pods):
        create(subject, nri, number, 0)
    time.sleep(options.rest)

    updates = runtime.updates
    delays = [create(subject, nri, options.pods + number, options.pause)
              for number in range(options.rounds)]
    time.sleep(options.rest)
    idle = figures.idle(subject, options.idle)
    return {CREATION: Figure.median(delays), UPDATES: Figure(runtime.updates - updates),
            NRI_IDLE_CPU: Figure(idle[figures.IDLE_CPU].by_worker["nri"]), **idle}


def parse(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench creation", description=__doc__)
    parser.add_argument("--pods", type=rig.positive(int), default=250, help="that already run")
    parser.add_argument("--rounds", type=rig.positive(int), default=20, help="creations to time")
    parser.add_argument("--pause", type=rig.positive(float), default=0.2, metavar="SECONDS",
                        help="from a pod's binding to its container's creation; 0.2 by default")
    parser.add_argument("--idle", type=rig.positive(float), default=19.6, metavar="SECONDS")
    rig.add_common_options(parser, rest_s=16)  # a worker wakes once, 15 s on, to free memory
    return parser.parse_args(arguments)


def main() -> bool:
    options = parse()
    with rig.fresh_site() as site:
        found = measure(site, options)
    print(f"\n{rig.describe_host()}")
    return judge_by_most(found, TARGETS, options.verbose)


if __name__ == "__main__":
    rig.run(main)
