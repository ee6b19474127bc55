"""The built image and the chart on a real node. The tests share a release; the last removes it."""

import contextlib
import json
import shutil
from pathlib import Path

import pytest

from lab import numa
from lab.api import path_of
from lab.objects import (BALANCE_POWER, GROUP, NAMESPACE, PERFORMANCE, SELECTED, SHARED, STOCK,
                         config, power, profile, schedule, shared_pool, shared_workload)
from lab.wait import eventually, eventually_says, steadily
from package.account import ALLOWED, Account
from package.control_plane import BUSYBOX
from package.node import NAME, processes
from package.release import POD_CPU, ROLLOUT_SECONDS
from package.tools import version

pytestmark = pytest.mark.root

USER_OBJECTS = [
    config(), shared_pool()[0], shared_workload(reservedCPUs=[0]), profile("custom", 2000, 3000),
    power("CStates", NAME, sharedPoolCStates={"C6": False}),
    power("Uncore", NAME, sysMin=1400000, sysMax=2000000),
    schedule({"time": "03:00", "turbo": False}, name=NAME, timeZone="Europe/Dublin"),
]
CAPACITY = {"performance": 6, "balance-performance": 9, "balance-power": 12, "custom": 16}
CAP_KILL, CAP_SETGID, CAP_SETUID, CAP_SYS_ADMIN = (1 << bit for bit in (5, 6, 7, 21))


@pytest.fixture(scope="module")
def originals(release):
    """Not quite the defaults, so that a reset would not pass for a restore."""
    numa.two_sockets(release.machine)
    release.machine.write("cpu3/cpufreq/energy_performance_preference", "balance_power")
    release.machine.write("cpu3/cpuidle/state2/disable", 1)
    return release.machine.snapshot()


@pytest.fixture(scope="module", autouse=True)
def installed(release, originals):
    kubelet_config = shutil.copy("/var/lib/kubelet/config.yaml", release.machine.root)
    release.helm("install", "--set=topology.crds={k8s}",
                 f"--set=topology.kubeletConfig={kubelet_config}", "--create-namespace",
                 "--set=operator.replicas=2", "--set=uninstall.timeoutSeconds=10",
                 "--set=webhook.nodes=true", "--set=webhook.koordinator.enabled=true",
                 "--set=webhook.koordinator.namespace=default")
    release.api.create(*USER_OBJECTS)
    release.start_pod("performance")
    release.await_agent()
    release.await_pod()


def assert_tuned(release):
    machine = release.machine
    eventually(lambda: machine.limits(POD_CPU), PERFORMANCE)
    eventually(lambda: machine.mhz(*range(2, 16)), {SHARED})
    eventually(lambda: release.api.capacity(NAME), CAPACITY)
    eventually(lambda: release.api.ready("PowerNode", NAME), ("True", "Applied"))


@contextlib.contextmanager
def another_node(api, name="other"):
    """Selected, but with no kubelet, and so no agent."""
    api.create({"kind": "Node", "metadata": {"name": name, "labels": SELECTED},
                "status": {"capacity": {"cpu": "8"}}})
    try:
        eventually(lambda: api.names("PowerNode"), {NAME, name})
        yield name
    finally:
        api.delete("Node", name)
        # There is no controller here to collect the pods of a node that has gone.
        api.call("DELETE", path_of("Pod") + f"?fieldSelector=spec.nodeName={name}"
                 "&gracePeriodSeconds=0")


def test_a_pod_is_placed_by_its_resource_and_tuned(release):
    machine = release.machine
    assert_tuned(release)
    assert (machine.disabled(5), machine.uncore(0)) == ({"C6"}, (1400, 2000))
    assert machine.read("intel_pstate/no_turbo") == "1"
    agent = release.await_agent()["metadata"]["name"]
    assert "performance" in release.kubectl("exec", agent, "--", "/wattle", "explain",
                                            "default/app")


