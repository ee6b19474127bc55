"""Pod pools through NRI, under the kubelet's static policy. Later tests use earlier ones' pods."""

import os
import random
import time

import pytest

from lab.kubelet import container
from lab.objects import config, profile, selecting_workload, shared_workload
from lab.wait import steadily
from vm.node import CPUS, RESERVED, soon
from vm.pods import BURSTABLE, BUSY

pytestmark = pytest.mark.root

SLOW, WEB, FAST = (1000, 1500), (2800, 3000), (3100, 3200)
POOL = {6, 7}
RESET_SECONDS = 15  # within which the kubelet resets a new container's cpuset
RACING_STARTS = int(os.environ.get("RACING_STARTS", 10))


@pytest.fixture(scope="module", autouse=True)
def policy(release):
    with release.policy(
            "static", config(clusterStrategy={"topology": {"nri": "place"}}),
            profile("slow", *SLOW, shared=True), profile("web", *WEB),
            profile("fast", *FAST, cpuCapacity=4),
            shared_workload("slow", reservedCPUs=None, reserveSystemCPUs=True),
            selecting_workload("web", "web", {"max": 2}, labels={"matchLabels": {"app": "web"}})):
        yield


def resize_pool(release, low, high):
    release.api.edit("PowerWorkload", "web", cpus={"min": low, "max": high})


def test_a_granted_cpu_is_tuned_at_once_and_is_nobody_else_s(node, pods):
    pods.start("web-0", app="web", init={**BURSTABLE, "name": "init"})
    assert pods.start("bystander")[0] == CPUS - POOL
    pods.create("upf", container("main", "fast", 2), init=container("init", "fast", 2))
    own, limits = pods.first_saw("upf.init")
    began = time.monotonic()
    soon(lambda: [name for name, cpus in pods.cpus().items() if name != "upf" and cpus & own], [])
    print(f"the running containers had left after {time.monotonic() - began:.1f} s")

    assert (len(own), limits) == (2, FAST)
    pods.await_status("upf")
    assert pods.first_saw("upf") == (own, FAST)
    assert [pods.first_saw(note) for note in ("web-0.init", "web-0")] == [(POOL, WEB)] * 2
    assert not own & (pods.start("later")[0] | pods.start("web-1", app="web")[0])
    assert node.limits_of(CPUS - own - POOL - RESERVED) == {SLOW}


@pytest.mark.long
def test_restarts_of_containerd_the_kubelet_and_the_agent_move_nobody(release, node, pods):
    before, limits = pods.cpus(), node.limits()
    assert set(before) == {"web-0", "web-1", "bystander", "later", "upf"}
    for number, service in enumerate(["containerd", "kubelet", None], 2):
        steadily(pods.cpus, before, RESET_SECONDS, pause=1)
        if service:
            node.restart(service)
        else:
            release.api.delete("Pod", release.agents()[0]["metadata"]["name"])
        steadily(pods.cpus, before, RESET_SECONDS, pause=1)
        release.await_applied()
        assert pods.start(f"web-{number}", app="web") == (POOL, WEB)
        before[f"web-{number}"] = POOL
        soon(pods.cpus, before)
    assert node.limits() == limits


@pytest.mark.long
def test_a_pool_grows_under_load(release, node, pods):
    pods.delete("upf", "later")
    resize_pool(release, 0, 4)
    pods.start("web-busy", script=f"({BUSY}) & {BUSY}", app="web")
    soon(lambda: {len(cpus) for cpus in pods.cpus("web").values()}, {4})
    pool = pods.cpus()["web-0"]
    soon(lambda: node.limits_of(pool), {WEB})
    soon(lambda: pods.cpus()["bystander"], CPUS - pool)
    pods.delete("web-busy")


@pytest.mark.long
def test_starts_that_race_resizes_never_stall_the_runtime(release, pods):
    if "web-0" not in pods.cpus():
        pods.start("web-0", app="web")
    chance = random.Random(1)
    for number in range(RACING_STARTS):
        name, size = f"race-{number}", (4, 2)[number % 2]
        pods.create(name, script="", app="web", restartPolicy="Never")
        time.sleep(chance.uniform(0, 4))  # about the time from a pod's creation to its container's
        resize_pool(release, size, size)
        print(name, "began on", pods.first_saw(name))
        release.api.delete("Pod", name, "default")
    resize_pool(release, 2, 2)
    soon(lambda: {len(cpus) for cpus in pods.cpus("web").values()}, {2})


@pytest.mark.long
def test_twenty_pods_and_an_init_container_begin_in_their_pool(release, pods):
    names = [f"web-{number}" for number in range(20)]
    for name in names:
        if not (pods.notes / name).exists():
            pods.start(name, app="web")

    notes = ["web-0.init", *names]
    assert [pods.first_saw(note) for note in notes] == [(POOL, WEB)] * len(notes)
    assert [event for name in names for event in release.api.events(name)] == []


def test_turning_nri_off_gives_every_container_its_cpus_back(release, pods):
    before = pods.cpus()
    exclusive = before.get("upf", set())
    assert before["web-0"] < CPUS - exclusive

    release.api.edit("PowerConfig", "power-config", clusterStrategy=None)
    soon(pods.cpus, {name: exclusive if name == "upf" else CPUS - exclusive for name in before})
