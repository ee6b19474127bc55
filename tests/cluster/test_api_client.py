"""Lists, watches and writes against a real API server, over a path that misbehaves."""

import contextlib
import time

import pytest

from lab.objects import BASE_PROFILES, PERFORMANCE, SHARED, STOCK, pinned_workload, profile
from lab.relay import Relay
from lab.wait import eventually, steadily

RAISED = (1000, 2000)
READ_BACK_SECONDS = 10


@pytest.fixture
def relay(site):
    return site.bench.cleanup.enter_context(contextlib.closing(Relay(site.cluster.port)))


@pytest.fixture
def relayed(cluster, waiting, relay):
    waiting.start(kubeconfig=cluster.write_kubeconfig(waiting.home / "kubeconfig", relay.port))
    waiting.await_ready()
    return waiting


def profiles(watch):
    return lambda request: (request.method == "GET" and request.is_watch == watch
                            and request.path.endswith("/powerprofiles"))


def node_status(request):
    return request.method != "GET" and request.path == "/api/v1/nodes/node-a/status"


def test_a_long_list_comes_in_pages(api, waiting, proxy, via_proxy):
    waiting.start(kubeconfig=via_proxy).await_ready()
    page = int(proxy.lists("powerprofiles")[0].query["limit"])
    assert waiting.agent.stop() == 0
    elsewhere = {"matchLabels": {"rack": "elsewhere"}}
    api.create(*(profile(f"a-{n}", nodeSelector=elsewhere) for n in range(page)))
    api.edit("PowerProfile", "thrifty", max=2000)
    waiting.agent.start()
    eventually(lambda: waiting.machine.limits(2), RAISED)
    assert "continue" in proxy.lists("powerprofiles")[-1].query


@pytest.mark.parametrize("plural", ["pods", "powerworkloads"])
def test_a_search_is_repeated_in_the_cache_unless_it_is_behind(waiting, proxy, via_proxy, plural):
    def asks(is_watch):
        return lambda request: request.is_watch == is_watch and request.path.endswith(plural)

    waiting.start(kubeconfig=via_proxy).await_ready()
    proxy.refuse(asks(is_watch=True), 410)
    proxy.refuse(asks(is_watch=False), 429)
    proxy.refuse(asks(is_watch=False), 504)
    proxy.cut()
    eventually(lambda: [(request.query.get("resourceVersionMatch"), request.status)
                        for request in proxy.lists(plural)],
               [(None, 200), ("NotOlderThan", 429), ("NotOlderThan", 504), (None, 200)])
    assert not any("limit" in request.query for request in proxy.lists(plural))


def test_a_broken_watch_resumes_where_it_was(api, waiting, proxy, via_proxy):
    waiting.start(kubeconfig=via_proxy).await_ready()
    api.edit("PowerProfile", "thrifty", max=1800)
    version = api.get("PowerProfile", "thrifty")["metadata"]["resourceVersion"]
    eventually(lambda: waiting.machine.limits(2), (1000, 1800))
    proxy.cut()
    api.edit("PowerProfile", "thrifty", max=2000)
    eventually(lambda: waiting.machine.limits(2), RAISED)
    eventually(lambda: len(proxy.watches("powerprofiles")) > 1)
    resumed = proxy.watches("powerprofiles")[-1].query
    assert int(resumed["resourceVersion"]) >= int(version)
    assert resumed["allowWatchBookmarks"] == "true"
    assert len(proxy.lists("powerprofiles")) == 1


def test_a_watch_refused_with_410_lists_again(api, waiting, proxy, via_proxy):
    proxy.refuse(profiles(watch=True), 410)
    waiting.start(kubeconfig=via_proxy)
    eventually(lambda: len(proxy.lists("powerprofiles")), 2)
    api.edit("PowerProfile", "thrifty", max=2000)
    eventually(lambda: waiting.machine.limits(2), RAISED)


def test_changes_that_a_restarted_server_has_forgotten_are_found(cluster, api, relayed, relay):
    """The new server's history starts after them, so it ends the resumed watch with a 410."""
    api.create(pinned_workload("pinned", "performance", [4]))
    eventually(lambda: relayed.machine.limits(4), PERFORMANCE)
    relay.accepting = False
    relay.cut()
    api.delete("PowerWorkload", "pinned")
    api.edit("PowerProfile", "thrifty", max=2000)
    with cluster.outage():
        steadily(lambda: relayed.machine.each(2, 4), [SHARED, PERFORMANCE])
    relay.accepting = True
    eventually(lambda: relayed.machine.mhz(2, 4), {RAISED}, 90)


def test_a_silently_dead_connection_is_noticed(api, relayed, relay):
    assert relay.connections == 1  # everything shares one HTTP/2 connection
    relay.silence()
    api.edit("PowerProfile", "thrifty", max=2000)
    eventually(lambda: relayed.machine.limits(2), RAISED, 90)
    assert relay.connections > 1


@pytest.mark.parametrize("matches", [profiles(watch=False), profiles(watch=True), node_status],
                         ids=["list", "watch", "write"])
