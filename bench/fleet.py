"""Measures the operator, and what a policy edit sends to each agent, at two sizes of cluster.

One node has a real agent, behind a relay that counts the bytes which it receives, TLS included.
For each of the others, the benchmark writes that agent's status into the PowerNode, as fast as
the API server takes them. The operator's memory may grow as the cluster does and no faster, the
bytes to an agent may at most double, and MOST has the targets for 5,000 nodes.
"""

import argparse
import contextlib
import math
import time
from collections.abc import Callable, Iterator, Sequence

import rig
from lab.api import Api, path_of
from lab.objects import SELECTED, Object
from lab.relay import Relay
from lab.site import Site
from lab.wait import eventually
from probes import CpuMeter, memory_mib, now_ms
from report import Figure, Figures, print_figures, verdict
from subjects import Wattle

MEMORY = "memory, MiB"
RESTARTED_MEMORY = "memory after a restart, MiB"
EDIT_CPU = "  CPU (PowerProfile edit), ms"
MOST = {MEMORY: 100, EDIT_CPU: 2000}
PATIENCE_S = 900
BYTES_SLACK = 2

# A PowerConfig is the one object whose status names nodes.
EDITS = (("PowerProfile", "gold", {"max": 3700}),
         ("PowerConfig", "power-config", {"clusterStrategy": {"turbo": False}}))


def bytes_title(kind: str) -> str:
    return f"  bytes to an agent for the {kind}"


def new_node(name: str) -> Object:
    labels = {f"feature.example.org/trait-{number}": "true" for number in range(20)}
    return {"kind": "Node",
            "metadata": {"name": name,
                         "labels": {"kubernetes.io/hostname": name, **SELECTED, **labels}}}


class Fleet:
    def __init__(self, site: Site, nodes: int, rest_s: float) -> None:
        self.site, self.api, self.nodes, self.rest_s = site, site.api, nodes, rest_s
        self.others = [f"node-{number}" for number in range(1, nodes)]
        self.relay = site.bench.cleanup.enter_context(contextlib.closing(Relay(site.cluster.port)))
        kubeconfig = site.cluster.write_kubeconfig(site.bench.folder() / "config", self.relay.port)
        self.subject = Wattle(site, rig.xeon(site), kubeconfig=kubeconfig)
        self.found: Figures = {}

    def await_real_status(self, kind: str, name: str) -> Object:
        """The real agent's, once it covers the object as it is now."""
        metadata = self.api.get(kind, name)["metadata"]
        report = {"kind": kind, **{key: metadata[key] for key in ("name", "uid", "generation")}}
        eventually(lambda: report in
                   self.api.status("PowerNode", self.subject.node.name).get("objects", []))
        return self.api.status("PowerNode", self.subject.node.name)

    def report(self, status: Object) -> None:
        def send(api: Api, node: str) -> None:
            api.call("PATCH", path_of("PowerNode", node) + "/status", {"status": status})
        rig.in_parallel(self.site.cluster, send, self.others)

    @contextlib.contextmanager
    def phase(self, title: str, settled: Callable[[], bool]) -> Iterator[None]:
        """Times the body and the operator's response together, and the response's tail apart.

        The first is mostly the API server's time. CPU is the operator's, until it has rested.
        """
        meter, began_ms = CpuMeter(self.subject.operator), now_ms()
        yield
        sent_ms = now_ms()
        eventually(settled, seconds=PATIENCE_S)
        self.found[f"{title}, s"] = Figure((now_ms() - began_ms) / 1000)
        self.found[f"  after the last write ({title}), s"] = Figure((now_ms() - sent_ms) / 1000)
        time.sleep(self.rest_s)
        self.found[f"  CPU ({title}), ms"] = Figure.total(meter.lap())
        rig.progress(f"{self.nodes} nodes: {title} in {self.found[f'{title}, s']} s, with "
                     f"{meter.total_ms.total() / 1000:.1f} s of CPU and "
                     f"{memory_mib(self.subject.operator).total():.0f} MiB")

    def join(self) -> None:
        """Until each node has its PowerNode, and then its workload for the profile `gold`."""
        with self.phase("nodes join", lambda: self.api.count("PowerNode") == self.nodes):
            rig.in_parallel(self.site.cluster, lambda api, name: api.create(new_node(name)),
                            self.others)
        status = self.await_real_status("PowerWorkload", "pool")
        with self.phase("first reports", lambda: self.api.count("PowerWorkload") > self.nodes):
            self.report(status)

    def edit(self, kind: str, name: str, spec: Object) -> None:
        """Until every node has reported on the edit and the object is Ready again."""
        before = self.relay.bytes_to_clients
        with self.phase(f"{kind} edit", lambda: self.api.ready(kind, name) == ("True", "Accepted")):
            self.api.edit(kind, name, **spec)
            self.report(self.await_real_status(kind, name))
        self.found[bytes_title(kind)] = Figure(self.relay.bytes_to_clients - before)

    def restart(self) -> None:
        """From the operator's start until a node that joined meanwhile has its PowerNode."""
        operator = self.subject.operator
        operator.kill()
        self.api.create(new_node("latecomer"))
        began_ms = now_ms()
        operator.start()
        eventually(lambda: bool(self.api.get("PowerNode", "latecomer")), seconds=PATIENCE_S)
        self.found["restart, s"] = Figure((now_ms() - began_ms) / 1000)
        time.sleep(self.rest_s)
        self.found["  CPU (restart), ms"] = Figure.total(CpuMeter(operator).since_start_ms)
        self.found[RESTARTED_MEMORY] = Figure.total(memory_mib(operator))


def measure(site: Site, nodes: int, options: argparse.Namespace) -> Figures:
    fleet = Fleet(site, nodes, options.rest)
    fleet.subject.bring_up()
    fleet.join()
    for edit in EDITS:
        fleet.edit(*edit)
    fleet.found[MEMORY] = Figure.total(memory_mib(fleet.subject.operator))
    fleet.restart()
    return fleet.found


def judge(runs: dict[int, Figures], verbose: bool) -> bool:
    (few, small), (many, large) = runs.items()
    targets = {MEMORY: many / few, RESTARTED_MEMORY: many / few,
               **{bytes_title(kind): BYTES_SLACK for kind, *_ in EDITS}}
    notes, met = {"": ("ratio", "target", "")}, []
    for title in small:
        ratio = large[title].value / small[title].value
        notes[title] = f"{ratio:.1f}", "", ""
        if title in targets or title in MOST:
            met.append(ratio <= targets.get(title, math.inf)
                       and large[title].value <= MOST.get(title, math.inf))
            target = str(MOST[title]) if title in MOST else f"{targets[title]:.3g} times"
            notes[title] = f"{ratio:.1f}", target, verdict(met[-1])
    print_figures({f"{nodes:,} nodes": run for nodes, run in runs.items()}, verbose, notes)
    return all(met)


def parse(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench fleet", description=__doc__)
    parser.add_argument("--nodes", type=rig.positive(int), nargs=2, default=(500, 5000),
                        metavar=("FEW", "MANY"))
    rig.add_common_options(parser)
    options = parser.parse_args(arguments)
    if options.nodes[0] >= options.nodes[1]:
        parser.error("expected the smaller size first")
    return options


def main() -> bool:
    options, runs = parse(), {}
    for nodes in options.nodes:
        with rig.fresh_site() as site:
            runs[nodes] = measure(site, nodes, options)
    print(f"\n{rig.describe_host()}")
    return judge(runs, options.verbose)


if __name__ == "__main__":
    rig.run(main)
