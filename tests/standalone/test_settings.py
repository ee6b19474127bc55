"""The agent's settings that need no cluster."""

import contextlib
import time

import pytest

from lab.kubelet_port import KubeletPort
from lab.objects import PERFORMANCE, SHARED, STOCK, config, shared_pool
from lab.podresources import PodResources
from lab.standalone import Standalone
from lab.wait import eventually, steadily


@pytest.fixture
def host(bench):
    host = Standalone(bench)
    host.apply(config(), *shared_pool())
    return host


@pytest.fixture
def port(bench):
    return bench.cleanup.enter_context(contextlib.closing(KubeletPort()))


@pytest.fixture
def kubelet(host):
    sockets = host.machine.root / "var/lib/kubelet/pod-resources"
    sockets.mkdir(parents=True)
    kubelet = PodResources(sockets / "kubelet.sock")
    host.bench.cleanup.callback(kubelet.stop)
    return kubelet


def test_the_locking_file_keeps_out_an_agent_with_another_run_directory(bench, host):
    lock, rival = host.home / "deep/down/lock", Standalone(bench)
    host.start("--locking-file", lock)
    rival.launch("--manifests", rival.folder, "--locking-file", lock)
    rival.await_log("holds the lock", str(lock))
    assert rival.agent.workers() == {}
    assert host.agent.stop() == 0
    rival.await_ready()
    assert lock.exists()


def test_the_locking_file_may_be_the_run_directory_s_own(host):
    host.start("--locking-file", host.run_dir / "lock")
    assert host.machine.limits(2) == SHARED


def test_a_failed_first_load_can_be_fatal_but_a_later_one_is_not(host):
    bad = host.folder / "bad.yaml"
    host.save(bad, "kind: [")
    host.launch("--manifests", host.folder, "--config-skip-failed-dynamic-update=false")
    assert host.agent.wait() == 2
    host.await_log("--config-skip-failed-dynamic-update=false", "bad.yaml")

    bad.unlink()
    host.start("--config-skip-failed-dynamic-update=false")
    host.save(host.folder / "later.yaml", "kind: [")
    host.await_log("later.yaml")
    host.agent.signal_worker("api")
    steadily(lambda: host.agent.running, True, 0.5)


@pytest.mark.parametrize("flag, words", [
    ("--config-ttl=15", "such as 30s"),
    ("--kubelet-read-only-port=70000", "expected a port"),
    ("--kubelet-pod-cache-sync-max-rate=0", "1 or more"),
    ("--remote-runtime-endpoint=tcp://localhost:1", "unix://"),
    ("--reserved-resource-for-report=memory=5GB", '"5GB"'),
    ("--reserved-resource-for-allocate=cpus=1", "cpus: unknown field"),
])
def test_a_bad_flag_is_named(bench, host, flag, words):
    done = bench.run(*host.agent_arguments("--manifests", host.folder, flag))
    assert done.returncode == 2
    assert flag.split("=")[0] in done.stderr and words in done.stderr


def test_pods_come_from_the_port_as_soon_as_their_cgroup_is_there(host, port, kubelet):
    cgroups = host.machine.root / "sys/fs/cgroup/kubepods.slice"
    cgroups.mkdir(parents=True)
    port.add("resident", None, 1)
    host.start("--kubelet-read-only-port", port.port, "--kubelet-pod-cache-sync-period", "1h")
    assert host.machine.limits(4) == SHARED

    port.add("app", "performance", 1)
    kubelet.grants["default", "app"] = {"main": [4]}
    (cgroups / "kubepods-pod1.slice").mkdir()
    eventually(lambda: host.machine.limits(4), PERFORMANCE)

    for reply in (b'{"kind": "PodList", "items": null}', b"<html>"):
        port.reply, calls = reply, port.calls
        eventually(lambda: port.calls > calls + 1)
        assert host.machine.limits(4) == PERFORMANCE
    host.await_log("not a list of pods")

    del port.pods["app"]
    port.reply = b""
    (cgroups / "kubepods-pod1.slice").rmdir()
    eventually(lambda: host.machine.limits(4), SHARED)


def test_without_a_source_of_pods_exclusive_cpus_still_stay_out_of_the_pool(host, kubelet):
    kubelet.grants["default", "app"] = {"main": [4, 5]}
    host.start("--kubelet-pod-cache-sync-period=100ms")
    assert host.machine.each(4, 5, 6) == [STOCK, STOCK, SHARED]
    kubelet.grants = {("default", "other"): {"main": [6]}}
    eventually(lambda: host.machine.each(4, 5, 6), [SHARED, SHARED, STOCK])


def test_calls_to_the_kubelet_keep_to_the_rate_and_the_period(host, port, kubelet):
    port.add("app", "performance", 1)
    kubelet.grants["default", "app"] = {"main": [4]}
    began = time.monotonic()
    host.start("--kubelet-read-only-port", port.port, "--kubelet-pod-cache-sync-period", "1ms",
               "--kubelet-pod-cache-sync-max-rate", 10, "--kubelet-pod-cache-sync-burst-bulk", 3)
    eventually(lambda: min(kubelet.calls, port.calls) >= 15)
    assert max(kubelet.calls, port.calls) <= 3 + 10 * (time.monotonic() - began)