def test_retry_after_is_obeyed(waiting, proxy, via_proxy, matches):
    proxy.refuse(matches, 429, retry_after=2)
    waiting.start(kubeconfig=via_proxy)
    eventually(lambda: [request.status for request in proxy.requests if matches(request)][:2],
               [429, 200])
    refused, retried, *_ = filter(matches, proxy.requests)
    assert retried.time - refused.time >= 1.99
    eventually(lambda: (waiting.machine.limits(2), set(waiting.capacity())),
               (SHARED, set(BASE_PROFILES)))


@pytest.mark.parametrize("status", [409, 500])
def test_a_refused_write_is_sent_again(waiting, proxy, via_proxy, status):
    refusal = proxy.refuse(node_status, status, times=2)
    waiting.start(kubeconfig=via_proxy)
    eventually(lambda: set(waiting.capacity()), set(BASE_PROFILES))
    assert refusal.times == 0


def is_event(request):
    return request.path.endswith("/events")


def cause_events(node, proxy, count):
    for number in range(count):
        node.kubelet.run(f"app-{number}", "missing", [4 + number])
    eventually(lambda: any(map(is_event, proxy.requests)))


def test_events_that_get_no_answer_hold_up_no_other_write(api, waiting, proxy, via_proxy):
    waiting.start(kubeconfig=via_proxy).await_ready()
    with proxy.holding(is_event):
        cause_events(waiting, proxy, 12)
        eventually(lambda: sum(map(is_event, proxy.requests)) >= 4)
        api.create(profile("gold", 3000, 3600))
        eventually(lambda: "gold" in waiting.capacity())
        assert sum(map(is_event, proxy.requests)) == 4, "it waited for an Event to time out"
    eventually(lambda: len(api.events("app-11")), 1)


def test_events_that_are_throttled_hold_up_no_other_write(api, waiting, proxy, via_proxy):
    proxy.refuse(is_event, 429, retry_after=300)
    waiting.start(kubeconfig=via_proxy).await_ready()
    cause_events(waiting, proxy, 1)
    api.create(profile("gold", 3000, 3600))
    eventually(lambda: "gold" in waiting.capacity())


def test_a_refused_tuned_event_is_sent_again_after_the_pod_is_reported(api, site, waiting, proxy,
                                                                       via_proxy):
    site.operator()
    waiting.start(kubeconfig=via_proxy)
    eventually(lambda: api.ready("PowerNode", "node-a"), ("True", "Applied"))
    proxy.refuse(is_event, 503, times=4)
    waiting.kubelet.run("app", "performance", [4])
    eventually(lambda: len(api.events("app", of_type="Normal")), 1)


def test_nothing_is_written_until_every_list_is_in(waiting, proxy, via_proxy):
    waiting.kubelet.run("app", "performance", [4])
    refusal = proxy.refuse(lambda request: request.path.endswith("/pods"), 503, times=1000)
    waiting.start(kubeconfig=via_proxy)
    eventually(lambda: bool(proxy.watches("powerworkloads")))
    steadily(lambda: waiting.machine.mhz(2, 4), {STOCK})
    refusal.times = 0
    eventually(lambda: waiting.machine.each(2, 4), [SHARED, PERFORMANCE])


def test_an_agent_minds_its_own_node(site, api, waiting, proxy, via_proxy):
    site.operator()
    waiting.start(kubeconfig=via_proxy).kubelet.run("app", "missing", [4])
    eventually(lambda: (len(api.events("app")), api.ready("PowerNode", "node-a")),
               (1, ("True", "Applied")))
    for plural, selector in (("pods", "spec.nodeName=node-a"), ("nodes", "metadata.name=node-a"),
                             ("powernodes", "metadata.name=node-a")):
        reads = proxy.lists(plural) + proxy.watches(plural)
        assert reads and all(selector in read.query["fieldSelector"] for read in reads)
    assert all("generated" in read.query["labelSelector"] for read in proxy.lists("powerworkloads"))
    power_node = "/apis/power.intel.com/v1/namespaces/intel-power/powernodes/node-a"
    assert {request.path for request in proxy.writes()} <= {
        "/api/v1/nodes/node-a/status", "/api/v1/namespaces/default/events", power_node,
        f"{power_node}/status"}


def test_at_rest_nothing_is_written(site, api, waiting, proxy, via_proxy):
    site.operator(kubeconfig=via_proxy)
    waiting.start(kubeconfig=via_proxy).kubelet.run("app", "performance", [4])
    waiting.kubelet.run("unserved", "missing", [6])
    eventually(lambda: api.spec("PowerWorkload", "performance-node-a").get("workloadNodes", {})
               .get("cpuIds"), [4])
    eventually(lambda: time.monotonic() - proxy.writes()[-1].time > 4)
    before = len(proxy.writes()), waiting.machine.last_write_ns()
    time.sleep(READ_BACK_SECONDS)
    assert (len(proxy.writes()), waiting.machine.last_write_ns()) == before
