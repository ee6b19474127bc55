"""PowerBudget, on simulated servers."""

import shutil
import threading

import pytest

from lab import scrape, server
from lab.objects import SELECTED, config, power
from lab.powered import PoweredNode
from lab.wait import comes_to_rest, eventually, eventually_says, steadily

RACK = {"rack": "7"}
RATED_WATTS = 2 * server.RATED_WATTS
ACCEPTED = ("True", "Accepted")


def budget(watts, name="rack", **spec):
    return power("PowerBudget", name,
                 **{"nodeSelector": {"matchLabels": RACK}, "watts": watts, "period": "1s", **spec})


def limit(node):
    return node.server.limit_watts(0) + node.server.limit_watts(1)


def await_accepted(api):
    eventually(lambda: api.ready("PowerBudget", "rack"), ACCEPTED)


class Auditor:
    """Notes the greatest sum of the nodes' limits. It reads twice, since reads are not atomic."""

    def __init__(self, nodes):
        self.nodes, self.most_watts, self.stopping = nodes, 0, threading.Event()
        self.thread = threading.Thread(target=self.watch)
        self.thread.start()

    def watch(self):
        while not self.stopping.wait(0.005):
            first, second = ([node.server.limit_watts(package) for node in self.nodes
                              for package in (0, 1)] for _ in range(2))
            self.most_watts = max(self.most_watts, sum(map(min, first, second)))

    def close(self):
        self.stopping.set()
        self.thread.join()


@pytest.fixture
def operator(site, api):
    api.create(config(powerProfiles=[]))
    return site.operator()


@pytest.fixture
def nodes(site, api, operator):
    """A busy node and an idle one, with 260 W between them. The test must keep within that."""
    nodes = [PoweredNode(site, name, RACK).start() for name in ("busy", "idle")]
    nodes[0].add_job(range(16), 1)
    api.create(budget(260))
    await_accepted(api)
    auditor = nodes[0].closing(Auditor(nodes))
    eventually(lambda: limit(nodes[0]) > 180)
    yield nodes
    assert auditor.most_watts <= 260


def swap_loads(busy, idle):
    busy.server.jobs, idle.server.jobs = [], busy.server.jobs


def test_watts_follow_the_load_to_each_socket_and_then_nothing_is_written(api, nodes, operator):
    busy, idle = nodes
    swap_loads(busy, idle)
    idle.server.jobs[0].cpus = list(range(0, 16, 2))
    idle.add_job([1], 1)
    busy.add_job(range(16), 0.2)
    eventually(lambda: idle.server.limit_watts(0) > 110 and idle.server.limit_watts(1) < 60)
    comes_to_rest(lambda: [api.version("PowerBudget", "rack"),
                           *(api.version("PowerShare", node.name) for node in nodes)], 4)
    assert api.status("PowerBudget", "rack")["usedWatts"] == pytest.approx(
        sum(busy.server.watts + idle.server.watts), rel=0.12)
    (share,) = idle.status()["budgetMembers"]
    assert (share["budget"], share["confirmed"]) == ("rack", True)
    assert share["grantedWatts"] >= limit(idle)
    port = int(operator.argv[-1].removeprefix("127.0.0.1:"))
    assert scrape.series(scrape.get(port, "/metrics")[1], "wattle_budget_watts") == [
        ({"budget": "rack"}, 260)]
    listing = idle.bench.run("status", "--kubeconfig", idle.cluster.kubeconfig).stdout
    assert "GRANTED W" in listing and str(share["grantedWatts"]) in listing


def test_a_stopped_agent_leaves_its_limit_and_keeps_its_watts_until_released(api, nodes):
    busy, idle = nodes
    assert busy.agent.stop() == 0
    held_watts = limit(busy)
    assert 180 < held_watts < 260
    idle.add_job(range(16), 1)
    eventually(lambda: api.ready("PowerBudget", "rack"), ("Unknown", "Unconfirmed"))
    assert "busy" in api.ready_message("PowerBudget", "rack")
    steadily(lambda: (limit(busy), limit(idle) <= 260 - held_watts), (held_watts, True))

    for zone in busy.server.zones:  # It is switched off.
        zone.write("constraint_0_power_limit_uw", 0)
    api.edit("PowerBudget", "rack", releasedNodes=["busy"])
    eventually(lambda: limit(idle) > 200)


def test_crashes_of_every_part_breach_nothing(api, nodes, operator):
    busy, idle = nodes
    for victim in ("share", "hardware", None):
        swap_loads(busy, idle)
        busy, idle = idle, busy
        for node in nodes:
            if victim:
                node.agent.signal_worker(victim)
            else:
                node.agent.kill()
                node.agent.start()
        operator.kill()
        operator.start()
        eventually(lambda: limit(busy) > 180, seconds=60)


def test_a_bad_edit_or_a_second_budget_changes_nothing(api, nodes):
    api.edit("PowerBudget", "rack", watts=1000, period="soon")
    api.create(budget(1000, "second"))
    eventually_says(lambda: api.errors("PowerBudget", "rack"), "spec.period", "last good")
    eventually_says(lambda: api.errors("PowerBudget", "second"), "older PowerBudget rack")
    swap_loads(*nodes)
    eventually(lambda: limit(nodes[1]) > 180)


def test_a_reboot_applies_the_grant_without_the_api_and_a_deletion_lifts_it(site, api, operator,
                                                                            proxy, via_proxy):
    node = PoweredNode(site, labels=RACK).start(kubeconfig=via_proxy)
    api.create(budget(150))
    await_accepted(api)
    node.agent.kill()
    node.server.close()
    node.machine.reboot()
    node.server = node.closing(server.Server(node.machine))
    shutil.rmtree(node.run_dir)
    with proxy.holding(lambda request: True):
        node.agent.start()
        eventually(lambda: limit(node) <= 150)

    api.delete("PowerBudget", "rack")
    eventually(lambda: limit(node), RATED_WATTS)
    eventually(lambda: api.items("PowerShare"), [])


def test_a_node_that_leaves_or_is_uninstalled_has_its_originals(site, api, operator):
    nodes = [PoweredNode(site, name, RACK).start() for name in ("leaves", "stays")]
    api.create(budget(200))
    await_accepted(api)
    api.label("Node", "leaves", {"rack": None})
    eventually(lambda: limit(nodes[0]), RATED_WATTS)
    assert limit(nodes[1]) <= 200
    api.delete("PowerConfig", "power-config")
    eventually(lambda: limit(nodes[1]), RATED_WATTS)


def test_what_cannot_be_met_is_reported(site, api, operator):
    node = PoweredNode(site, labels=RACK).start()
    site.node("no-rapl", labels=SELECTED | RACK | {"power.intel.com/rated-watts": "300"}).start()
    api.create(budget(400))
    eventually_says(lambda: api.errors("PowerBudget", "rack"), "no-rapl", "its rated power")
    eventually(lambda: 90 < limit(node) <= 100)

    api.edit("PowerBudget", "rack", nodeMinWatts=120)
    eventually(lambda: api.ready("PowerBudget", "rack"), ("False", "Infeasible"))
    eventually(lambda: 110 < limit(node) <= 120)
