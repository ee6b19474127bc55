"""Measures the whole agent's CPU while it holds 100 pods to a latency target at the default period.

Each pod has a CPU of its own, and answers with a histogram among 4 KiB of other series.
The ceilings are still coming down meanwhile, so the figure includes their steps.
"""

import argparse
import time
from collections.abc import Sequence

import figures
import rig
from lab import server
from lab.cgroups import Cgroups
from lab.powered import latency_profile
from lab.site import Site
from lab.wait import eventually
from report import Figures, judge_by_most
from subjects import Wattle

TARGETS = {figures.IDLE_CPU: 600}  # 1% of a CPU
OTHER_SERIES = "".join(f"# HELP runtime_{number}_bytes Memory in use.\n"
                       f"runtime_{number}_bytes 1.2345678e+07\n" for number in range(60)).encode()


def exposition() -> bytes:
    requests = int(time.monotonic() * 2000)
    return OTHER_SERIES + "".join(f'{server.METRIC}_bucket{{le="{bound}"}} {requests}\n'
                                  for bound in (*server.BOUNDS, "+Inf")).encode()


def measure(site: Site, options: argparse.Namespace) -> Figures:
    subject = Wattle(site, rig.xeon(site))
    node, port = subject.node, 0
    Cgroups(node.machine.root, node.machine.cpus)
    subject.bring_up()
    for number in range(options.pods):
        address = node.kubelet.addresses[f"app-{number}"] = f"127.0.1.{number + 1}"
        endpoint = server.Endpoint(exposition, address, port)
        site.bench.cleanup.callback(endpoint.close)
        if not port:
            port = endpoint.server_port
            site.api.create(latency_profile("elastic", port, None))
        node.kubelet.run(f"app-{number}", "elastic", [2 + number])
    eventually(lambda: [pod["state"] for pod in node.status()["latency"]],
               ["holding"] * options.pods)
    time.sleep(options.settle)
    return figures.idle(subject, options.idle)


def parse(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench scraping", description=__doc__)
    parser.add_argument("--pods", type=int, choices=range(1, 111), default=100, metavar="1..110")
    parser.add_argument("--settle", type=rig.positive(float), default=25, metavar="SECONDS",
                        help="before the measurement")
    parser.add_argument("--idle", type=rig.positive(float), default=29.6, metavar="SECONDS")
    parser.add_argument("-v", "--verbose", action="store_true", help="split figures by worker")
    return parser.parse_args(arguments)


def main() -> bool:
    options = parse()
    with rig.fresh_site() as site:
        found = measure(site, options)
    print(f"\n{rig.describe_host()}")
    return judge_by_most(found, TARGETS, options.verbose)


if __name__ == "__main__":
    rig.run(main)
