"""An operator's admission webhook, called as an API server would call it."""

import base64
import contextlib
import http.client
import json
import shutil
import ssl
from typing import Any

from lab.objects import GROUP, Object
from lab.process import free_port
from lab.site import Site
from lab.wait import eventually

CONFIGURATIONS = "/apis/admissionregistration.k8s.io/v1/validatingwebhookconfigurations"
PATHS = {"ConfigMap": "/validate-configmap", "Node": "/validate-node"}


def slo_config(namespace: str = "koordinator-system", **keys: object) -> Object:
    """cpu_burst={...} becomes the JSON of cpu-burst-config. Text is taken as it is."""
    return {"apiVersion": "v1", "kind": "ConfigMap",
            "metadata": {"name": "slo-controller-config", "namespace": namespace},
            "data": {f"{key.replace('_', '-')}-config":
                     value if isinstance(value, str) else json.dumps(value)
                     for key, value in keys.items()}}


def strategies(**labels_by_name: dict[str, str]) -> list[Object]:
    """For a PowerConfig. They all set turbo, and so are rivals."""
    return [{**strategy, "turbo": False} for strategy in slo_strategies(**labels_by_name)]


def slo_strategies(**labels_by_name: dict[str, str]) -> list[Object]:
    return [{"name": name, "nodeSelector": {"matchLabels": labels}}
            for name, labels in labels_by_name.items()]


def labelled_node(name: str, **labels: str) -> Object:
    return {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name, "labels": labels}}


def review_of(item: Object, old: Object | None = None, **request: Any) -> bytes:
    return json.dumps({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": {
        "uid": "7", "kind": {"kind": item["kind"]}, "operation": "UPDATE" if old else "CREATE",
        "object": item, "oldObject": old, **request}}).encode()


class Webhook:
    def __init__(self, site: Site, *flags: object) -> None:
        self.site, self.port, self.folder = site, free_port(), site.bench.folder()
        self._authority = site.cluster.authority
        self.trust = ssl.create_default_context(cafile=self._authority.certificate)
        self.rotate("first")
        for name in ("tls.crt", "tls.key"):
            (self.folder / name).symlink_to(f"..data/{name}")
        self.operator = site.operator("--webhook-addr", f"127.0.0.1:{self.port}",
                                      "--webhook-cert-dir", self.folder, *flags)
        eventually(self.served_name, "first")

    def rotate(self, name: str) -> None:
        """As the kubelet updates a Secret's volume: a new directory, and then a link to it."""
        (self.folder / name).mkdir()
        for source, file in zip(self._authority.issue(name, f"/CN={name}"), ("tls.crt", "tls.key")):
            shutil.copy(source, self.folder / name / file)
        (self.folder / "..new").symlink_to(name)
        (self.folder / "..new").rename(self.folder / "..data")

    def connect(self) -> http.client.HTTPSConnection:
        connection = http.client.HTTPSConnection("127.0.0.1", self.port, context=self.trust,
                                                 timeout=30)
        self.site.bench.cleanup.callback(connection.close)
        connection.connect()
        return connection

    def served_name(self) -> str | None:
        try:
            with contextlib.closing(self.connect()) as connection:
                return connection.sock.getpeercert()["subject"][0][0][1]
        except OSError:
            return None

    def send(self, body: Any, path: str = "/validate-power", method: str = "POST",
             connection: http.client.HTTPSConnection | None = None) -> tuple[int, str]:
        connection = connection or self.connect()
        connection.request(method, path, body, {"Content-Type": "application/json"})
        reply = connection.getresponse()
        return reply.status, reply.read().decode()

    def review(self, item: Object, old: Object | None = None, **request: Any) -> Object:
        status, text = self.send(review_of(item, old, **request),
                                 PATHS.get(item["kind"], "/validate-power"))
        assert status == 200, text
        return json.loads(text)["response"]

    def denial(self, item: Object, old: Object | None = None, **request: Any) -> str:
        """Empty if it is allowed."""
        response = self.review(item, old, **request)
        assert response["allowed"] == ("status" not in response) and response["uid"] == "7"
        return response.get("status", {}).get("message", "")

    def warnings(self, item: Object, old: Object | None = None) -> list[str]:
        response = self.review(item, old)
        assert response["allowed"], response
        return response.get("warnings", [])

    def register(self) -> None:
        """For every write in the group, and failing closed, which is stricter than the chart."""
        api = self.site.api
        api.call("POST", CONFIGURATIONS, {"metadata": {"name": "lab"}, "webhooks": [{
            "name": "lab.example.org", "admissionReviewVersions": ["v1"], "sideEffects": "None",
            "clientConfig": {
                "url": f"https://127.0.0.1:{self.port}/validate-power",
                "caBundle": base64.b64encode(self._authority.certificate.read_bytes()).decode()},
            "rules": [{"apiGroups": [GROUP], "apiVersions": ["v1"], "resources": ["*/*"],
                       "operations": ["CREATE", "UPDATE"]}]}]})
        self.site.bench.cleanup.callback(self._unregister)
        eventually(self._is_called)

    def _is_called(self) -> bool:
        return "lab.example.org" in str(self.site.api.attempt(
            "POST", f"/apis/{GROUP}/v1/namespaces/other/timeofdays?dryRun=All", {
                "apiVersion": f"{GROUP}/v1", "kind": "TimeOfDay", "metadata": {"name": "trial"},
                "spec": {"timeZone": "Nowhere", "schedule": []}}))

    def _unregister(self) -> None:
        self.site.api.call("DELETE", f"{CONFIGURATIONS}/lab")
        eventually(self._is_called, False)
