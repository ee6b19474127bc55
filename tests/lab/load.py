"""A simulated machine that keeps working and drawing power."""

import threading
import time
from collections.abc import Mapping

from lab import rapl
from lab.cgroups import Cgroups
from lab.site import Node

IDLE_WATTS, BUSY_CPU_WATTS, DRAM_WATTS = 60, 4, 12


class Load:
    """Gives a node two RAPL packages and cgroups, so make it before the agent starts."""

    def __init__(self, node: Node) -> None:
        self.node = node
        self.zones = rapl.add_packages(node.machine.root, 0, 1)
        self._memories = [zone.add_child(0, "dram") for zone in self.zones]
        self._cgroups = Cgroups(node.machine.root, node.machine.cpus)
        self._busy: dict[str | None, Mapping[int, float]] = {None: {0: 0.5}}
        self._stopping = threading.Event()

    def add(self, pod: str, busy: Mapping[int, float], namespace: str = "default") -> None:
        """Keeps a pod that exists busy for that part of the time on each of those CPUs."""
        uid = self.node.api.get("Pod", pod, namespace)["metadata"]["uid"]
        self._cgroups.add_pod(uid, cpus=busy)
        self._busy = {**self._busy, uid: busy}

    def start(self) -> None:
        thread = threading.Thread(target=self._work)
        thread.start()
        self.node.bench.cleanup.callback(thread.join)
        self.node.bench.cleanup.callback(self._stopping.set)

    def _work(self) -> None:
        before = time.monotonic()
        while not self._stopping.wait(0.05):
            seconds, watts = time.monotonic() - before, [IDLE_WATTS] * 2
            before += seconds
            for uid, busy in self._busy.items():
                self._cgroups.run(uid, {cpu: part * seconds for cpu, part in busy.items()})
                for cpu, part in busy.items():
                    watts[cpu % 2] += part * BUSY_CPU_WATTS
            for zone, memory, drawn in zip(self.zones, self._memories, watts):
                zone.use(drawn * seconds)
                memory.use(DRAM_WATTS * seconds)