def test_the_accounts_suffice_for_every_report(release):
    api = release.api
    for item in USER_OBJECTS:
        eventually(lambda: api.ready(item["kind"], item["metadata"]["name"]), ("True", "Accepted"))
    eventually(lambda: api.names("TimeOfDayCronJob"), {f"{NAME}-3-0-0"})
    eventually(lambda: api.spec("PowerWorkload", f"performance-{NAME}")["workloadNodes"]
               .get("cpuIds"), [POD_CPU])

    stray = profile("stray", 2000, 3000)
    stray["metadata"]["namespace"] = "default"
    api.create(stray)
    eventually_says(lambda: api.errors("PowerProfile", "stray", "default"), NAMESPACE)
    eventually_says(lambda: api.events("stray"), "Refused")
    api.delete("PowerProfile", "stray", "default")

    # With no whole CPU, so that the agent has an Event to send.
    api.create({"kind": "Pod", "metadata": {"name": "unfit", "namespace": "default"}, "spec": {
        "terminationGracePeriodSeconds": 0,
        "containers": [{"name": "app", "image": "localhost/busybox:lab",
                        "resources": {"limits": {f"{GROUP}/custom": "1"}}}]}})
    eventually(lambda: [event["source"]["host"] for event in api.items("Event", "default")
                        if event["involvedObject"]["name"] == "unfit"
                        and event["source"].get("component") == "wattle"][:1], [NAME])
    api.delete("Pod", "unfit", "default")

    logs = release.kubectl("logs", "--selector=app.kubernetes.io/name=wattle", "--tail=-1")
    assert "is now the leader" in logs and "forbidden" not in logs.lower()


def trial(release, item):
    """What kubectl has to say against an object."""
    return release.node.attempt("kubectl", "create", "--dry-run=server", "-f", "-", "--namespace",
                                item["metadata"].get("namespace", NAMESPACE),
                                stdin=json.dumps(item)).stderr


def assert_webhook_denies(release):
    """The CRD has nothing against this object."""
    eventually_says(lambda: [trial(release, schedule(name="mars", timeZone="Mars/Olympus"))],
                    "policy.power.intel.com", "denied", "spec.timeZone", "Mars/Olympus")


def test_the_webhook_denies_bad_objects_and_warns_of_doubtful_ones(release):
    api = release.api
    assert_webhook_denies(release)
    eventually_says(lambda: [trial(release, profile("fast", 3000, 9000))], "Warning", "1000-4000")
    assert "will not be tuned" in trial(release, {
        "apiVersion": "v1", "kind": "Pod", "metadata": {"name": "unfit", "namespace": "default"},
        "spec": {"containers": [{"name": "app", "image": BUSYBOX, "resources": {
            "limits": {"cpu": "2", f"{GROUP}/custom": "1"}}}]}})

    slo_config = {"apiVersion": "v1", "kind": "ConfigMap", "data": {"cpu-burst-config": "{"},
                  "metadata": {"name": "slo-controller-config", "namespace": "default"}}
    assert "ParseConfigFail" in trial(release, slo_config)
    slo_config["data"]["cpu-burst-config"] = json.dumps({"nodeStrategies": [
        {"nodeSelector": {"matchLabels": {key: "1"}}} for key in "ab"]})
    release.node.apply(slo_config)
    eventually_says(lambda: [str(api.attempt("PATCH", path_of("Node", NAME) + "?dryRun=All", {
        "metadata": {"labels": {"a": "1", "b": "1"}}}))], "ExistNodeConfict")


def test_only_the_supervisor_and_the_hardware_worker_are_root(release):
    def privileges(program):
        found = {}
        for pid in processes(program):
            lines = Path(f"/proc/{pid}/status").read_text().splitlines()
            status = {name: values for name, *values in map(str.split, lines)}
            assert status["Seccomp:"] == ["2"] and status["NoNewPrivs:"] == ["1"]
            found[status["Name:"][0]] = int(status["Uid:"][0]), int(status["CapPrm:"][0], 16)
        return found

    agent = privileges("/nodeagent")
    assert agent.pop("nodeagent") == (0, CAP_KILL | CAP_SETGID | CAP_SETUID | CAP_SYS_ADMIN)
    assert agent.pop("hardware") == (0, CAP_SYS_ADMIN)
    assert agent and all(uid != 0 and capabilities == 0 for uid, capabilities in agent.values())
    assert set(privileges("/manager").values()) == {(10001, 0)}


def test_the_operator_starts_as_kpm_s_deployment_runs_it(release):
    """With no user and no volume for its run directory. It stands by, and so writes nothing."""
    release.api.create({"kind": "Pod", "metadata": {
        "name": "kpm-style", "labels": {"app.kubernetes.io/component": "kpm-style"}}, "spec": {
            "serviceAccountName": "wattle-operator",
            "containers": [{
                "name": "manager", "image": f"wattle:{version()}", "command": ["/manager"],
                "args": ["--enable-leader-election", "--zap-log-level", "3"],
                "securityContext": {"capabilities": {"drop": ["ALL"]}},
                "readinessProbe": {"httpGet": {"path": "/readyz", "port": 8080},
                                   "periodSeconds": 1}}]}})
    try:
        eventually(lambda: len(release.ready_pods("kpm-style")), 1)
    finally:
        release.kubectl("delete", "pod", "kpm-style")


