"""Measures the operator's CPU while a tenth of the nodes in budgets of 40 change in each period.

The benchmark plays the agents: it reports their demand, and confirms their grants. A demand
changes by 10 to 20%, which is enough for an agent to report it, and as much as it can rise at once.
"""

import argparse
import random
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import rig
from fleet import PATIENCE_S, new_node
from lab.api import Api, path_of
from lab.objects import Object, config, power
from lab.site import Site
from lab.wait import eventually
from probes import CpuMeter, memory_mib
from report import Figure, Figures, judge_by_most

MEMBERS, PERIOD_S, TICK_S = 40, 5, 0.5
CPU = "the operator's CPU, % of one"
TARGETS = {CPU: 10}


class Agents:
    def __init__(self, site: Site, names: Sequence[str]) -> None:
        self.site, self.names, self.chance = site, names, random.Random(1)
        self.wanted = {name: self.chance.randrange(120, 280) for name in names}
        self.confirmed: dict[str, int] = {}
        self.demands = self.grants = 0
        self.clients = [rig.client(site.cluster) for _ in range(rig.CLIENTS)]

    def send(self, statuses: dict[str, Object]) -> None:
        def patch(api: Api, names: Sequence[str]) -> None:
            for name in names:
                api.call("PATCH", path_of("PowerShare", name) + "/status",
                         {"status": statuses[name]})

        parts = [list(statuses)[first::rig.CLIENTS] for first in range(rig.CLIENTS)]
        with ThreadPoolExecutor(rig.CLIENTS) as pool:
            list(pool.map(patch, self.clients, parts))

    def change(self, count: int) -> None:
        wanted = {}
        for name in self.chance.sample(self.names, count):
            factor = self.chance.uniform(1.1, 1.2) ** self.chance.choice((-1, 1))
            watts = self.wanted[name] * factor
            self.wanted[name] = wanted[name] = round(
                watts if 100 <= watts <= 300 else self.wanted[name] / factor)
        self.send({name: {"usedWatts": watts * 7 // 8, "wantedWatts": watts, "minWatts": 100,
                          "maxWatts": 410, "ratedWatts": 410} for name, watts in wanted.items()})
        self.demands += count

    def confirm(self) -> int:
        """Returns how many nodes have a grant."""
        issued = {member["node"]: member["issued"] for budget in self.site.api.items("PowerBudget")
                  for member in budget["status"]["members"] if member.get("grantedWatts")}
        news = dict(issued.items() - self.confirmed.items())
        self.send({name: {"confirmed": when} for name, when in news.items()})
        self.confirmed = issued
        self.grants += len(news)
        return len(issued)

    def settle(self) -> None:
        """Confirms the first grants, until none has changed for more than a period."""
        changed = time.monotonic()
        while time.monotonic() - changed < PERIOD_S + 2 * TICK_S:
            before = self.grants
            time.sleep(TICK_S)
            self.confirm()
            changed = changed if self.grants == before else time.monotonic()


def create(site: Site, nodes: int) -> list[str]:
    def add_node(api: Api, number: int) -> None:
        node = new_node(f"node-{number}")
        node["metadata"]["labels"]["rack"] = str(number // MEMBERS)
        api.create(node)

    rig.in_parallel(site.cluster, add_node, range(nodes))
    site.api.create(config(powerProfiles=[]), *(
        power("PowerBudget", f"rack-{rack}", watts=210 * MEMBERS,
              nodeSelector={"matchLabels": {"rack": str(rack)}})
        for rack in range((nodes + MEMBERS - 1) // MEMBERS)))
    return [f"node-{number}" for number in range(nodes)]


def measure(site: Site, options: argparse.Namespace) -> Figures:
    agents, operator = Agents(site, create(site, options.nodes)), site.operator()
    eventually(lambda: [site.api.count("PowerShare"), site.api.count("PowerNode")],
               [options.nodes] * 2, PATIENCE_S)
    agents.change(options.nodes)
    eventually(agents.confirm, options.nodes, PATIENCE_S)
    agents.settle()
    time.sleep(options.rest)

    agents.demands = agents.grants = 0
    meter, began = CpuMeter(operator), time.monotonic()
    while (seconds := time.monotonic() - began) < options.seconds:
        due = round(options.nodes / 10 * (seconds + TICK_S) / PERIOD_S)
        agents.change(min(due - agents.demands, options.nodes))
        agents.confirm()
        time.sleep(TICK_S - (time.monotonic() - began) % TICK_S)
    return {CPU: Figure.total(meter.lap(), 0.1 / seconds),
            "demands changed in a period": Figure(agents.demands * PERIOD_S / seconds),
            "grants changed in a period": Figure(agents.grants * PERIOD_S / seconds),
            "memory, MiB": Figure.total(memory_mib(operator))}


def parse(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench budgets", description=__doc__)
    parser.add_argument("--nodes", type=rig.positive(int), default=5000)
    parser.add_argument("--seconds", type=rig.positive(float), default=40)
    rig.add_common_options(parser)
    return parser.parse_args(arguments)


def main() -> bool:
    options = parse()
    with rig.fresh_site() as site:
        found = measure(site, options)
    print(f"\n{rig.describe_host()}")
    return judge_by_most(found, TARGETS, options.verbose)


if __name__ == "__main__":
    rig.run(main)
