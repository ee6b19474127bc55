"""etcd goes back to a backup, and the versions that the daemons know are in its future."""

import contextlib
import json

from lab.api import path_of
from lab.objects import PERFORMANCE, SHARED
from lab.relay import Relay
from lab.wait import eventually


def version_of(api):
    return int(api.call("GET", path_of("Namespace"))["metadata"]["resourceVersion"])


def write_until(api, version):
    while (now := version_of(api)) < version:
        api.label("Namespace", "other", {"written-at": str(now)})


def diverge(cluster, node):
    """Makes a backup, and then changes that a restore will undo."""
    cluster.back_up()
    write_until(cluster.api, version_of(cluster.api) + 200)
    cluster.api.edit("PowerProfile", "thrifty", max=1800)
    node.kubelet.run("app", "performance", [4])
    eventually(lambda: node.machine.each(2, 4), [(1000, 1800), PERFORMANCE])


def test_the_agent_and_the_operator_follow_a_restore(cluster, api, node):
    diverge(cluster, node)
    eventually(lambda: api.ready("PowerProfile", "thrifty"), ("True", "Accepted"))
    cluster.restore()
    eventually(lambda: node.machine.mhz(2, 4), {SHARED}, 60)
    api.edit("PowerProfile", "thrifty", max=1300)
    eventually(lambda: (node.machine.limits(2), api.ready("PowerProfile", "thrifty")),
               ((1000, 1300), ("True", "Accepted")), 60)

    assert node.agent.stop() == 0
    checkpoint = json.loads((node.state_dir / "config_manager_checkpoint").read_text())
    assert checkpoint["state"]["podsVersion"] <= version_of(api)


def test_a_restore_is_noticed_although_the_versions_have_caught_up(bench, cluster, api, waiting):
    relay = bench.cleanup.enter_context(contextlib.closing(Relay(cluster.port)))
    waiting.start(kubeconfig=cluster.write_kubeconfig(waiting.home / "kubeconfig", relay.port))
    diverge(cluster, waiting)
    known = version_of(api)
    relay.accepting = False
    cluster.restore()
    write_until(api, known + 1)
    relay.accepting = True
    eventually(lambda: waiting.machine.mhz(2, 4), {SHARED}, 60)


def test_an_agent_starts_with_a_checkpoint_from_before_the_restore(cluster, waiting):
    diverge(cluster, waiting.start())
    assert waiting.agent.stop() == 0
    cluster.restore()
    waiting.agent.start()
    eventually(lambda: waiting.machine.mhz(2, 4), {SHARED}, 60)
