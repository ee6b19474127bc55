"""One installation of Wattle on the real node, whose agent sees a simulated machine."""

import json
import subprocess
from pathlib import Path

from lab.api import path_of
from lab.bench import CHECKOUT
from lab.kubelet import container
from lab.machine import Machine
from lab.objects import GROUP, NAMESPACE, PLURALS, SELECTED, Object
from lab.wait import eventually
from package.control_plane import BUSYBOX
from package.node import NAME, RealNode
from package.tools import CHART

ROLLOUT_SECONDS = 90
IDLE = ["/bin/sh", "-c", "trap exit TERM; sleep 999999 & wait"]
KINDS = ("deployments,daemonsets,jobs,pods,configmaps,serviceaccounts,leases,roles,rolebindings,"
         "clusterroles,clusterrolebindings,validatingadmissionpolicies,services,secrets,"
         "validatingadmissionpolicybindings,validatingwebhookconfigurations")
POD_CPU = 1  # the kubelet grants the lowest that is not reserved


class Release:
    def __init__(self, node: RealNode, home: Path, model: str) -> None:
        self.node, self.api, self.state_dir = node, node.api, home / "state"
        self.machine = Machine(home / "host", model)
        paths = {name: str(self.machine.root / name) for name in ("sys", "dev", "proc")}
        paths |= {"run": str(home / "run"), "state": str(self.state_dir),
                  "telemetry": str(home / "telemetry")}
        self.values = home / "values.json"
        self.values.write_text(json.dumps({"image": {"pullPolicy": "Never"},
                                           "agent": {"hostPaths": paths}}))
        self.api.label("Node", NAME, SELECTED)

    def kubectl(self, *arguments: object, **options) -> str:
        return self.node.run("kubectl", "--namespace", NAMESPACE, *arguments, **options)

    def prepare_cluster(self) -> None:
        """Adds the namespace and the CRDs, for an installation that does not bring them."""
        self.node.apply({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": NAMESPACE}})
        self.kubectl("apply", "--server-side", "--force-conflicts", "-f", CHECKOUT / "config/crd")
        self.kubectl("wait", "--for=condition=Established", "crd", "--all")

    def helm(self, command: str, *flags: str) -> None:
        self.node.run("helm", command, "wattle", CHART, "--namespace", NAMESPACE,
                      "--values", self.values, *flags)

    def uninstall(self) -> subprocess.CompletedProcess[str]:
        return self.node.attempt("helm", "uninstall", "wattle", "--namespace", NAMESPACE)

    def ready_pods(self, component: str) -> list[Object]:
        return [pod for pod in self.api.items("Pod")
                if pod["metadata"].get("labels", {}).get("app.kubernetes.io/component") == component
                and "deletionTimestamp" not in pod["metadata"]
                and any(status["ready"] for status in pod["status"].get("containerStatuses", []))]

    def await_agent(self, mark: str = "") -> Object:
        """A ready agent's pod, with `mark` somewhere in its spec."""
        def agents() -> list[Object]:
            return [pod for pod in self.ready_pods("agent") if mark in json.dumps(pod["spec"])]
        eventually(lambda: len(agents()), 1, ROLLOUT_SECONDS)
        return agents()[0]

    def start_pod(self, profile: str | None, name: str = "app") -> None:
        """Leaves the choice of node to the scheduler."""
        self.api.create({
            "kind": "Pod", "metadata": {"name": name, "namespace": "default"},
            "spec": {"containers": [container("app", profile, 1, image=BUSYBOX, command=IDLE)]}})

    def await_pod(self, name: str = "app") -> None:
        eventually(lambda: self.api.status("Pod", name, "default")["phase"], "Running",
                   ROLLOUT_SECONDS)

    def stop_pod(self, name: str = "app") -> None:
        self.kubectl("delete", "pod", name, "--namespace=default", "--ignore-not-found")

    def written_since(self, time_ns: int) -> list[str]:
        """The machine's files that were written later, even with the value that they had."""
        return sorted(str(path.relative_to(self.machine.base))
                      for path in self.machine.base.rglob("*")
                      if path.is_file() and path.stat().st_mtime_ns > time_ns)

    def power_objects(self) -> dict[tuple[str, str], tuple[str, Object]]:
        """The uid and spec of each, by kind and name."""
        return {(kind, item["metadata"]["name"]): (item["metadata"]["uid"], item.get("spec"))
                for kind in PLURALS for item in self.api.items(kind)}

    def remains(self) -> list[str]:
        """Whatever the chart, its hook or the operator made that still exists."""
        return [name for name in self.kubectl("get", KINDS, "-o", "name").split()
                if any(word in name for word in ("wattle", "power-"))]

    def close(self) -> None:
        """Prints what would explain a failure, and clears the cluster for the next release."""
        print(self.kubectl("get", "pods,events"))
        for log in sorted(Path("/var/log/pods").glob(f"{NAMESPACE}_*/*/*.log")):
            print(f"--- {log}", *log.read_text().splitlines()[-30:], sep="\n")
        self.stop_pod()
        self.node.attempt("helm", "uninstall", "wattle", "--namespace", NAMESPACE, "--no-hooks")
        self.kubectl("delete", "deployments,daemonsets,jobs,pods,leases", "--all")
        self.kubectl("delete", KINDS, "--selector=app.kubernetes.io/name=wattle")
        for kind in PLURALS:
            self.api.attempt("DELETE", path_of(kind))
        withdrawn = {f"{GROUP}/{profile}": None for profile in self.api.capacity(NAME)}
        self.api.call("PATCH", path_of("Node", f"{NAME}/status"),
                      {"status": {"capacity": withdrawn, "allocatable": withdrawn}})