def test_an_agent_s_token_writes_only_its_own_node_s_objects(release):
    api = release.api
    agent = Account(release, "wattle-agent", release.await_agent()["metadata"]["name"])
    capacity = {"status": {"capacity": {f"{GROUP}/performance": "1"}}}
    report, errors = {"spec": {"sharedPool": "x"}}, {"status": {"errors": ["x"]}}

    assert agent.patch("Node", NAME, capacity, "status") == ALLOWED
    reclaimed = {"capacity": {"resource.katalyst.kubewharf.io/reclaimed_memory": "1Gi"}}
    assert agent.patch("Node", NAME, {"status": reclaimed}, "status") == ALLOWED
    assert agent.patch("PowerNode", NAME, report) == ALLOWED
    assert agent.patch("PowerNode", NAME, errors, "status") == ALLOWED
    assert agent.report("Pod", NAME) == ALLOWED

    with another_node(api) as other:
        assert "only its own node" in agent.patch("Node", other, capacity, "status")
        assert "only its own node" in agent.patch("PowerNode", other, report)
        assert "only its own node" in agent.patch("PowerNode", other, errors, "status")
        assert "in its own node's name" in agent.report("Pod", other)

        demand = {"status": {"wantedWatts": 500}}
        api.create(power("PowerBudget", "rack", nodeSelector={}, watts=10**6))
        eventually(lambda: api.names("PowerShare"), {NAME, other})
        assert agent.patch("PowerShare", NAME, demand, "status") == ALLOWED
        assert "only its own node" in agent.patch("PowerShare", other, demand, "status")
        assert "cannot patch" in agent.patch("PowerShare", NAME, {"spec": {"budget": "other"}})
        assert "cannot patch" in agent.patch("PowerBudget", "rack", demand, "status")
        api.delete("PowerBudget", "rack")
        eventually(lambda: api.names("PowerShare"), set())

    assert "only on pods" in agent.report("Secret", NAME)
    for status in ({"capacity": {"cpu": "64"}}, {"allocatable": {"pods": None}},
                   {"addresses": None}, {"nodeInfo": {"osImage": "x"}}, {"volumesInUse": ["x"]}):
        assert "only the power.intel.com" in agent.patch("Node", NAME, {"status": status}, "status")
    labels = {"metadata": {"labels": {"trusted": "true"}}}
    assert "may not change metadata" in agent.patch("Node", NAME, labels, "status")
    assert "may not change metadata" in agent.patch("PowerNode", NAME, labels)

    assert "cannot patch" in agent.patch("Node", NAME, {"spec": {"unschedulable": True}})
    assert "cannot patch" in agent.patch("PowerProfile", "custom", {"spec": {"max": 2500}})
    assert "not bound" in Account(release, "wattle-agent").patch("Node", NAME, capacity, "status")


def test_an_agent_publishes_its_own_node_s_topology_and_no_other(release):
    api = release.api
    api.edit("PowerConfig", "power-config", clusterStrategy={"topology": {"publish": ["k8s"]}})
    eventually(lambda: [(zone["name"], zone["resources"][0]["capacity"])
                        for zone in api.get("k8s", NAME).get("zones", [])],
               [("node-0", "8"), ("node-1", "8")])
    assert api.get("k8s", NAME)["zones"][1]["resources"][0]["allocatable"] != "0"

    api.call("POST", path_of("k8s"), {
        "apiVersion": "topology.node.k8s.io/v1alpha2", "kind": "NodeResourceTopology",
        "metadata": {"name": "other"}, "zones": []})
    agent = Account(release, "wattle-agent", release.await_agent()["metadata"]["name"])
    assert "only its own node" in agent.patch("k8s", "other", {"topologyPolicies": ["None"]})
    api.edit("PowerConfig", "power-config", clusterStrategy=None)
    eventually(lambda: api.get("k8s", NAME), {})


def test_an_upgrade_writes_to_no_control_and_keeps_the_certificate(release):
    def certificate():
        return release.kubectl("get", "secret/wattle-webhook-tls", "--output=jsonpath={.data}")

    assert_tuned(release)
    installed_with = certificate()
    written = release.machine.last_write_ns()
    (image,) = [name for name in release.node.ctr("images", "list", "--quiet").split()
                if name.endswith(f"/wattle:{version()}")]
    release.node.ctr("images", "tag", image, "localhost/wattle:2")
    release.helm("upgrade", "--reuse-values", "--set=image.repository=localhost/wattle",
                 "--set-string=image.tag=2")
    release.await_agent("localhost/wattle:2")
    assert_tuned(release)
    steadily(lambda: release.written_since(written), [], 2)
    assert certificate() == installed_with
    assert_webhook_denies(release)


