"""Objects at and past the limits, in a real API server's events and lists, under caps."""

import json
import sys

import pytest

from lab.api import path_of
from lab.caps import CAPPED, MIB, assert_within_caps
from lab.kubelet import container
from lab.objects import PERFORMANCE, SHARED, pinned_workload, profile, schedule, shared_workload
from lab.wait import eventually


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
    pytest.param('{"a\\u0000b": 1}', "spec.reservedCPUs[0]", id="nul-in-a-key"),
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


def test_an_event_below_8_mib_counts_and_a_larger_one_is_passed_over(capped):
    def admit(name, cpu, event_bytes):
        """etcd holds 1.5 MiB, but each < takes six bytes of the server's JSON."""
        ballast = [{"name": "A", "value": "<" * (event_bytes // 6)}]
        capped.kubelet.grants["default", name] = {"main": [cpu]}
        capped.kubelet.bind(name, container("main", "performance", 1, env=ballast))

    admit("past", 4, 8 * MIB + 100_000)
    capped.await_log("pods", "limit of 8 MiB")
    admit("below", 5, 8 * MIB - 10_000)
    eventually(lambda: capped.machine.each(4, 5), [SHARED, PERFORMANCE])


def test_the_257th_profile_and_a_schedule_of_257_entries_are_refused(api, capped):
    api.create(*(profile(f"z{n:03}", *SHARED) for n in range(256)))
    capped.await_log("PowerProfile z255", "256")
    status, reply = api.attempt("POST", path_of("TimeOfDay"), schedule(
        *({"time": f"{n // 60}:{n % 60:02}", "turbo": False} for n in range(257))))
    assert status == 422 and "256" in reply["message"]


def test_after_a_reply_past_64_mib_the_pages_are_smaller(waiting, proxy, via_proxy):
    proxy.refuse(lambda request: request.path.endswith("/powerprofiles"), 200,
                 padding_bytes=64 * MIB)
    waiting.start(kubeconfig=via_proxy, program=CAPPED).await_ready()
    assert [request.query["limit"] for request in proxy.lists("powerprofiles")] == ["250", "31"]
    assert waiting.machine.mhz(2, 15) == {SHARED}
    assert_within_caps(waiting.agent)
