"""A scriptable advisor on grpcio. It goes by Katalyst's field numbers, and not by proto/."""

import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc

from lab.protobuf import field, number_field

ADVISOR_SOCKET = "var/lib/katalyst/qrm_advisor/cpu_advisor.sock"
PLUGIN_SOCKET = "var/lib/katalyst/qrm_advisor/cpu_plugin.sock"
PLUGIN_DIRECTORY = "var/lib/katalyst/plugin-socks"
ANY_ZONE = 2**64 - 1


def _take_varint(data: Iterator[int], first: int) -> int:
    return first if first < 128 else first & 127 | _take_varint(data, next(data)) << 7


def decode(message: bytes) -> dict[int, list[Any]]:
    """The values of each field, as numbers or bytes."""
    data = iter(message)
    fields: dict[int, list[Any]] = {}
    for first in data:
        tag = _take_varint(data, first)
        number = _take_varint(data, next(data))
        value = bytes(next(data) for _ in range(number)) if tag & 7 == 2 else number
        fields.setdefault(tag >> 3, []).append(value)
    return fields


def decode_map(message: bytes, number: int, zero: object = b"") -> dict[Any, bytes]:
    entries = map(decode, decode(message).get(number, []))
    return {entry.get(1, [zero])[0]: entry.get(2, [b""])[0] for entry in entries}


def entry(name: str, key: str, *wish: bytes) -> bytes:
    """A message of advice. Several are joined by adding them."""
    return field(1, field(1, name), field(2, field(1, field(1, key), field(2, *wish))))


def blocks(*contents: bytes, zone: int = ANY_ZONE) -> bytes:
    return field(2, number_field(1, zone), field(2, *(field(2, block) for block in contents)))


def pool(name: str, size: int | None = None, profile: str = "", low: int = 0,
         high: int = 0) -> bytes:
    """The limits are in MHz."""
    return entry(name, "", field(1, name), b"" if size is None else blocks(number_field(1, size)),
                 field(100, profile), number_field(101, low * 1000), number_field(102, high * 1000))


def call(socket: Path, method: str) -> bytes:
    with grpc.insecure_channel(f"unix:{socket}") as channel:
        return channel.unary_unary(method)(b"", timeout=30, wait_for_ready=True)


def checkpoint(socket: Path) -> dict[tuple[str, str], tuple[str, dict[int, str]]]:
    """The pool, and the CPUs in each zone, by pool and "" or by pod and container."""
    return {(name.decode(), key.decode()):
            (decode(info)[2][0].decode(),
             {zone: cpus.decode() for zone, cpus in decode_map(info, 3, 0).items()})
            for name, inner in decode_map(call(socket, "/cpuadvisor.CPUPlugin/GetCheckpoint"),
                                          1).items()
            for key, info in decode_map(inner, 1).items()}


class Advisor:
    """Repeats `advice` for as long as it is not None. With a name, it is a plugin too."""

    def __init__(self, socket: Path, advice: bytes | None = None, name: str | None = None,
                 kind: str = "PowerAdvisorPlugin", version: str = "v1alpha1",
                 endpoint: object = "") -> None:
        self.socket, self.advice, self.pause_seconds, self.sent = socket, advice, 0.05, 0
        self.calls: list[tuple[str, bytes]] = []
        self.verdicts: list[tuple[bool, str]] = []
        self.responsive = threading.Event()  # while it is clear, AddContainer hangs
        self.responsive.set()
        self._identity = None if name is None else (
            field(1, kind) + field(2, name) + field(3, str(endpoint)) + field(4, version))
        self.start()

    def _notify(self, request: bytes, _context: grpc.ServicerContext) -> bytes:
        verdict = decode(request)
        self.verdicts.append((1 in verdict, verdict.get(2, [b""])[0].decode()))
        return b""

    def _noting(self, method: str) -> grpc.RpcMethodHandler:
        def note(request: bytes, _context: grpc.ServicerContext) -> bytes:
            self.calls.append((method, request))
            self.responsive.wait()
            return b""
        return grpc.unary_unary_rpc_method_handler(note)

    def _watch(self, request: bytes, context: grpc.ServicerContext) -> Iterator[bytes]:
        self.calls.append(("ListAndWatch", request))
        while context.is_active():
            if (advice := self.advice) is not None:
                yield advice
                self.sent += 1
            time.sleep(self.pause_seconds)

    def start(self) -> None:
        services = {"cpuadvisor.CPUAdvisor": {
            "AddContainer": self._noting("AddContainer"), "RemovePod": self._noting("RemovePod"),
            "ListAndWatch": grpc.unary_stream_rpc_method_handler(self._watch)}}
        if self._identity is not None:
            services["pluginregistration.Registration"] = {
                "GetInfo": grpc.unary_unary_rpc_method_handler(lambda *_: self._identity),
                "NotifyRegistrationStatus": grpc.unary_unary_rpc_method_handler(self._notify)}
        self._server = grpc.server(ThreadPoolExecutor(4))
        self._server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler(*service) for service in services.items()])
        self.socket.parent.mkdir(parents=True, exist_ok=True)
        self._server.add_insecure_port(f"unix:{self.socket}")
        self._server.start()

    def stop(self) -> None:
        """Also removes the socket."""
        self.responsive.set()
        self._server.stop(0).wait()
