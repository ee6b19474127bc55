"""A container's CPUs from grant to finish, and the Events of those that cannot be served."""

import pytest

from lab.kubelet import container
from lab.objects import (BALANCE_PERFORMANCE, BALANCE_POWER, PERFORMANCE, SHARED, STOCK, clock,
                         config, pinned_workload, power, profile, schedule, shared_workload)
from lab.wait import eventually, eventually_says, steadily


def test_cpus_are_held_from_the_grant_until_the_pod_is_gone(api, node):
    machine = node.machine
    node.kubelet.admit("app", "performance", [4, 12])
    eventually(lambda: (machine.mhz(4, 12), machine.epp(4)), ({PERFORMANCE}, "performance"))
    assert machine.mhz(3, 5) == {SHARED}
    node.kubelet.report("app", "Running")
    api.delete("Pod", "app", "default")  # it now has its grace period
    steadily(lambda: machine.mhz(4, 12), {PERFORMANCE})
    node.kubelet.remove("app")
    eventually(lambda: (machine.mhz(4, 12), machine.epp(4)), ({SHARED}, "power"))
    assert api.events("app") == []


@pytest.mark.parametrize("phase", ["Succeeded", "Failed"])
def test_a_finished_pod_lets_go_though_the_kubelet_still_lists_it(node, phase):
    node.kubelet.run("job", "performance", [4])
    eventually(lambda: node.machine.limits(4), PERFORMANCE)
    node.kubelet.report("job", phase)
    eventually(lambda: node.machine.limits(4), SHARED)


def test_a_pod_needs_no_shared_pool(bare):
    before = bare.machine.snapshot()
    bare.kubelet.run("app", "performance", [4])
    eventually(lambda: bare.machine.each(4, 5), [PERFORMANCE, STOCK])
    bare.kubelet.remove("app")
    eventually(lambda: bare.machine.changes(before), {})


def test_containers_and_sidecars_have_their_own_profiles(node):
    node.kubelet.run_as(
        "app", {"a": [4], "b": [5], "plain": [6], "sidecar": [7]},
        container("a", "performance", 1), container("b", "balance-performance", 1),
        container("plain", None, 1),
        initContainers=[container("sidecar", "balance-power", 1, restartPolicy="Always")])
    eventually(lambda: node.machine.each(4, 5, 6, 7),
               [PERFORMANCE, BALANCE_PERFORMANCE, STOCK, BALANCE_POWER])


def test_pods_are_told_apart_by_namespace_and_kube_system_gets_no_profile(node):
    node.kubelet.run("app", "performance", [8], "kube-system")
    node.kubelet.run("app", "performance", [4])
    node.kubelet.run("app", "balance-power", [6], "other")
    eventually(lambda: node.machine.each(4, 6, 8), [PERFORMANCE, BALANCE_POWER, STOCK])
    node.kubelet.remove("app")
    eventually(lambda: node.machine.each(4, 6, 8), [SHARED, BALANCE_POWER, STOCK])


def test_a_pod_that_returns_under_its_name_gets_its_new_cpus(node):
    node.kubelet.run("app", "performance", [4])
    eventually(lambda: node.machine.limits(4), PERFORMANCE)
    node.kubelet.remove("app")
    node.kubelet.run("app", "balance-power", [6])
    eventually(lambda: node.machine.each(4, 6), [SHARED, BALANCE_POWER])


def test_a_pod_follows_its_profile_as_it_comes_changes_and_goes(api, node):
    api.create(pinned_workload("pinned", "balance-power", [8]))
    node.kubelet.run("app", "gold", [8])
    eventually_says(lambda: api.events("app"), "Warning ProfileUnavailable", "gold")
    eventually(lambda: node.machine.limits(8), BALANCE_POWER)
    api.create(profile("gold", 3000, 3500))
    eventually(lambda: node.machine.limits(8), (3000, 3500))
    api.edit("PowerProfile", "gold", min=3600, max=3700)
    eventually(lambda: node.machine.limits(8), (3600, 3700))
    api.delete("PowerProfile", "gold")
    eventually(lambda: node.machine.limits(8), BALANCE_POWER)


def test_idle_states_follow_the_cpu_as_it_changes_hands(api, node):
    api.create(power("CStates", "node-a", sharedPoolCStates={"C1": False},
                     exclusivePoolCStates={"performance": {"C6": False}}))
    eventually(lambda: node.machine.disabled(4), {"C1"})
    node.kubelet.run("app", "performance", [4])
    eventually(lambda: node.machine.disabled(4), {"C6"})
    node.kubelet.remove("app")
    eventually(lambda: node.machine.disabled(4), {"C1"})


