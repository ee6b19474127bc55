"""The ways in which a kubelet's PodResources service misleads, refuses or is away."""

import pytest

from lab.kubelet import container
from lab.objects import PERFORMANCE, SHARED, STOCK, power
from lab.podresources import PodResources
from lab.wait import eventually, steadily


@pytest.fixture
def busy(waiting):
    """With the pod `old` on CPU 4."""
    waiting.kubelet.run("old", "performance", [4])
    waiting.start().await_ready()
    assert waiting.machine.each(4, 6) == [PERFORMANCE, SHARED]
    return waiting


def test_a_pod_that_is_first_listed_without_its_cpus(api, busy):
    busy.kubelet.grants["default", "new"] = {"main": []}
    busy.kubelet.bind("new", container("main", "performance", 1))
    busy.kubelet.await_calls(3)
    busy.kubelet.grants["default", "new"] = {"main": [6]}
    eventually(lambda: busy.machine.limits(6), PERFORMANCE)
    assert api.events("new") == []


@pytest.mark.parametrize("trouble", ["forgetful", "exhausted"])
def test_an_empty_list_or_a_refusal_releases_nothing(api, busy, trouble):
    setattr(busy.kubelet, trouble, True)
    busy.kubelet.admit("new", "performance", [6])
    busy.kubelet.await_calls(2)
    steadily(lambda: busy.machine.each(4, 6), [PERFORMANCE, SHARED])
    setattr(busy.kubelet, trouble, False)
    eventually(lambda: busy.machine.mhz(4, 6), {PERFORMANCE})
    assert api.events("old") + api.events("new") == []


def test_an_agent_that_starts_beside_a_forgetful_kubelet_releases_nothing(busy):
    busy.agent.kill()
    busy.kubelet.forgetful = True
    busy.agent.start()
    busy.kubelet.await_calls(2)
    steadily(lambda: busy.machine.limits(4), PERFORMANCE)
    busy.kubelet.forgetful = False
    busy.await_ready()
    assert busy.machine.limits(4) == PERFORMANCE


def test_a_kubelet_restart(busy):
    busy.kubelet.stop()
    busy.kubelet.admit("new", "performance", [6])
    steadily(lambda: busy.machine.limits(4), PERFORMANCE)
    busy.kubelet.start()
    eventually(lambda: busy.machine.mhz(4, 6), {PERFORMANCE})


def test_while_the_kubelet_is_silent_only_node_wide_controls_apply(api, waiting):
    api.create(power("Uncore", "node-a", sysMax=2000000))
    waiting.kubelet.run("app", "performance", [4])
    waiting.kubelet.stop()
    waiting.start()
    eventually(lambda: (waiting.machine.uncore(0), waiting.http("/readyz")[0]), ((1200, 2000), 503))
    steadily(lambda: (waiting.machine.mhz(4, 6), waiting.http("/readyz")[0]), ({STOCK}, 503))
    waiting.kubelet.start()
    waiting.await_ready()
    assert waiting.machine.each(4, 6) == [PERFORMANCE, SHARED]


def test_no_kubelet_is_needed_while_no_pod_asks(waiting):
    waiting.kubelet.stop()
    waiting.start().await_ready()
    assert waiting.machine.limits(4) == SHARED


def test_cpus_from_a_resource_claim_come_from_the_dra_socket(busy):
    driver = PodResources(busy.kubelet.socket.with_name("cci-dra-driver-podrsc.sock"))
    busy.bench.cleanup.callback(driver.stop)
    driver.grants["default", "claimant"] = {"main": [6, 7]}
    main = container("main", "performance", 2, {"cpu": None})
    main["resources"]["claims"] = [{"name": "cpus"}]
    busy.kubelet.run_as("claimant", {"main": []}, main,
                        resourceClaims=[{"name": "cpus", "resourceClaimName": "cpus"}])
    eventually(lambda: busy.machine.mhz(4, 6, 7), {PERFORMANCE})
