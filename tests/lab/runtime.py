"""A stand-in for a container runtime: it lists containers and notes the CPUs they are given."""

import itertools
import threading
from dataclasses import dataclass
from pathlib import Path

import grpc

from lab import cpulist
from lab.protobuf import field, fields_of, number_field, serve

RUNNING, EXITED = 1, 2


@dataclass
class Container:
    pod: str
    pod_uid: str
    name: str
    state: int = RUNNING
    cpus: str | None = None


class Runtime:
    def __init__(self, socket: Path) -> None:
        self.socket = socket
        self.containers: dict[str, Container] = {}
        self.updates = 0
        self.refusing: set[str] = set()  # the pods whose updates fail
        self.hanging: set[str] = set()  # the pods whose updates last until the caller gives up
        self.hung = 0
        self.forbidden_cpus: set[int] = set()  # as under cgroup v1, which refuses offline ones
        self._numbers = itertools.count()
        self.start()

    def new_id(self) -> str:
        return f"{next(self._numbers):064x}"

    def run(self, pod: str, pod_uid: str, name: str) -> None:
        """Starts a container, in place of any earlier one of that name."""
        self.end(pod, name)
        self.containers[self.new_id()] = Container(pod, pod_uid, name)

    def end(self, pod: str, name: str | None = None) -> None:
        for found in self.containers.values():
            if found.pod == pod and name in (None, found.name):
                found.state = EXITED

    def cpus(self) -> dict[str, str | None]:
        """Of each running container, by the name of its pod and, unless it is `main`, its own."""
        return {f"{found.pod}/{found.name}".removesuffix("/main"): found.cpus
                for found in list(self.containers.values()) if found.state == RUNNING}

    def _list(self, _request: bytes, _context: grpc.ServicerContext) -> bytes:
        return b"".join(
            field(1, field(1, identity), field(3, field(1, found.name)),
                  number_field(6, found.state),
                  field(8, field(1, "io.kubernetes.pod.uid"), field(2, found.pod_uid)))
            for identity, found in list(self.containers.items()))

    def _update(self, request: bytes, context: grpc.ServicerContext) -> bytes:
        fields = fields_of(request)
        found, limits = self.containers[fields[1].decode()], fields_of(fields[2])
        if found.state != RUNNING or set(limits) != {6}:
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, "ended, or more than its CPUs")
        if found.pod in self.hanging:
            given_up = threading.Event()
            self.hung += 1
            if context.add_callback(given_up.set):
                given_up.wait()
            self.hung -= 1
            return b""
        forbidden = self.forbidden_cpus.intersection(cpulist.parse(limits[6].decode()))
        if found.pod in self.refusing or forbidden:
            context.abort(grpc.StatusCode.UNKNOWN, "refused")
        found.cpus = limits[6].decode()
        self.updates += 1
        return b""

    def start(self) -> None:
        self._server = serve(self.socket, "runtime.v1.RuntimeService",
                             {"ListContainers": self._list,
                              "UpdateContainerResources": self._update})

    def stop(self) -> None:
        self._server.stop(0).wait()