def test_a_schedule_retargets_pods_by_their_labels(api, node):
    node.kubelet.run("batch", "performance", [4], labels={"tier": "batch"})
    node.kubelet.run("web", "performance", [6])
    api.create(schedule({"time": clock(-3600), "pods": [
        {"labels": {"matchLabels": {"tier": "batch"}}, "target": "balance-power"}]}))
    eventually(lambda: node.machine.each(4, 6), [BALANCE_POWER, PERFORMANCE])
    api.label("Pod", "batch", {"tier": None}, "default")
    eventually(lambda: node.machine.each(4, 6), [PERFORMANCE] * 2)


def test_custom_devices_stand_in_for_the_cpu_request(api, node):
    api.edit("PowerConfig", "power-config", customDevices=["windriver.com/isolcpus"])
    node.kubelet.run_as("app", {"main": [4, 5]}, container(
        "main", "performance", 2, {"cpu": 1, "windriver.com/isolcpus": 2}))
    eventually(lambda: node.machine.mhz(4, 5), {PERFORMANCE})


@pytest.mark.parametrize("reason, word, granted, extra, spec", [
    ("InvalidRequest", "balance-power", [4], {"power.intel.com/balance-power": 1}, {}),
    ("InvalidRequest", "2 CPUs", [4, 5], {"cpu": 2}, {}),
    ("NoExclusiveCPUs", "static", [], {}, {}),
    ("CPUCountMismatch", "given 2", [4, 5], {}, {}),
    ("InitContainerNotTuned", "setup", [4], {"power.intel.com/performance": None},
     {"initContainers": [container("setup", "performance", 1)]}),
    ("NoExclusiveCPUs", "pod-level resources", [], {},
     {"resources": {"limits": {"cpu": "1", "memory": "100Mi"}}}),
    ("NoExclusiveCPUs", "does not list sidecars", [4], {"power.intel.com/performance": None},
     {"initContainers": [container("proxy", "performance", 1, restartPolicy="Always")]}),
], ids=["two-profiles", "unequal-request", "no-cpus", "unequal-grant", "init-container",
        "pod-level-resources", "unlisted-sidecar"])
def test_a_pod_that_cannot_be_served_is_told_once(api, node, reason, word, granted, extra, spec):
    node.kubelet.run_as("app", {"main": granted}, container("main", "performance", 1, extra),
                        **spec)
    event = eventually_says(lambda: api.events("app"), f"Warning {reason}", word)
    node.agent.kill()
    node.agent.start()
    node.await_ready()
    steadily(lambda: (api.events("app"), node.machine.each(4, 5)),
             ([event], [STOCK if cpu in granted else SHARED for cpu in (4, 5)]), 0.5)


def test_a_pod_that_loses_a_shared_policy_is_told(site, api):
    api.create(config(), profile("slow", 600, 1200), profile("thrifty", 600, 1800, shared=True),
               shared_workload(reservedCPUs=[]))
    node = site.node(model="shared-policies").start()
    node.kubelet.run("app", "slow", [5])
    eventually_says(lambda: api.events("app"), "Warning SharedPolicy")
    assert node.machine.limits(5) == (600, 1800)


def test_pods_past_the_limit_are_told(api, waiting):
    waiting.kubelet.run("app", "performance", [4])
    for number in range(1024):
        waiting.kubelet.bind(f"pending-{number:04}", container("main", "performance", 1))
    waiting.start()
    eventually_says(lambda: api.events("pending-1023"), "Warning TooManyPods", "1024")
    eventually(lambda: waiting.machine.limits(4), PERFORMANCE)


def test_replicas_split_the_pods(waiting):
    waiting.start("--workers", "pod=3,*")
    for cpu in range(4, 16):
        waiting.kubelet.run(f"app-{cpu}", "performance", [cpu])
    eventually(lambda: waiting.machine.each(*range(2, 16)), [SHARED] * 2 + [PERFORMANCE] * 12)
    assert list(waiting.agent.workers().values()).count("pod") == 3


def test_explain_names_a_pods_cpus_and_profile(node):
    node.kubelet.run("app", "performance", [4, 5])
    eventually(lambda: node.machine.mhz(4, 5), {PERFORMANCE})
    eventually_says(lambda: [node.ask("explain", "default/app").stdout], "4-5", "performance")
    assert "default/app" in node.ask("explain", 4).stdout
    assert node.ask("explain", "default/nobody").returncode == 1
