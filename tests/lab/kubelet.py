"""A stand-in for a kubelet with the static CPU policy: it grants CPUs and reports pod status."""

from pathlib import Path
from typing import Any

import yaml

from lab.api import Api, path_of
from lab.objects import GROUP, Object
from lab.podresources import PodResources
from lab.wait import eventually


def container(name: str, profile: str | None, cpus: int, extra: Object | None = None,
              **fields: Any) -> Object:
    """Guaranteed, and asking for `profile` on all its CPUs. `extra` adds or removes resources."""
    wants = {"cpu": cpus, "memory": "100Mi", **({f"{GROUP}/{profile}": cpus} if profile else {}),
             **(extra or {})}
    wants = {resource: str(amount) for resource, amount in wants.items() if amount is not None}
    return {"name": name, "image": "app", "resources": {"requests": wants, "limits": wants},
            **fields}


class Kubelet(PodResources):
    def __init__(self, api: Api, node: str, host_root: Path) -> None:
        self.api, self.node = api, node
        self.addresses: dict[str, str] = {}  # by the name of a pod
        sockets = host_root / "var/lib/kubelet/pod-resources"
        sockets.mkdir(parents=True, mode=0o750)
        self.config_file = sockets.parent / "config.yaml"
        super().__init__(sockets / "kubelet.sock")

    def configure(self, **fields: Any) -> None:
        self.config_file.write_text(yaml.safe_dump({"kind": "KubeletConfiguration", **fields}))

    def bind(self, pod: str, *containers: Object, namespace: str = "default",
             labels: Object | None = None, annotations: Object | None = None,
             **spec: Any) -> None:
        """Creates a pod on this node, without granting it anything."""
        self.api.create({"kind": "Pod",
                         "metadata": {"name": pod, "namespace": namespace, "labels": labels,
                                      "annotations": annotations},
                         "spec": {"nodeName": self.node, "containers": containers, **spec}})

    def admit(self, pod: str, profile: str | None, cpus: list[int], namespace: str = "default",
              labels: Object | None = None) -> None:
        """Binds a pod with the one container `main`, and grants its CPUs."""
        self.bind(pod, container("main", profile, len(cpus)), namespace=namespace, labels=labels)
        self.grants[namespace, pod] = {"main": cpus}

    def report(self, pod: str, phase: str, namespace: str = "default") -> None:
        spec = self.api.get("Pod", pod, namespace)["spec"]

        def status(item: Object, running: bool) -> Object:
            ended = {"terminated": {"exitCode": int(phase == "Failed")}}
            return {"name": item["name"], "image": "app", "imageID": "app", "restartCount": 0,
                    "containerID": f"containerd://{pod}-{item['name']}", "ready": running,
                    "state": {"running": {}} if running else ended,
                    "resources": item.get("resources")}

        running = phase == "Running"
        self.api.call("PATCH", path_of("Pod", pod, namespace) + "/status", {"status": {
            "phase": phase, "podIP": self.addresses.get(pod),
            "containerStatuses": [status(item, running) for item in spec["containers"]],
            "initContainerStatuses": [status(item, running and "restartPolicy" in item)
                                      for item in spec.get("initContainers", [])]}})

    def run(self, pod: str, profile: str | None, cpus: list[int], namespace: str = "default",
            labels: Object | None = None) -> None:
        self.admit(pod, profile, cpus, namespace, labels)
        self.report(pod, "Running", namespace)

    def run_as(self, pod: str, granted: dict[str, list[int]], *containers: Object,
               **spec: Any) -> None:
        """Runs any pod in the default namespace, with any grants."""
        self.bind(pod, *containers, **spec)
        self.grants["default", pod] = granted
        self.report(pod, "Running")

    def refuse_resize(self, pod: str, cpus: int) -> None:
        """Has a running pod ask for another number of CPUs, and leaves it those that it has."""
        path = path_of("Pod", pod, "default")
        containers = self.api.get("Pod", pod, "default")["spec"]["containers"]
        for side in containers[0]["resources"].values():
            side["cpu"] = str(cpus)
        self.api.call("PATCH", f"{path}/resize", {"spec": {"containers": containers}})
        self.api.call("PATCH", f"{path}/status", {"status": {"conditions": [
            {"type": "PodResizePending", "status": "True", "reason": "Infeasible"}]}})

    def remove(self, pod: str, namespace: str = "default") -> None:
        self.grants.pop((namespace, pod), None)
        self.api.call("DELETE", path_of("Pod", pod, namespace) + "?gracePeriodSeconds=0")

    def await_calls(self, count: int) -> None:
        target = self.calls + count
        eventually(lambda: self.calls >= target)
