"""An agent while the API server is out of reach: the checkpoint and the kubelet's port."""

import contextlib
import json
import math
import shutil
import time

import pytest

from lab.kubelet_port import KubeletPort
from lab.objects import PERFORMANCE, SHARED, STOCK
from lab.wait import eventually, steadily

CHECKPOINT = "config_manager_checkpoint"

# Format 1, as released.
RELEASED = """{"version":1,"checksum":"d3bef490a669a540",
"state":{"node":"node-a","namespace":"intel-power",
"bootId":"","confirmedAt":1798216000,"objects":{"powerconfigs":[{"metadata":{"name":"c",
"namespace":"intel-power","uid":"1"},"spec":{}}],"powerprofiles":[{"metadata":{"name":"slow",
"namespace":"intel-power","uid":"2"},"spec":{"name":"slow","max":1200,"shared":true}}],
"powerworkloads":[{"metadata":{"name":"w","namespace":"intel-power","uid":"3"},"spec":{"name":"w",
"allCores":true,"powerProfile":"slow"}}],"nodes":[{"metadata":{"name":"node-a"}}]}}}"""


@pytest.fixture
def node(waiting, via_proxy):
    """Not started. It reaches the API through the proxy."""
    waiting.start = lambda *flags: waiting.launch("--kubeconfig", via_proxy, *flags)
    return waiting


def cut_off(proxy):
    refusal = proxy.refuse(lambda request: True, 503, math.inf)
    proxy.cut()
    return refusal


def leave_checkpoint(node, *flags):
    node.start(*flags)
    eventually(lambda: node.machine.mhz(2, 15), {SHARED})
    assert node.agent.stop() == 0


def reboot(node):
    shutil.rmtree(node.run_dir)
    node.machine.reboot()
    node.kubelet.grants.clear()


def test_a_restart_keeps_the_pods_and_a_boot_does_not(api, node, proxy):
    folder = node.home / "elsewhere/checkpoints"
    node.kubelet.run("app", "performance", [4])
    node.start("--checkpoint-manager-directory", folder)
    eventually(lambda: node.machine.each(3, 4), [SHARED, PERFORMANCE])
    eventually((folder / CHECKPOINT).exists)
    node.agent.kill()
    outage, saved = cut_off(proxy), (folder / CHECKPOINT).read_text()

    written_ns = node.machine.last_write_ns()
    node.agent.start()
    node.await_ready()
    assert node.machine.last_write_ns() == written_ns
    assert "following the checkpoint" in node.ask("status").stdout
    assert node.agent.stop() == 0

    reboot(node)
    node.agent.start()
    eventually(lambda: node.machine.each(3, 4), [SHARED, SHARED])
    assert (folder / CHECKPOINT).read_text() == saved, "using it must not renew it"

    api.edit("PowerProfile", "thrifty", max=1300)
    node.kubelet.remove("app")
    outage.times = 0
    eventually(lambda: node.machine.limits(3), (1000, 1300))
    eventually(lambda: '"max":1300' in (folder / CHECKPOINT).read_text())
    eventually(lambda: "checkpoint" in node.ask("status").stdout, False)


def test_a_checkpoint_of_format_1_opens(node, proxy):
    node.state_dir.mkdir()
    (node.state_dir / CHECKPOINT).write_text(RELEASED)
    cut_off(proxy)
    node.start("--config-checkpoint-grace-time", "1000000h")
    eventually(lambda: node.machine.mhz(0, 15), {(1000, 1200)})


def test_its_age_counts_from_the_last_contact_and_an_old_one_is_not_used(node, proxy):
    def confirmed_s():
        return json.loads((node.state_dir / CHECKPOINT).read_text())["state"]["confirmedAt"]
    node.start("--config-checkpoint-grace-time", "1s")
    eventually((node.state_dir / CHECKPOINT).exists)
    first_s = confirmed_s()
    eventually(lambda: confirmed_s() > first_s)
    node.agent.kill()
    reboot(node)
    cut_off(proxy)
    eventually(lambda: time.time() > confirmed_s() + 2)
    node.agent.start()
    node.await_log("older than --config-checkpoint-grace-time")
    assert (node.machine.mhz(2, 15), node.http("/readyz")[0]) == ({STOCK}, 503)


@pytest.mark.parametrize("damage, cause", [
    (lambda text: text[:len(text) // 2], "cut short"),
    (lambda text: text.replace('"max":1500', '"max":3500'), "checksum"),
], ids=["truncated", "altered"])
def test_a_damaged_checkpoint_is_set_aside(node, proxy, damage, cause):
    leave_checkpoint(node)
    file = node.state_dir / CHECKPOINT
    file.write_text(damaged := damage(file.read_text()))
    reboot(node)
    cut_off(proxy)
    node.start("--config-skip-failed-dynamic-update=false")
    assert node.agent.wait() == 2
    node.await_log("damaged", str(file), cause)
    node.await_log("--config-skip-failed-dynamic-update=false", "does not answer")
    assert (file.exists(), file.with_suffix(".damaged").read_text()) == (False, damaged)
    assert node.machine.mhz(2, 15) == {STOCK}


def test_a_checkpoint_from_a_later_release_is_not_overwritten(node):
    later = RELEASED.replace('"version":1', '"version":2')
    node.state_dir.mkdir()
    (node.state_dir / CHECKPOINT).write_text(later)
    leave_checkpoint(node)
    node.await_log("from a later release", "set aside")
    assert (node.state_dir / f"{CHECKPOINT}.damaged").read_text() == later
    assert json.loads((node.state_dir / CHECKPOINT).read_text())["version"] == 1


def test_objects_that_cannot_be_watched_are_read_once_a_ttl(api, node, proxy):
    proxy.refuse(lambda request: request.is_watch, 502, math.inf)
    node.start("--config-ttl", "700ms")
    eventually(lambda: node.machine.limits(2), SHARED)
    api.edit("PowerProfile", "thrifty", max=1300)
    eventually(lambda: node.machine.limits(2), (1000, 1300))
    eventually(lambda: len(proxy.lists("powerprofiles")) >= 4)
    times = [request.time for request in proxy.lists("powerprofiles")]
    assert min(later - earlier for earlier, later in zip(times, times[1:])) >= 0.69


def test_the_kubelet_s_port_supplies_pods_only_while_the_api_is_down(bench, node, proxy):
    port = bench.cleanup.enter_context(contextlib.closing(KubeletPort()))
    node.kubelet.run("app", "performance", [4])
    node.start("--kubelet-read-only-port", port.port)
    eventually(lambda: node.machine.limits(4), PERFORMANCE)
    assert port.calls == 0

    # A kubelet that has not heard from the API either knows only its static pods.
    port.add("static", "performance", 1)
    node.kubelet.grants["default", "static"] = {"main": [5]}
    outage = cut_off(proxy)
    eventually(lambda: node.machine.limits(5), PERFORMANCE)
    steadily(lambda: node.machine.limits(4), PERFORMANCE, 0.3)
    grant = node.kubelet.grants.pop(("default", "app"))
    port.add("newer", None, 1, source="api")
    eventually(lambda: node.machine.each(4, 5), [SHARED, PERFORMANCE])

    node.kubelet.grants["default", "app"] = grant
    outage.times = 0
    eventually(lambda: node.machine.each(4, 5), [PERFORMANCE, SHARED])
