"""Latency targets, on the simulated server and against pods that misbehave."""

import json
import signal
import subprocess
import threading
import time

import prometheus_client
import pytest
from prometheus_client.openmetrics import exposition as openmetrics

from lab import server
from lab.kubelet import container
from lab.objects import config, selecting_workload
from lab.powered import HIGHEST_MHZ, LOWEST_MHZ, PoweredNode, latency_profile
from lab.runtime import Runtime
from lab.wait import eventually, eventually_says, steadily


@pytest.fixture
def node(site, api):
    api.create(config(powerProfiles=[]))
    return PoweredNode(site)


def serve(node, load, **policy):
    service, endpoint = node.add_service([4, 6], load)
    node.api.create(latency_profile("elastic", endpoint.server_port, **policy))
    node.start().await_ready()
    node.run_pod("api", "elastic", service.cpus)
    return service, endpoint


def latency_of(node):
    return {entry["pod"]["name"]: entry for entry in node.status()["latency"]}


def state_of(node, pod="api"):
    return latency_of(node).get(pod, {}).get("state")


def test_the_ceiling_follows_the_load_and_every_view_shows_it(node, api):
    service, _ = serve(node, 0.2)
    # The target is just met at 1275 MHz, and then at 2595.
    eventually(lambda: 1300 <= node.ceiling_mhz(4) <= 1600)
    assert (node.machine.limits(4)[0], node.machine.limits(5)) == (LOWEST_MHZ, (1200, 3300))
    service.load = 0.6
    eventually(lambda: 2600 <= node.ceiling_mhz(6) < HIGHEST_MHZ)

    eventually(lambda: state_of(node), "holding")
    eventually_says(lambda: node.ask("explain", "default/api").stdout.splitlines(),
                    "is to serve 99% of its requests within 5ms, and takes about")
    top = node.ask("top", "-o", "json", "--host-root", node.machine.root)
    (pod,) = json.loads(top.stdout)["pods"]
    assert pod["latency"]["targetMicroseconds"] == 5000
    assert node.series("wattle_pod_latency_target_seconds") == [
        ({"namespace": "default", "pod": "api"}, 0.005)]
    lint = subprocess.run(["promtool", "check", "metrics"], input=node.http("/metrics")[1],
                          capture_output=True, text=True)
    assert (lint.returncode, lint.stdout + lint.stderr) == (0, "")

    service.load = 0.95
    eventually_says(lambda: api.events("api"), "LatencyTargetMissed", "even at the profile's max")
    assert node.ceiling_mhz(4) == HIGHEST_MHZ


def test_observing_shows_a_ceiling_and_sets_none(node):
    serve(node, 0.2, observe_only=True)
    eventually(lambda: state_of(node), "observing")
    eventually(lambda: latency_of(node)["api"]["neededKHz"] < 2_000_000)
    steadily(lambda: node.ceiling_mhz(4), HIGHEST_MHZ)


def test_a_target_between_two_bounds_is_rounded_down(node, api):
    serve(node, 0.2, target="4ms")
    eventually_says(lambda: api.events("api"), "LatencyTargetRounded", "2.5ms")
    eventually(lambda: node.ceiling_mhz(4) <= 2300)
    steadily(lambda: node.ceiling_mhz(4) >= 1800, True)  # 4 ms would allow 1500


def test_a_dead_or_stalled_scaler_and_a_stopped_agent_leave_the_max(node, api):
    def is_low():
        return node.ceiling_mhz(4) < 2000

    serve(node, 0.2)
    eventually(is_low)
    node.agent.signal_worker("scaler", signal.SIGSTOP)
    eventually(lambda: node.ceiling_mhz(4), HIGHEST_MHZ)
    node.agent.signal_worker("scaler")
    eventually_says(lambda: api.events("api"), "NoLatencySignal", "died or stalled")
    eventually(is_low)
    assert node.agent.stop() == 0
    assert node.ceiling_mhz(4) == HIGHEST_MHZ


def flood(handler):
    handler.send_response(200)
    handler.end_headers()
    while True:
        handler.wfile.write(b"# padding\n" * 10000)


def flood_headers(handler):
    handler.wfile.write(b"HTTP/1.1 200 OK\r\n")
    while True:
        handler.wfile.write(b"X-Padding: %s\r\n" % (b"x" * 10000))


