"""Random objects for the xeon-small model, and the hardware state that the design says they mean.

The expectation is worked out here, with no help from the planner under test.
"""

import random
import time
from collections.abc import Callable, Sequence
from typing import TypeVar

from lab.host import WORKERS, Host
from lab.machine import Machine
from lab.objects import (STOCK, STOCK_UNCORE, Object, config, pinned_workload, power, profile,
                         schedule, shared_workload)

CPUS = range(16)
STATES = ("C1", "C1E", "C6")
PREFERENCES = ("performance", "balance_performance", "balance_power", "power", None)
MISSING = "missing"  # a profile that is named but never made

Step = TypeVar("Step")


def observe(machine: Machine) -> dict[object, object]:
    return {**{cpu: (machine.limits(cpu), machine.epp(cpu), machine.disabled(cpu)) for cpu in CPUS},
            "uncore": [machine.uncore(0), machine.uncore(1)],
            "no_turbo": machine.read("intel_pstate/no_turbo")}


def perform(steps: Sequence[Step], act: Callable[[Step], None], host: Host,
            dice: random.Random) -> None:
    """Takes the steps in a random order, and kills workers in the midst of their effects."""
    for step in dice.sample(steps, len(steps)):
        act(step)
        time.sleep(dice.choice((0, 0.002, 0.01, 0.05, 0.12)))
        if dice.random() < 0.35:
            host.agent.signal_worker(dice.choice((*WORKERS, "hardware", "hardware")))


class Scenario:
    def __init__(self, seed: int, with_pods: bool) -> None:
        self._dice = dice = random.Random(seed)
        self.profiles = {name: self._profile(name) for name in ("a", "b", "c", "pool", "night")}
        claimable = ["a", "b", "c", MISSING]
        self.reserved = [(cpus, dice.choice([*claimable, None])) for cpus in self._groups(2)]
        self.pinned = [(cpus, dice.choice(claimable)) for cpus in self._groups(2)]
        self.pods = [(cpus, dice.choice(claimable)) for cpus in self._groups(3 * with_pods)]
        self.scheduled = dice.random() < 0.5
        self.turbo = dice.random() < 0.5
        self.uncore = [self._span(*STOCK_UNCORE) for _ in range(2)]
        self.shared_idle = self._wishes()
        self.pool_idle = {name: self._wishes() for name in ("a", "b")}
        self.core_idle = {cpu: self._wishes() for cpu in dice.sample(CPUS, 3)}

    def _span(self, low: int, high: int) -> tuple[int, int]:
        first, last = sorted(self._dice.sample(range(low, high + 1, 100), 2))
        return first, last

    def _wishes(self) -> dict[str, bool]:
        return {state: self._dice.random() < 0.4 for state in self._dice.sample(STATES, 2)}

    def _groups(self, count: int) -> list[list[int]]:
        """Disjoint pairs of CPUs. Those of different calls overlap, which makes claims compete."""
        cpus = self._dice.sample(CPUS, 2 * count)
        return [sorted(cpus[index::count]) for index in range(count)]

    def _profile(self, name: str) -> Object:
        return profile(name, *self._span(*STOCK), epp=self._dice.choice(PREFERENCES),
                       shared=name in ("pool", "night"), cstates={"names": self._wishes()})

    def objects(self) -> list[Object]:
        (system_min, system_max), (die_min, die_max) = self.uncore
        groups = [{"cores": cpus, **({"powerProfile": name} if name else {})}
                  for cpus, name in self.reserved]
        return [
            config(powerProfiles=[], clusterStrategy={"turbo": self.turbo}),
            *self.profiles.values(),
            shared_workload("pool", reservedCPUs=groups),
            *(pinned_workload(f"pinned-{cpus[0]}", name, cpus) for cpus, name in self.pinned),
            power("CStates", "node-a", sharedPoolCStates=self.shared_idle,
                  exclusivePoolCStates=self.pool_idle,
                  individualCoreCStates={str(cpu): w for cpu, w in self.core_idle.items()}),
            power("Uncore", "node-a", sysMin=system_min * 1000, sysMax=system_max * 1000,
                  dieSelector=[{"package": 1, "min": die_min * 1000, "max": die_max * 1000}]),
            *[schedule({"time": "00:00", "powerProfile": "night"})] * self.scheduled,
        ]

    def _claim(self, cpu: int) -> tuple[str | None, dict[str, bool]]:
        """The CPU's profile, and its pool's entry in CStates."""
        for cpus, name in (*self.pods, *self.pinned):
            if cpu in cpus and name != MISSING:
                return name, self.pool_idle.get(name, {})
        for cpus, name in self.reserved:
            if cpu in cpus:
                return None if name == MISSING else name, {}
        if any(cpu in cpus for cpus, _ in self.pods):
            return None, {}
        return "night" if self.scheduled else "pool", self.shared_idle

    def _expected_of(self, cpu: int) -> tuple[object, str, set[str]]:
        name, pool_wishes = self._claim(cpu)
        spec = self.profiles[name]["spec"] if name else {}
        wishes = {**spec.get("cstates", {}).get("names", {}), **pool_wishes,
                  **self.core_idle.get(cpu, {})}
        return ((spec["min"], spec["max"]) if name else STOCK,
                spec.get("epp", "balance_performance"),
                {state for state, enabled in wishes.items() if not enabled})

    def expected(self) -> dict[object, object]:
        """What observe() should give once everything is in force."""
        return {**{cpu: self._expected_of(cpu) for cpu in CPUS},
                "uncore": self.uncore, "no_turbo": str(int(not self.turbo))}
