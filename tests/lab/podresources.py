"""A server of the kubelet's PodResources gRPC API."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

# The CPUs of each container, by (namespace, pod).
Grants = dict[tuple[str, str], dict[str, list[int]]]


def _varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varint(number >> 7)


def _field(number: int, *parts: bytes) -> bytes:
    payload = b"".join(parts)
    return _varint(number << 3 | 2) + _varint(len(payload)) + payload


def _encode(grants: Grants) -> bytes:
    return b"".join(
        _field(1, _field(1, pod.encode()), _field(2, namespace.encode()),
               *(_field(3, _field(1, name.encode()), _field(3, *map(_varint, cpus)))
                 for name, cpus in containers.items()))
        for (namespace, pod), containers in list(grants.items()))


class PodResources:
    def __init__(self, socket: Path) -> None:
        self.socket = socket
        self.grants: Grants = {}
        self.calls = 0
        self.forgetful = False  # lists nothing, like a kubelet that has just started
        self.exhausted = False  # refuses, like one whose clients are over its rate limit
        self.start()

    def _list(self, _request: bytes, context: grpc.ServicerContext) -> bytes:
        reply, exhausted = b"" if self.forgetful else _encode(self.grants), self.exhausted
        self.calls += 1
        if exhausted:
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "rejected by rate limit")
        return reply

    def start(self) -> None:
        self._server = grpc.server(ThreadPoolExecutor(2))
        self._server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(
            "v1.PodResourcesLister", {"List": grpc.unary_unary_rpc_method_handler(self._list)})])
        self._server.add_insecure_port(f"unix:{self.socket}")
        self._server.start()

    def stop(self) -> None:
        self._server.stop(0).wait()
