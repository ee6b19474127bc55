"""A server of the kubelet's PodResources gRPC API."""

from collections.abc import Iterable
from pathlib import Path

import grpc

from lab.protobuf import field, number_field, serve, varint

# The CPUs of each container, by (namespace, pod).
Grants = dict[tuple[str, str], dict[str, list[int]]]

# Memory, huge pages or devices, as (resource, amount, zones).
Stock = list[tuple[str, int, list[int]]]


def _encode_stock(stock: Stock, devices_field: int, memory_field: int) -> Iterable[bytes]:
    for resource, amount, zones in stock:
        where = field(3, *(field(1, number_field(1, zone)) for zone in zones)) if zones else b""
        if "/" in resource:
            ids = (field(2, f"device-{index}") for index in range(amount))
            yield field(devices_field, field(1, resource), *ids, where)
        else:
            yield field(memory_field, field(1, resource), number_field(2, amount), where)


class PodResources:
    def __init__(self, socket: Path) -> None:
        self.socket = socket
        self.grants: Grants = {}
        self.granted_stock: dict[str, Stock] = {}  # by the name of a container
        self.allocatable_cpus: list[int] = []
        self.allocatable_stock: Stock = []
        self.encoded_pods = b""  # listed before the grants; for pods too large to encode each time
        self.calls = 0
        self.forgetful = False  # lists nothing, like a kubelet that has just started
        self.exhausted = False  # refuses, like one whose clients are over its rate limit
        self.start()

    def encode(self, grants: Grants) -> bytes:
        return b"".join(
            field(1, field(1, pod), field(2, namespace),
                  *(field(3, field(1, name), field(3, *map(varint, cpus)),
                          *_encode_stock(self.granted_stock.get(name, []), 2, 4))
                    for name, cpus in containers.items()))
            for (namespace, pod), containers in list(grants.items()))

    def _list(self, _request: bytes, context: grpc.ServicerContext) -> bytes:
        reply = b"" if self.forgetful else self.encoded_pods + self.encode(self.grants)
        exhausted = self.exhausted
        self.calls += 1
        if exhausted:
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "rejected by rate limit")
        return reply

    def _allocatable(self, _request: bytes, _context: grpc.ServicerContext) -> bytes:
        return (field(2, *map(varint, self.allocatable_cpus))
                + b"".join(_encode_stock(self.allocatable_stock, 1, 3)))

    def start(self) -> None:
        self._server = serve(self.socket, "v1.PodResourcesLister",
                             {"List": self._list, "GetAllocatableResources": self._allocatable})

    def stop(self) -> None:
        self._server.stop(0).wait()
