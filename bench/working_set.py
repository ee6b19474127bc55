"""Installs the chart under a real kubelet, and gives each container's working set from that.

This is what `kubectl top` shows, and what counts against a memory request. The agent has a
simulated 112-CPU machine with a shared pool, and one tuned pod.
"""

import argparse
import time

import rig
from lab.objects import SHARED, config, shared_pool, shared_workload
from lab.wait import eventually
from package.node import NAME, RealNode
from package.release import Release
from report import Figure, Figures, print_figures


def measure(release: Release, rest_s: float) -> Figures:
    release.helm("install", "--create-namespace")
    release.api.create(config(), shared_pool()[0], shared_workload(reservedCPUs=[0]))
    release.await_agent()
    release.start_pod("performance")
    release.await_pod()
    eventually(lambda: release.machine.limits(111), SHARED)
    time.sleep(rest_s)

    summary = release.api.call("GET", f"/api/v1/nodes/{NAME}/proxy/stats/summary")
    by_pod = {pod["podRef"]["name"]: pod["containers"] for pod in summary["pods"]}
    return {f"the {component}'s working set, MiB":
            Figure(container["memory"]["workingSetBytes"] / 2**20)
            for component in ("agent", "operator") for pod in release.ready_pods(component)
            for container in by_pod[pod["metadata"]["name"]]}


def main() -> bool:
    parser = argparse.ArgumentParser("scripts/bench working-set", description=__doc__)
    parser.add_argument("--rest", type=rig.positive(float), default=40, metavar="SECONDS")
    options = parser.parse_args()
    with rig.fresh_bench() as bench:
        release = Release(RealNode(bench.home, bench.cleanup), bench.folder(), "xeon")
        bench.cleanup.callback(release.close)
        found = measure(release, options.rest)
    print_figures({"Wattle": found}, verbose=False)
    return len(found) == 2


if __name__ == "__main__":
    rig.run(main)
