#!/usr/bin/env python3
"""Slows the shared pool while the number in a file, such as a price or a carbon figure, is high.

It needs grpcio, protobuf, and the modules that this makes from Wattle's source:

    protoc -I proto --python_out=examples/advisor cpu_advisor.proto plugin_registration.proto
"""

import argparse
import logging
import signal
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc

import cpu_advisor_pb2 as advisor
import plugin_registration_pb2 as registration


def advise(options: argparse.Namespace) -> advisor.Advice:
    """The whole model. Empty advice leaves the node as its profiles have it."""
    advice = advisor.Advice()
    try:
        price = float(options.file.read_text())
    except (OSError, ValueError) as error:
        logging.warning("no advice: %s", error)
        return advice
    if price > options.above:
        wish = advice.entries["share"].entries[""]
        wish.owner_pool_name = "share"
        wish.max_khz = options.max_mhz * 1000
    return advice


def serve(options: argparse.Namespace) -> grpc.Server:
    def get_info(_request: bytes, _context: grpc.ServicerContext) -> bytes:
        return registration.Identity(type="PowerAdvisorPlugin", name=options.name,
                                     supported_versions=["v1alpha1"]).SerializeToString()

    def notify(request: bytes, _context: grpc.ServicerContext) -> bytes:
        verdict = registration.Verdict.FromString(request)
        logging.info("registered" if verdict.plugin_registered else f"refused: {verdict.error}")
        return b""

    def watch(_request: bytes, context: grpc.ServicerContext) -> Iterator[bytes]:
        while context.is_active():
            yield advise(options).SerializeToString()
            time.sleep(options.period)

    server = grpc.server(ThreadPoolExecutor(4))
    server.add_generic_rpc_handlers([
        grpc.method_handlers_generic_handler("pluginregistration.Registration", {
            "GetInfo": grpc.unary_unary_rpc_method_handler(get_info),
            "NotifyRegistrationStatus": grpc.unary_unary_rpc_method_handler(notify)}),
        grpc.method_handlers_generic_handler("cpuadvisor.CPUAdvisor", {
            "ListAndWatch": grpc.unary_stream_rpc_method_handler(watch)})])
    server.add_insecure_port(f"unix:{options.directory / options.name}.sock")
    server.start()
    return server


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0],
                                     formatter_class=argparse.ArgumentDefaultsHelpFormatter)
    parser.add_argument("file", type=Path, help="holds one number")
    parser.add_argument("--above", type=float, required=True, help="what counts as high")
    parser.add_argument("--max-mhz", type=int, required=True, help="the ceiling meanwhile")
    parser.add_argument("--name", default="price", help="as `wattle explain` shows it")
    parser.add_argument("--period", type=float, default=5, help="seconds; less than --advice-ttl")
    parser.add_argument("--directory", type=Path, default="/var/lib/katalyst/plugin-socks",
                        help="the agent's --plugin-registration-dir")
    options = parser.parse_args()
    logging.basicConfig(level=logging.INFO, format="%(message)s")

    # Stopping the server removes its socket, which withdraws the advice at once.
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM})
    server = serve(options)
    signal.sigwait({signal.SIGINT, signal.SIGTERM})
    server.stop(0).wait()


if __name__ == "__main__":
    main()
