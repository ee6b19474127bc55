"""A small client of the Kubernetes API."""

import http.client
import json
import ssl
import time
from pathlib import Path
from typing import Any

import yaml

from lab.bench import CHECKOUT
from lab.objects import GROUP, NAMESPACE, PLURALS, Object
from lab.wait import eventually

TOKEN = "admin"
KEEP_ALIVE_SECONDS = 60  # the server drops a connection that has been idle for 90
CRDS = "/apis/apiextensions.k8s.io/v1/customresourcedefinitions"
TOPOLOGIES = {"k8s": "/apis/topology.node.k8s.io/v1alpha2/noderesourcetopologies",
              "crane": "/apis/topology.crane.io/v1alpha1/noderesourcetopologies"}


def path_of(kind: str, name: str = "", namespace: str = NAMESPACE) -> str:
    collection = {
        "Node": "/api/v1/nodes",
        "Namespace": "/api/v1/namespaces",
        "CustomResourceDefinition": CRDS,
        **TOPOLOGIES,
        "Pod": f"/api/v1/namespaces/{namespace}/pods",
        "Event": f"/api/v1/namespaces/{namespace}/events",
        "DaemonSet": f"/apis/apps/v1/namespaces/{namespace}/daemonsets",
        "Lease": f"/apis/coordination.k8s.io/v1/namespaces/{namespace}/leases",
    }.get(kind) or f"/apis/{GROUP}/v1/namespaces/{namespace}/{PLURALS[kind]}"
    return f"{collection}/{name}" if name else collection


def read_manifests(folder: Path) -> list[Object]:
    return [item for file in sorted(folder.glob("*.yaml"))
            for item in yaml.safe_load_all(file.read_text()) if item]


class Api:
    def __init__(self, address: str, port: int, authority: Path) -> None:
        self._connection = http.client.HTTPSConnection(
            address, port, context=ssl.create_default_context(cafile=authority), timeout=60)
        self._used = time.monotonic()

    def attempt(self, method: str, path: str, body: object = None) -> tuple[int, Any]:
        """The status, and the body as JSON or text."""
        kind = "application/merge-patch+json" if method == "PATCH" else "application/json"
        if time.monotonic() - self._used > KEEP_ALIVE_SECONDS:
            self._connection.close()
        self._used = time.monotonic()
        try:
            self._connection.request(method, path, None if body is None else json.dumps(body),
                                     {"Authorization": f"Bearer {TOKEN}", "Content-Type": kind})
            reply = self._connection.getresponse()
            text = reply.read().decode()
        except OSError:
            self._connection.close()
            raise
        return reply.status, json.loads(text) if text.startswith("{") else text

    def call(self, method: str, path: str, body: object = None) -> Any:
        status, reply = self.attempt(method, path, body)
        assert status < 300, f"{method} {path}: {reply}"
        return reply

    def is_ready(self) -> bool:
        try:
            return self.attempt("GET", "/readyz")[0] == 200
        except OSError:
            return False

    def create(self, *items: Object, manager: str = "lab") -> None:
        """`manager` is the program that the objects' managedFields will name."""
        for item in items:
            namespace = item["metadata"].get("namespace", NAMESPACE)
            path = path_of(item["kind"], namespace=namespace)
            self.call("POST", f"{path}?fieldManager={manager}", item)

    def create_as_kpm(self, *items: Object) -> None:
        for item in items:
            by_agent = item["kind"] in ("PowerWorkload", "TimeOfDayCronJob")
            self.create(item, manager="nodeagent" if by_agent else "manager")

    def get(self, kind: str, name: str, namespace: str = NAMESPACE) -> Object:
        """Empty if there is no such object."""
        status, found = self.attempt("GET", path_of(kind, name, namespace))
        assert status in (200, 404), found
        return found if status == 200 else {}

    def items(self, kind: str, namespace: str = NAMESPACE) -> list[Object]:
        return self.call("GET", path_of(kind, namespace=namespace))["items"]

    def count(self, kind: str) -> int:
        page = self.call("GET", f"{path_of(kind)}?limit=1")
        return len(page["items"]) + page["metadata"].get("remainingItemCount", 0)

    def names(self, kind: str) -> set[str]:
        return {item["metadata"]["name"] for item in self.items(kind)}

    def edit(self, kind: str, name: str, /, **spec: Any) -> None:
        self.call("PATCH", path_of(kind, name), {"spec": spec})

    def label(self, kind: str, name: str, labels: dict[str, str | None],
              namespace: str = NAMESPACE) -> None:
        self.call("PATCH", path_of(kind, name, namespace), {"metadata": {"labels": labels}})

    def delete(self, kind: str, name: str, namespace: str = NAMESPACE) -> None:
        self.call("DELETE", path_of(kind, name, namespace))

    def spec(self, kind: str, name: str) -> Object:
        return self.get(kind, name).get("spec", {})

    def status(self, kind: str, name: str, namespace: str = NAMESPACE) -> Object:
        return self.get(kind, name, namespace).get("status", {})

    def errors(self, kind: str, name: str, namespace: str = NAMESPACE) -> list[str]:
        return self.status(kind, name, namespace).get("errors", [])

    def ready(self, kind: str, name: str) -> tuple[str, str] | None:
        """The Ready condition's status and reason, once they are of the current generation."""
        found = self.get(kind, name)
        status = found.get("status", {})
        if not found or status.get("observedGeneration") != found["metadata"]["generation"]:
            return None
        (condition,) = status["conditions"]
        assert condition["type"] == "Ready"
        return condition["status"], condition["reason"]

    def ready_message(self, kind: str, name: str) -> str:
        return "".join(item["message"] for item in self.status(kind, name).get("conditions", []))

    def version(self, kind: str, name: str) -> str:
        """Changes with each write to the object."""
        return self.get(kind, name)["metadata"]["resourceVersion"]

    def capacity(self, node: str) -> dict[str, int]:
        """The CPUs that a node advertises for each profile."""
        return {name.removeprefix(f"{GROUP}/"): int(count)
                for name, count in self.status("Node", node).get("capacity", {}).items()
                if name.startswith(f"{GROUP}/")}

    def events(self, pod: str, namespace: str = "default", of_type: str = "Warning") -> list[str]:
        return [f"{event['type']} {event['reason']}: {event['message']}"
                for event in self.items("Event", namespace)
                if event["involvedObject"]["name"] == pod and event["type"] == of_type]

    def install(self) -> None:
        """Adds the project's CRDs and its namespace."""
        self.create({"kind": "Namespace", "metadata": {"name": NAMESPACE}},
                    *read_manifests(CHECKOUT / "config/crd"),
                    *read_manifests(CHECKOUT / "config/crd/topology"))
        for kind in (*PLURALS, *TOPOLOGIES):
            eventually(lambda: self.attempt("GET", path_of(kind))[0], 200)
