"""A node in a cluster whose simulated server draws power and runs services."""

import contextlib
from typing import Any

from lab import server
from lab.objects import SELECTED, Object, profile
from lab.site import Node, Site

TARGET_SECONDS, ALLOWED = 0.005, 0.01
LOWEST_MHZ, HIGHEST_MHZ = 1200, 3300


def latency_profile(name: str, port: int, period: str = "100ms", observe_only: bool | None = None,
                    **latency: Any) -> Object:
    return profile(name, LOWEST_MHZ, HIGHEST_MHZ, cpuScalingPolicy={
        "workloadType": "latency", "samplePeriod": period, "observeOnly": observe_only,
        "latency": {"port": port, "metric": server.METRIC, "target": "5ms", **latency}})


class PoweredNode(Node):
    def __init__(self, site: Site, name: str = "node-a", labels: Object | None = None) -> None:
        super().__init__(site, name, server.MODEL, SELECTED | (labels or {}))
        self.server = self.closing(server.Server(self.machine))

    def closing(self, thing: Any) -> Any:
        return self.bench.cleanup.enter_context(contextlib.closing(thing))

    def ceiling_mhz(self, cpu: int) -> int:
        return self.machine.limits(cpu)[1]

    def add_job(self, cpus: Any, load: Any) -> server.Job:
        self.server.jobs.append(server.Job(cpus, load))
        return self.server.jobs[-1]

    def add_service(self, cpus: Any, load: Any, address: str = "127.0.0.1",
                    port: int = 0) -> tuple[server.Service, server.Endpoint]:
        service = server.Service(cpus, load)
        self.server.jobs.append(service)
        return service, self.closing(server.Endpoint(service.exposition, address, port))

    def run_pod(self, name: str, profile_name: str | None, cpus: list[int],
                address: str = "127.0.0.1") -> None:
        self.kubelet.addresses[name] = address
        self.kubelet.run(name, profile_name, cpus, labels={"app": name})
