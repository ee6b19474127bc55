"""The agent carries on when memory or descriptors run out, events are lost or a worker hangs."""

import pytest

from lab.objects import SHARED, config, profile, shared_pool
from lab.shortage import Shortage
from lab.wait import eventually

RAISED = (1000, 2000)


@pytest.fixture
def shortage(host):
    """The agent is running."""
    shortage = Shortage(host.home)
    host.bench.intended = "exited with status 1;"
    host.apply(*shared_pool())
    host.start("--reclaim-period", "100ms", env=shortage.env)
    return shortage


@pytest.mark.parametrize("call", ["fork", "mmap", "signalfd"])
def test_a_worker_that_cannot_be_replaced_just_now_is_replaced_later(host, shortage, call):
    with shortage.of(call):
        host.agent.signal_worker("hardware")
        eventually(lambda: shortage.strikes() >= 2)
    host.apply(profile("thrifty", *RAISED, shared=True))
    eventually(lambda: host.machine.limits(2), RAISED)


def test_a_worker_that_cannot_open_its_state_does_not_forget_it(host, shortage):
    host.apply(profile("thrifty", 1000, 9000, shared=True))
    host.await_log("last good version stays")
    eventually((host.state_dir / "profile.0.json").exists)
    with shortage.of("recvmsg"):
        host.agent.signal_worker("profile")
        eventually(lambda: shortage.strikes() >= 2)
    host.apply(profile("other", 1000, 9000))
    host.await_log("PowerProfile other")
    host.await_ready()
    assert host.machine.limits(2) == SHARED
    assert "last good version stays" in host.ask("status").stdout


def test_a_feature_that_goes_off_without_memory_is_withdrawn_later(host, shortage):
    host.apply(config(clusterStrategy={"reclaim": {"enableReclaim": True}}))
    eventually(lambda: bool(host.status()["reclaim"]))
    with shortage.of("mmap"):
        host.apply(config())
        host.await_log("map section reclaim", "will try again")
    eventually(lambda: bool(host.status()["reclaim"]), False)


def test_a_new_worker_that_hangs_is_not_taken_for_its_sleeping_predecessor(host, shortage):
    with shortage.of("hang"):
        host.agent.signal_worker("metrics")
        eventually(shortage.strikes, 1)
    host.await_log("metrics has stopped making progress")
    host.await_ready()


def test_an_edit_takes_effect_although_every_event_is_lost(host, shortage):
    workers = host.agent.workers()
    with shortage.of("zmq_send"):
        host.apply(profile("thrifty", *RAISED, shared=True))
        eventually(lambda: host.machine.limits(2), RAISED)
        assert shortage.strikes() >= 2  # from `api` to `profile`, and from there to `hardware`
    assert host.agent.workers() == workers
