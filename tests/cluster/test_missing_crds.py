"""A kind whose CRD is missing, and the 404s that only look as if it were."""

import contextlib
import math

import pytest

from lab.api import CRDS, path_of, read_manifests
from lab.bench import CHECKOUT
from lab.objects import (GROUP, PLURALS, SHARED, STOCK, STOCK_UNCORE, config, power, profile,
                         shared_pool)
from lab.wait import eventually, eventually_says, steadily
from lab.webhook import Webhook


@contextlib.contextmanager
def without_crds(api, *kinds):
    crds = [crd for crd in read_manifests(CHECKOUT / "config/crd")
            if crd["spec"]["names"]["kind"] in kinds]
    for crd in crds:
        api.call("DELETE", f"{CRDS}/{crd['metadata']['name']}")
    try:
        for kind in kinds:
            eventually(lambda: api.attempt("GET", path_of(kind))[0], 404)
        yield
    finally:
        api.create(*crds)
        for kind in kinds:
            eventually(lambda: api.attempt("GET", path_of(kind))[0], 200)


def test_a_missing_kind_is_named_stops_nothing_and_is_picked_up(site, api):
    named = f"does not have the CRD uncores.{GROUP}"
    node = site.node()
    api.create(config(), *shared_pool())
    with without_crds(api, "Uncore"):
        webhook = Webhook(site)
        node.start().await_ready()
        assert node.machine.mhz(2, 15) == {SHARED}
        eventually(lambda: api.ready("PowerProfile", "thrifty"), ("True", "Accepted"))
        assert webhook.denial(profile("gold", 3000, 3600)) == ""
        eventually_says(lambda: api.errors("PowerNode", "node-a"), named)
        eventually_says(webhook.operator.lines, named)
        node.await_log(named)
        assert named in node.ask("status").stdout
    api.create(power("Uncore", "node-a", sysMax=2000000))
    eventually(lambda: node.machine.uncore(0), (STOCK_UNCORE[0], 2000))
    eventually(lambda: api.errors("PowerNode", "node-a"), [])


@pytest.mark.parametrize("kinds", [["PowerWorkload"], list(PLURALS)], ids=["one", "all"])
def test_a_crd_that_is_deleted_unseen_takes_its_objects_with_it(api, waiting, kinds):
    waiting.start().await_ready()
    eventually((waiting.state_dir / "config_manager_checkpoint").exists)
    waiting.agent.kill()
    assert waiting.machine.limits(2) == SHARED
    with without_crds(api, *kinds):
        waiting.agent.start()
        eventually(lambda: waiting.machine.limits(2), STOCK)


@pytest.mark.parametrize("lost", ["/powerconfigs", f"/apis/{GROUP}", "/"],
                         ids=["kind", "group", "everything"])
def test_a_404_from_a_proxy_removes_nothing(waiting, proxy, via_proxy, lost):
    def await_doubt():
        lists = len(proxy.lists("powerconfigs"))
        eventually(lambda: len(proxy.lists("powerconfigs")) >= lists + 3)
        waiting.await_ready()
        steadily(lambda: waiting.machine.limits(2), SHARED, 0.5)
        assert "CRD power" not in waiting.ask("status").stdout

    waiting.start(kubeconfig=via_proxy).await_ready()
    eventually((waiting.state_dir / "config_manager_checkpoint").exists)
    proxy.refuse(lambda request: lost in request.path, 404, math.inf)
    proxy.cut()
    await_doubt()
    waiting.agent.kill()
    waiting.agent.start()
    await_doubt()


def test_a_server_that_is_not_ready_is_not_believed(api, waiting, proxy, via_proxy):
    waiting.start(kubeconfig=via_proxy).await_ready()
    eventually((waiting.state_dir / "config_manager_checkpoint").exists)
    waiting.agent.kill()
    starting = proxy.refuse(lambda request: request.path == "/readyz", 500, math.inf)
    with without_crds(api, *PLURALS):
        waiting.agent.start()
        waiting.await_log("following the checkpoint")
        steadily(lambda: waiting.machine.limits(2), SHARED, 0.5)
        starting.times = 0
        eventually(lambda: waiting.machine.limits(2), STOCK)


def test_a_command_names_a_missing_kind_and_doubts_any_other_404(bench, api, proxy, via_proxy):
    def uninstall():
        return bench.run("uninstall", "--kubeconfig", via_proxy, "--timeout", 1)

    with without_crds(api, "TimeOfDayCronJob"):
        done = uninstall()
    assert done.returncode == 0
    assert done.stderr.count(f"does not have the CRD timeofdaycronjobs.{GROUP}") == 1

    proxy.refuse(lambda request: request.path.endswith("/powernodes"), 404, math.inf)
    done = uninstall()
    assert done.returncode == 2 and "HTTP 404" in done.stderr
