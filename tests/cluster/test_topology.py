"""A node's NodeResourceTopology objects."""

import pytest

from lab import numa
from lab.api import CRDS, path_of, read_manifests
from lab.bench import CHECKOUT
from lab.kubelet import container
from lab.numa import GIB
from lab.objects import config, power
from lab.wait import eventually, eventually_says, steadily

NO_PODS = "pfp0v001ef46db3751d8e999"
NIC = "example.org/nic"


def publishing(*groups):
    return {"topology": {"publish": groups}}


@pytest.fixture
def node(site, api):
    node = site.node()
    numa.two_sockets(node.machine)
    node.kubelet.configure(cpuManagerPolicy="static", reservedSystemCPUs="0,8",
                           topologyManagerPolicy="restricted", topologyManagerScope="pod")
    node.kubelet.allocatable_cpus = [cpu for cpu in range(16) if cpu % 8]
    api.create(config(clusterStrategy=publishing("k8s", "crane")), power("PowerNode", "node-a"))
    return node


def resources(api):
    return {zone["name"]: {item["name"]: (item["capacity"], item["allocatable"], item["available"])
                           for item in zone["resources"]}
            for zone in api.get("k8s", "node-a").get("zones", [])}


def attributes(api):
    return {item["name"]: item["value"] for item in api.get("k8s", "node-a").get("attributes", [])}


def free_cpus(api):
    return [zone["cpu"][2] for zone in resources(api).values()]


