"""A stand-in for a DPDK application's telemetry socket."""

import contextlib
import json
import socket
import threading
from collections.abc import Callable
from pathlib import Path

PODS = "var/lib/power-node-agent/pods"
SOCKET = "dpdk/rte/dpdk_telemetry.v2"
USAGE, INFO = "/eal/lcore/usage", "/eal/lcore/info"
CYCLES_PER_ANSWER = 30_000_000


def socket_path(host_root: Path, pod_uid: str) -> Path:
    return host_root / PODS / pod_uid / SOCKET


class Application:
    """Each lcore has a CPU, and work that would keep that just busy at `demand_mhz`.

    With `misbehave` set, that is called with the connection in place of each answer.
    """

    def __init__(self, path: Path, cpus: dict[int, int], mhz_of: Callable[[int], float]) -> None:
        self.path, self.cpus, self.mhz_of = path, cpus, mhz_of
        self.demand_mhz = dict.fromkeys(cpus, 0.0)
        self.misbehave: Callable[[socket.socket], object] | None = None
        self.connections = self.answers = 0
        self._total, self._busy = 2**63, dict.fromkeys(cpus, 0)
        self._listener = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        path.parent.mkdir(parents=True, exist_ok=True)
        with contextlib.chdir(path.parent):  # the whole path does not fit in an address
            self._listener.bind(path.name)
        self._listener.listen()
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self) -> None:
        self.misbehave = lambda connection: connection.shutdown(socket.SHUT_RDWR)
        with contextlib.suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def usage(self, lcore: int) -> float:
        """In percent."""
        return min(100 * self.demand_mhz[lcore] / self.mhz_of(self.cpus[lcore]), 100)

    def _answer(self, command: str, parameter: str) -> object:
        if command == INFO:
            return {"lcore_id": int(parameter), "cpuset": [self.cpus[int(parameter)]]}
        self.answers += 1
        self._total += CYCLES_PER_ANSWER
        for lcore in self.cpus:
            self._busy[lcore] += round(CYCLES_PER_ANSWER * self.usage(lcore) / 100)
        return {"lcore_ids": list(self.cpus), "total_cycles": [self._total] * len(self.cpus),
                "busy_cycles": list(self._busy.values())}

    def _accept(self) -> None:
        with contextlib.suppress(OSError):
            while True:
                connection = self._listener.accept()[0]
                self.connections += 1
                threading.Thread(target=self._serve, args=[connection], daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        with connection, contextlib.suppress(OSError):
            connection.send(b'{"version": "DPDK 24.11.0", "pid": 1, "max_output_len": 16384}')
            while request := connection.recv(1024).decode():
                command, _, parameter = request.partition(",")
                if misbehave := self.misbehave:
                    misbehave(connection)
                else:
                    answer = {command: self._answer(command, parameter)}
                    connection.send(json.dumps(answer).encode())
