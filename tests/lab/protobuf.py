"""Just enough of the protobuf wire format for the stand-in servers, and their gRPC plumbing."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def number_field(number: int, value: int) -> bytes:
    return varint(number << 3) + varint(value)


def field(number: int, *parts: bytes | str) -> bytes:
    payload = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def _read_varint(message: bytes, at: int) -> tuple[int, int]:
    number, shift = 0, 0
    while True:
        number, shift, at = number | (message[at] & 127) << shift, shift + 7, at + 1
        if message[at - 1] < 128:
            return number, at


def fields_of(message: bytes) -> dict[int, Any]:
    """Decodes numbers, and fields that have lengths. Of a repeated field it keeps the last."""
    found, at = {}, 0
    while at < len(message):
        tag, at = _read_varint(message, at)
        number, at = _read_varint(message, at)
        assert tag & 7 in (0, 2), message
        found[tag >> 3] = message[at:at + number] if tag & 7 else number
        at += number if tag & 7 else 0
    return found


def serve(socket: Path, service: str,
          methods: Mapping[str, Callable[[bytes, grpc.ServicerContext], bytes]]) -> grpc.Server:
    server = grpc.server(ThreadPoolExecutor(2))
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, {
        name: grpc.unary_unary_rpc_method_handler(method) for name, method in methods.items()})])
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    return server