def test_each_zone_shows_what_the_kubelet_hands_out_there(api, node):
    kubelet = node.kubelet
    kubelet.allocatable_stock = [("memory", 14 * GIB, [0]), ("hugepages-2Mi", GIB // 2, [0]),
                                 ("hugepages-1Gi", 0, [0]), (NIC, 1000, [0, 1]),
                                 ("example.org/anywhere", 3, [])]
    kubelet.granted_stock["main"] = [("memory", 2 * GIB, [0]), (NIC, 2, [1])]
    kubelet.run_as("app", {"main": [1, 9]}, container("main", None, 2))
    node.start()
    eventually(lambda: resources(api), {
        "node-0": {"cpu": ("8", "6", "6"), NIC: ("1k", "1k", "1k"),
                   "hugepages-2Mi": (str(GIB), str(GIB // 2), str(GIB // 2)),
                   "memory": (str(16 * GIB), str(14 * GIB), str(12 * GIB))},
        "node-1": {"cpu": ("8", "8", "6"), NIC: ("1k", "1k", "998")}})

    old = api.call("GET", "/apis/topology.node.k8s.io/v1alpha1/noderesourcetopologies/node-a")
    assert old["topologyPolicies"] == ["RestrictedPodLevel"]
    assert old["zones"][1]["costs"] == [{"name": "node-0", "value": 21},
                                        {"name": "node-1", "value": 10}]
    assert old["metadata"]["ownerReferences"][0]["uid"] == api.get(
        "Node", "node-a")["metadata"]["uid"]
    assert old["metadata"]["annotations"]["topology.node.k8s.io/fingerprint"] != NO_PODS


def test_it_follows_allocations_and_is_otherwise_quiet(api, node, proxy, via_proxy):
    node.start(kubeconfig=via_proxy)
    eventually(lambda: free_cpus(api), ["6", "8"])
    node.kubelet.run_as("app", {"main": [2, 10, 1]}, container("main", None, 3))
    eventually(lambda: free_cpus(api), ["4", "7"])
    eventually(lambda: attributes(api)["nodeTopologyPodsFingerprint"] != NO_PODS)
    node.kubelet.await_calls(1)

    def writes():
        return [request for request in proxy.writes() if "topolog" in request.path]
    before = writes()
    node.kubelet.run_as("sharing", {"main": []}, container("main", None, 1, {"memory": None}))
    node.kubelet.await_calls(2)
    node.kubelet.forgetful = True
    node.agent.signal_worker("topology")
    api.label("Pod", "app", {"touched": "yes"}, "default")
    node.kubelet.await_calls(3)
    steadily(writes, before, 0.5)

    node.kubelet.forgetful = False
    node.kubelet.remove("app")
    eventually(lambda: free_cpus(api), ["6", "8"])
    assert attributes(api)["nodeTopologyPodsFingerprint"] == NO_PODS
    api.delete("k8s", "node-a")
    eventually(lambda: free_cpus(api), ["6", "8"])


def test_finished_pods_that_an_old_kubelet_lists_are_left_out(api, node):
    node.kubelet.run_as("earlier", {"main": [2, 10]}, container("main", None, 2))
    node.kubelet.report("earlier", "Succeeded")
    node.kubelet.grants["kube-system", "unmirrored-node-a"] = {"main": [4]}
    node.start()
    eventually(lambda: free_cpus(api), ["5", "8"])
    node.kubelet.run_as("job", {"main": [1, 9]}, container("main", None, 2))
    eventually(lambda: free_cpus(api), ["5", "6"])
    node.kubelet.report("job", "Failed")
    eventually(lambda: (free_cpus(api), attributes(api)["nodeTopologyPodsFingerprint"]),
               (["5", "8"], NO_PODS))


def test_a_guaranteed_pod_with_half_a_cpu_is_in_the_fingerprint(api, node):
    node.start()
    eventually(lambda: attributes(api).get("nodeTopologyPodsFingerprint"), NO_PODS)
    node.kubelet.run_as("small", {"main": []}, container("main", None, "500m"))
    eventually(lambda: attributes(api)["nodeTopologyPodsFingerprint"] != NO_PODS)


def test_crane_gets_reservations_charged_zone_by_zone(api, node):
    node.kubelet.allocatable_cpus = []
    node.kubelet.configure(kubeReserved={"cpu": "9", "memory": "17Gi", "pid": "1000"},
                           systemReserved={"cpu": "500m", "ephemeral-storage": "1Gi"})
    api.label("Node", "node-a", {"topology.crane.io/topology-awareness": "F"})
    node.start()
    eventually(lambda: bool(api.get("crane", "node-a")))
    found = api.get("crane", "node-a")
    assert found["craneManagerPolicy"] == {"cpuManagerPolicy": "Static",
                                           "topologyManagerPolicy": "None"}
    assert found["reserved"] == {"cpu": "9500m", "memory": "17Gi", "ephemeral-storage": "1Gi",
                                 "pid": "1k"}
    assert found["attributes"] == {"go.crane.io/reserved-system-cpus": ""}
    capacity = {"cpu": "8", "memory": "16Gi"}
    assert [zone["resources"] for zone in found["zones"]] == [
        {"capacity": capacity, "allocatable": {"cpu": "0", "memory": "0"}, "reservedCPUNums": 8},
        {"capacity": capacity, "allocatable": {"cpu": "6500m", "memory": "15Gi"},
         "reservedCPUNums": 2}]


@pytest.mark.parametrize("model, zones, expected", [
    ("sparse", {0: range(8), 8: range(88, 96), 250: (250, 251), 255: ()},
     {"node0": ("5", "16Gi"), "node8": ("7", "16Gi"), "node250": ("2", "16Gi"),
      "node255": ("0", "16Gi")}),
    ("no-cpufreq", {}, {"node0": ("8", "3Gi")}),
], ids=["sparse", "no-numa"])
def test_odd_machines(site, api, model, zones, expected):
    node = site.node(model=model)
    numa.add_cores(node.machine)
    numa.add_zones(node.machine, zones)
    (node.machine.root / "proc/meminfo").unlink()
    api.call("PATCH", "/api/v1/nodes/node-a/status", {"status": {"capacity": {"memory": "3Gi"}}})
    api.create(config(clusterStrategy=publishing("k8s", "crane")))
    node.start()
    eventually(lambda: {zone["name"]: tuple(zone["resources"]["capacity"].values())
                        for zone in api.get("crane", "node-a").get("zones", [])}, expected)
    eventually(lambda: resources(api), {name.replace("node", "node-"): {"cpu": (cpus, "0", "0")}
                                        for name, (cpus, _) in expected.items()})


def test_objects_go_when_publishing_ends_even_while_the_agent_is_down(api, node):
    def published():
        return [group for group in ("k8s", "crane") if api.get(group, "node-a")]
    node.start()
    eventually(published, ["k8s", "crane"])
    api.edit("PowerConfig", "power-config", clusterStrategy=publishing("crane"))
    eventually(published, ["crane"])

    assert node.agent.stop() == 0
    assert published() == ["crane"]
    api.edit("PowerConfig", "power-config", clusterStrategy=None)
    node.agent.start()
    eventually(published, [])
    eventually(lambda: "topology" in node.agent.workers().values(), False)
    eventually((node.state_dir / "topology.0.json").exists, False)


def test_a_bad_kubelet_config_is_named_and_the_last_good_one_stays(api, node):
    node.start("--kubelet-pod-cache-sync-period", "100ms")
    eventually(lambda: attributes(api).get("topologyManagerPolicy"), "restricted")
    node.kubelet.configure(kubeReserved={"memory": "1GB"})
    eventually_says(lambda: api.errors("PowerNode", "node-a"), "config.yaml",
                    "kubeReserved.memory", "1GB")
    assert attributes(api)["topologyManagerPolicy"] == "restricted"


def test_a_missing_crd_is_reported_and_does_not_hold_up_the_other_group(site, api, node):
    name = "noderesourcetopologies.topology.crane.io"
    (crd,) = (item for item in read_manifests(CHECKOUT / "config/crd/topology")
              if item["metadata"]["name"] == name)
    api.call("DELETE", f"{CRDS}/{name}")
    try:
        eventually(lambda: api.get("CustomResourceDefinition", name), {})
        node.start()
        eventually_says(lambda: api.errors("PowerNode", "node-a"), "does not have the CRD", name)
        eventually(lambda: free_cpus(api), ["6", "8"])
    finally:
        api.create(crd)
    eventually(lambda: bool(api.get("crane", "node-a")))
    eventually(lambda: api.errors("PowerNode", "node-a"), [])


def test_another_exporter_s_object_is_kept_up_but_never_deleted(api, node):
    api.call("POST", path_of("k8s"), {
        "apiVersion": "topology.node.k8s.io/v1alpha2", "kind": "NodeResourceTopology",
        "metadata": {"name": "node-a"}, "zones": []})
    node.start()
    eventually(lambda: free_cpus(api), ["6", "8"])
    api.edit("PowerConfig", "power-config", clusterStrategy=None)
    eventually(lambda: api.get("crane", "node-a"), {})
    steadily(lambda: free_cpus(api), ["6", "8"])
