"""Just enough of the protobuf wire format for the stand-in servers, and their gRPC plumbing."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc


def varint(number: int) -> bytes:
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def number_field(number: int, value: int) -> bytes:
    return varint(number << 3) + varint(value)


def field(number: int, *parts: bytes | str) -> bytes:
    payload = b"".join(part.encode() if isinstance(part, str) else part for part in parts)
    return varint(number << 3 | 2) + varint(len(payload)) + payload


def short_fields(message: bytes) -> dict[int, bytes]:
    """Decodes a message whose fields all have lengths, below 128."""
    if not message:
        return {}
    tag, length = message[:2]
    assert tag & 0x87 == 2 and length < 128, message
    return {tag >> 3: message[2:2 + length], **short_fields(message[2 + length:])}


def serve(socket: Path, service: str,
          methods: Mapping[str, Callable[[bytes, grpc.ServicerContext], bytes]]) -> grpc.Server:
    server = grpc.server(ThreadPoolExecutor(2))
    server.add_generic_rpc_handlers([grpc.method_handlers_generic_handler(service, {
        name: grpc.unary_unary_rpc_method_handler(method) for name, method in methods.items()})])
    server.add_insecure_port(f"unix:{socket}")
    server.start()
    return server
