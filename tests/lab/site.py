"""One test's operator and nodes, on a cluster that the tests take turns with."""

from pathlib import Path
from typing import Any

from lab.bench import BINARY, Bench
from lab.cluster import Cluster
from lab.host import Host
from lab.kubelet import Kubelet
from lab.objects import SELECTED, Object
from lab.process import Process, free_port


class Node(Host):
    def __init__(self, site: "Site", name: str, model: str, labels: Object) -> None:
        super().__init__(site.bench, name, model)
        self.cluster, self.api = site.cluster, site.api
        self.kubelet = Kubelet(site.api, name, self.machine.root)
        self.bench.cleanup.callback(self.kubelet.stop)
        self.api.create({
            "kind": "Node",
            "metadata": {"name": name, "labels": {"kubernetes.io/hostname": name[:63], **labels}},
            "status": {"capacity": {"cpu": str(len(self.machine.cpus)), "pods": "110"}}})

    def start(self, *flags: object, kubeconfig: Path | None = None, **options: Any) -> "Node":
        self.launch("--kubeconfig", kubeconfig or self.cluster.kubeconfig, *flags, **options)
        return self

    def capacity(self) -> dict[str, int]:
        return self.api.capacity(self.name)


class Site:
    def __init__(self, bench: Bench, cluster: Cluster) -> None:
        self.bench, self.cluster, self.api = bench, cluster, cluster.api
        bench.cleanup.callback(cluster.clear)

    def node(self, name: str = "node-a", model: str = "xeon-small",
             labels: Object = SELECTED) -> Node:
        """Registered, but with no agent yet."""
        return Node(self, name, model, labels)

    def operator(self, *flags: object, kubeconfig: Path | None = None) -> Process:
        home = self.bench.folder()
        return self.bench.spawn(
            [BINARY, "operator", "--kubeconfig", kubeconfig or self.cluster.kubeconfig,
             "--run-dir", home / "run", "--metrics-addr", f"127.0.0.1:{free_port()}", *flags],
            home / "operator.log")
