"""Agents, with a cluster and without, whose simulated server draws power and runs services."""

import contextlib
from typing import Any

from lab import server
from lab.bench import Bench
from lab.host import Host
from lab.kubelet_port import KubeletPort
from lab.objects import SELECTED, Object, profile
from lab.podresources import PodResources
from lab.site import Node, Site
from lab.standalone import Standalone

TARGET_SECONDS, ALLOWED = 0.005, 0.01
LOWEST_MHZ, HIGHEST_MHZ = 1200, 3300


def latency_profile(name: str, port: int, period: str | None = "100ms",
                    observe_only: bool | None = None, **latency: Any) -> Object:
    return profile(name, LOWEST_MHZ, HIGHEST_MHZ, cpuScalingPolicy={
        "workloadType": "latency", "samplePeriod": period, "observeOnly": observe_only,
        "latency": {"port": port, "metric": server.METRIC, "target": "5ms", **latency}})


class Powered(Host):
    server: server.Server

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


class PoweredNode(Node, Powered):
    def __init__(self, site: Site, name: str = "node-a", labels: Object | None = None) -> None:
        super().__init__(site, name, server.MODEL, SELECTED | (labels or {}))
        self.server = self.closing(server.Server(self.machine))

    def run_pod(self, name: str, profile_name: str | None, cpus: list[int],
                address: str = "127.0.0.1") -> None:
        self.kubelet.addresses[name] = address
        self.kubelet.run(name, profile_name, cpus, labels={"app": name})


class PoweredStandalone(Standalone, Powered):
    """It learns of its pods from the kubelet's read-only port."""

    def __init__(self, bench: Bench) -> None:
        super().__init__(bench, server.MODEL)
        self.server = self.closing(server.Server(self.machine))
        self.pods = self.closing(KubeletPort())
        socket = self.machine.root / "var/lib/kubelet/pod-resources/kubelet.sock"
        socket.parent.mkdir(parents=True)
        self.kubelet = PodResources(socket)
        bench.cleanup.callback(self.kubelet.stop)

    def add_pod(self, name: str, profile_name: str | None, job: server.Job) -> None:
        """Call it before the start."""
        self.pods.add(name, profile_name, len(job.cpus))
        self.kubelet.grants["default", name] = {"main": job.cpus}
        uid = self.pods.pods[name]["metadata"]["uid"]
        self.server.cgroups.add_pod(uid, "Guaranteed", job.cpus)
        job.pod_uid = uid

    def start(self, *flags: object, **options: Any) -> None:
        super().start("--kubelet-read-only-port", self.pods.port, *flags, **options)
