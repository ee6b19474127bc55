"""Objects at and past the limits, in a real API server's events and lists, under caps."""

import json
import sys

import pytest

from lab.api import path_of
from lab.caps import CAPPED, MIB, assert_within_caps
from lab.kubelet import container
from lab.objects import (PERFORMANCE, SHARED, pinned_workload, power, profile, schedule,
                         shared_workload)
from lab.wait import eventually

NOWHERE = {"matchLabels": {"nowhere": "true"}}


@pytest.fixture
def capped(waiting):
    waiting.start(program=CAPPED).await_ready()
    yield waiting
    assert_within_caps(waiting.agent)


@pytest.fixture
def deep_recursion():
    before = sys.getrecursionlimit()
    sys.setrecursionlimit(20_000)
    yield
    sys.setrecursionlimit(before)


@pytest.mark.parametrize("entry, cause", [
    pytest.param("[" * 2100 + "]" * 2100, "limit of 64", id="deeper-than-jansson-goes"),
    pytest.param('{"a\\u0000b": 1}', "NUL byte in object key", id="nul-in-a-key"),
    pytest.param("[" + "{}," * 260_000 + "{}]", "limit of 250000 values", id="too-many-values"),
])
def test_one_unreadable_object_does_not_hide_its_kind(deep_recursion, api, capped, entry, cause):
    api.create(shared_workload(name="odd", reservedCPUs=[json.loads(entry)]))
    try:
        capped.await_log("PowerWorkload odd", cause)
        capped.agent.kill()
        api.create(pinned_workload("db", "performance", [4]))
        capped.agent.start()
        eventually(lambda: capped.machine.each(3, 4), [SHARED, PERFORMANCE])
    finally:
        api.delete("PowerWorkload", "odd")


def admit_huge(node, name, cpu, event_bytes):
    """etcd holds 1.5 MiB, but each < takes six bytes of the server's JSON."""
    ballast = [{"name": "A", "value": "<" * (event_bytes // 6)}]
    node.kubelet.grants["default", name] = {"main": [cpu]}
    node.kubelet.bind(name, container("main", "performance", 1, env=ballast))


def test_a_pod_past_8_mib_is_followed_to_its_end_without_a_list(api, waiting, proxy, via_proxy):
    waiting.start(kubeconfig=via_proxy, program=CAPPED).await_ready()
    admit_huge(waiting, "deleted", 4, 8 * MIB + 100_000)
    admit_huge(waiting, "finished", 5, 8 * MIB + 100_000)
    eventually(lambda: waiting.machine.mhz(4, 5), {PERFORMANCE})
    for edit in range(3):
        api.label("Pod", "deleted", {"edit": str(edit)}, "default")
    api.call("DELETE", path_of("Pod", "deleted", "default") + "?gracePeriodSeconds=0")
    waiting.kubelet.report("finished", "Succeeded")
    eventually(lambda: waiting.machine.mhz(4, 5), {SHARED})
    assert len(proxy.lists("pods")) == 1
    assert_within_caps(waiting.agent)


def test_a_list_of_huge_pods_is_read_at_once(waiting, proxy, via_proxy):
    cpus = range(4, 12)
    for cpu in cpus:
        admit_huge(waiting, f"huge-{cpu}", cpu, 8 * MIB + 100_000)
    waiting.start(kubeconfig=via_proxy, program=CAPPED)
    eventually(lambda: waiting.machine.mhz(*cpus), {PERFORMANCE})
    assert len(proxy.lists("pods")) == 1
    assert_within_caps(waiting.agent)


def test_the_257th_profile_and_a_schedule_of_257_entries_are_refused(api, capped):
    api.create(*(profile(f"z{n:03}", *SHARED) for n in range(256)))
    capped.await_log("PowerProfile z255", "256")
    status, reply = api.attempt("POST", path_of("TimeOfDay"), schedule(
        *({"time": f"{n // 60}:{n % 60:02}", "turbo": False} for n in range(257))))
    assert status == 422 and "256" in reply["message"]


def test_after_a_reply_that_is_too_large_the_pages_are_smaller(waiting, proxy, via_proxy):
    proxy.refuse(lambda request: request.path.endswith("/powerprofiles"), 200,
                 padding_bytes=64 * MIB)
    waiting.start(kubeconfig=via_proxy, program=CAPPED).await_ready()
    assert [request.query["limit"] for request in proxy.lists("powerprofiles")] == ["250", "31"]
    assert waiting.machine.mhz(2, 15) == {SHARED}
    assert_within_caps(waiting.agent)


def test_objects_that_cannot_be_published_make_the_agent_unready(api, waiting):
    def readiness():
        return waiting.http("/readyz")[0], api.ready("PowerNode", waiting.name)

    api.create(power("PowerNode", waiting.name, nodeName=waiting.name))
    waiting.start().await_ready()
    api.create(*(profile(f"large-{number}", governor="x" * MIB, nodeSelector=NOWHERE)
                 for number in range(33)))
    eventually(readiness, (503, ("False", "NotApplied")), 90)
    assert waiting.machine.limits(4) == SHARED
    for number in range(33):
        api.delete("PowerProfile", f"large-{number}")
    eventually(readiness, (200, ("True", "Applied")), 90)