def test_a_restart_of_the_kubelet_detunes_no_cpu(release):
    assert_tuned(release)
    written = release.machine.last_write_ns()
    release.node.restart_kubelet()
    steadily(lambda: release.written_since(written), [], 8)
    assert_tuned(release)

    # The agent does hear the new kubelet.
    for name, limits in (("balance-power", BALANCE_POWER), ("performance", PERFORMANCE)):
        release.stop_pod()
        release.start_pod(name)
        release.await_pod()
        eventually(lambda: release.machine.limits(POD_CPU), limits)


def test_a_plain_pod_keeps_its_original_settings_beside_the_pool_and_a_tuned_pod(release):
    assert_tuned(release)
    release.start_pod(None, "plain")
    try:
        release.await_pod("plain")
        eventually(lambda: release.machine.each(POD_CPU, 2, 3), [PERFORMANCE, STOCK, SHARED])
        assert (release.machine.epp(2), release.machine.disabled(2)) == (
            "balance_performance", set())
    finally:
        release.stop_pod("plain")
    assert_tuned(release)


def test_lowering_the_capacity_and_restarting_the_kubelet_fails_no_pod(release):
    api, names = release.api, ("first", "second")
    release.stop_pod()  # the node has CPUs for two such pods
    try:
        for name in names:
            release.start_pod("custom", name)
            release.await_pod(name)
        api.edit("PowerProfile", "custom", cpuCapacity=1)
        eventually(lambda: api.capacity(NAME)["custom"], 2)
        release.node.restart_kubelet()
        steadily(lambda: [api.status("Pod", name, "default")["phase"] for name in names],
                 ["Running"] * 2, 10)
        release.stop_pod("second")
        eventually(lambda: api.capacity(NAME)["custom"], 1)
    finally:
        for name in names:
            release.stop_pod(name)
        api.edit("PowerProfile", "custom", cpuCapacity=None)
        release.start_pod("performance")
    release.await_pod()
    assert_tuned(release)


def test_an_agent_that_crash_loops_turns_its_node_and_the_profiles_unknown(release):
    api = release.api
    objects = [("PowerNode", NAME), ("PowerProfile", "custom"), ("PowerProfile", "performance")]
    assert_tuned(release)
    release.helm("upgrade", "--reuse-values", "--set=agent.extraArgs={--no-such-flag}")
    try:
        eventually(lambda: {(api.ready(*key), "CrashLoopBackOff" in api.ready_message(*key),
                             f"node {NAME}" in api.ready_message(*key)) for key in objects},
                   {(("Unknown", "AgentNotRunning"), True, True)}, ROLLOUT_SECONDS)
    finally:
        release.helm("upgrade", "--reuse-values", "--set-json=agent.extraArgs=[]")
    release.await_agent()
    assert_tuned(release)
    eventually(lambda: api.ready("PowerProfile", "custom"), ("True", "Accepted"))


def test_a_node_that_loses_its_label_is_restored_and_then_retuned(release, originals):
    api = release.api
    assert_tuned(release)
    tuned = release.machine.snapshot()

    api.label("Node", NAME, dict.fromkeys(SELECTED))
    eventually(lambda: processes("/nodeagent"), [])
    assert release.machine.changes(originals) == {}
    assert api.capacity(NAME) == {}
    eventually(lambda: api.names("PowerNode"), set())

    api.label("Node", NAME, SELECTED)
    release.await_agent()
    assert_tuned(release)
    assert release.machine.changes(tuned) == {}


def test_uninstall_restores_the_node_and_leaves_only_the_user_s_objects(release, originals):
    api = release.api
    assert_tuned(release)
    names = {(item["kind"], item["metadata"]["name"]) for item in USER_OBJECTS}
    mine = {name: found for name, found in release.power_objects().items() if name in names}
    assert len(mine) == len(USER_OBJECTS) and any(release.state_dir.iterdir())

    def failure():
        assert release.uninstall().returncode != 0
        return release.kubectl("logs", "job/wattle-uninstall").splitlines()[-1].split(" s: ")[-1]

    # The hook's timeout is short here, so on a busy machine either half may take two tries.
    with another_node(api) as silent:
        eventually(lambda: failure().startswith(f"1 not restored: {silent}. If a node is down"),
                   True, ROLLOUT_SECONDS)
        assert release.machine.changes(originals) == {}
        api.delete("PowerNode", silent)
        eventually(lambda: release.uninstall().returncode, 0, ROLLOUT_SECONDS)

    assert release.machine.changes(originals) == {}
    assert api.capacity(NAME) == {}
    assert release.power_objects() == mine
    eventually(release.remains, [])
    assert list(release.state_dir.iterdir()) == []
    assert api.status("Namespace", NAMESPACE)["phase"] == "Active"
    assert api.status("Pod", "app", "default")["phase"] == "Running"