def test_pods_that_misbehave_run_at_the_max_and_delay_no_other(node, api):
    _, honest = node.add_service([2], 0.2)
    port = honest.server_port
    decoy = node.closing(server.Endpoint(lambda: b""))
    frozen = f'{server.METRIC}_bucket{{le="0.005"}} 9000\n{server.METRIC}_count 9000\n'.encode()
    faults = {
        "HTTP status 503": lambda handler: handler.reply(b"", 503),
        "HTTP status 302": lambda handler: handler.reply(
            b"", 302, Location=f"http://127.0.0.1:{decoy.server_port}/metrics"),
        "does not answer in time": lambda handler: time.sleep(1),
        "larger than the limit": flood,
        "so its CPUs may run": flood_headers,
        "stands still": lambda handler: handler.reply(frozen),
        "no count": lambda handler: handler.reply(frozen.replace(b"9000", b"NaN")),
        "exports no metric": lambda handler: handler.reply(b"<html>"),
    }
    api.create(latency_profile("elastic", port, period="250ms"))
    node.start(env={"http_proxy": f"http://127.0.0.1:{decoy.server_port}"}).await_ready()
    node.run_pod("honest", "elastic", [2])
    for cpu, answer in enumerate(faults.values(), 4):
        node.closing(server.Endpoint(lambda: b"", f"127.0.0.{cpu}", port)).answer = answer
        node.run_pod(f"pod-{cpu}", "elastic", [cpu], f"127.0.0.{cpu}")
    node.run_pod("pod-12", "elastic", [12], "127.0.0.12")

    for cpu, cause in enumerate([*faults, "cannot connect"], 4):
        eventually_says(lambda: api.events(f"pod-{cpu}"), "NoLatencySignal", cause)
    eventually(lambda: node.ceiling_mhz(2) < 2000)
    assert {node.ceiling_mhz(cpu) for cpu in range(4, 13)} == {HIGHEST_MHZ}
    assert decoy.calls == 0

    honest.answer = faults["HTTP status 503"]
    eventually(lambda: node.ceiling_mhz(2), HIGHEST_MHZ)


@pytest.mark.parametrize("generate", [prometheus_client.generate_latest,
                                      openmetrics.generate_latest])
def test_python_s_client_library_is_understood(node, api, generate):
    registry, done = prometheus_client.CollectorRegistry(), threading.Event()
    histogram = prometheus_client.Histogram(server.METRIC, "Help.", ["path"], registry=registry)
    durations = {"/": 0.001, 'a "quoted" }\n\\': 0.002}

    def observe():
        while not done.wait(0.002):
            for path, seconds in durations.items():
                histogram.labels(path).observe(seconds, {"trace": "1"})

    threading.Thread(target=observe, daemon=True).start()
    node.bench.cleanup.callback(done.set)
    endpoint = node.closing(server.Endpoint(lambda: generate(registry)))
    api.create(latency_profile("elastic", endpoint.server_port, quantile=0.9))
    node.start().await_ready()
    node.run_pod("api", "elastic", [4])
    eventually(lambda: node.ceiling_mhz(4) < 2500)
    durations["/"] = 0.02
    eventually(lambda: state_of(node), "unreachable")
    eventually(lambda: 10_000 < latency_of(node)["api"].get("measuredMicroseconds", 0) <= 25_000)


def test_in_a_pool_the_pod_that_needs_most_decides(site, api, node):
    runtime = Runtime(site.bench.folder() / "cri.sock")
    site.bench.cleanup.callback(runtime.stop)
    node.kubelet.configure(reservedSystemCPUs="0")
    _, endpoint = node.add_service([15], 0.1, "127.0.0.2")
    hurried, _ = node.add_service([14], 0.1, "127.0.0.3", endpoint.server_port)
    api.edit("PowerConfig", "power-config", clusterStrategy={"topology": {"pinning": True}})
    api.create(latency_profile("elastic", endpoint.server_port),
               selecting_workload("web", "elastic", {"min": 2, "max": 2}, namespaces=["default"]))
    node.start("--remote-runtime-endpoint", f"unix://{runtime.socket}")
    for name, address in {"calm": "127.0.0.2", "hurried": "127.0.0.3"}.items():
        node.kubelet.addresses[name] = address
        node.kubelet.run_as(name, {"main": []}, container("main", None, "100m"))

    eventually(lambda: node.machine.mhz(14, 15), {(LOWEST_MHZ, LOWEST_MHZ)})
    hurried.load = 0.5
    eventually(lambda: 2300 <= node.ceiling_mhz(15) < HIGHEST_MHZ)
    eventually(lambda: (pods := latency_of(node))["calm"]["neededKHz"]
               <= pods["hurried"]["neededKHz"])
    node.kubelet.remove("hurried")
    hurried.load = 0
    eventually(lambda: node.ceiling_mhz(15), LOWEST_MHZ)
