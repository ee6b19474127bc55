"""NodeResourceTopology objects written by hand, and their CRDs."""

from typing import Any

import yaml

from lab.api import Api
from lab.bench import CHECKOUT
from lab.objects import Object
from lab.wait import eventually

K8S, OLD_K8S = "topology.node.k8s.io/v1alpha2", "topology.node.k8s.io/v1alpha1"
CRANE = "topology.crane.io/v1alpha1"


def collection(api_version: str) -> str:
    return f"/apis/{api_version}/noderesourcetopologies"


def crd(group: str, only_version: str = "") -> Object:
    found = yaml.safe_load((CHECKOUT / f"config/crd/topology/{group}.yaml").read_text())
    if only_version:
        found["spec"]["versions"] = [version | {"storage": True}
                                     for version in found["spec"]["versions"]
                                     if version["name"] == only_version]
    return found


def crd_name(group: str) -> str:
    return crd(group)["metadata"]["name"]


def serve(api: Api, *crds: Object) -> None:
    """Leaves the cluster with just these topology CRDs, and none of their objects."""
    for name in map(crd_name, ("k8s", "crane")):
        if api.get("CustomResourceDefinition", name):
            api.delete("CustomResourceDefinition", name)
            eventually(lambda: api.get("CustomResourceDefinition", name), {})
    api.create(*crds)
    served = {f"{item['spec']['group']}/{version['name']}"
              for item in crds for version in item["spec"]["versions"]}
    for version in (K8S, OLD_K8S, CRANE):
        eventually(lambda: api.attempt("GET", collection(version))[0],
                   200 if version in served else 404)


def k8s_nrt(name: str, *free_cpus: object, api_version: str = K8S, **fields: Any) -> Object:
    """Each zone has 16 CPUs, and 32Gi of memory of which half is available."""
    return {"apiVersion": api_version, "kind": "NodeResourceTopology", "metadata": {"name": name},
            "zones": [{"name": f"node-{n}", "type": "Node", "resources": [
                {"name": "cpu", "capacity": "16", "allocatable": "16", "available": free},
                {"name": "memory", "capacity": "32Gi", "allocatable": "32Gi", "available": "16Gi"}]}
                for n, free in enumerate(free_cpus)], **fields}


def crane_nrt(name: str, *allocatable_cpus: object, **policy: str) -> Object:
    return {"apiVersion": CRANE, "kind": "NodeResourceTopology", "metadata": {"name": name},
            "craneManagerPolicy": {"cpuManagerPolicy": "Static", **policy},
            "zones": [{"name": f"node{n}", "type": "Node", "resources": {
                "capacity": {"cpu": "16", "memory": "32Gi"},
                "allocatable": {"cpu": cpus, "memory": "31Gi"}}}
                for n, cpus in enumerate(allocatable_cpus)]}


def listing(*items: Object) -> Object:
    return {"apiVersion": "v1", "kind": "List", "items": list(items)}
