"""A stand-in for the kubelet's read-only port."""

import http.server
import json
import threading
import uuid

from lab.kubelet import container
from lab.objects import Object


class _Handler(http.server.BaseHTTPRequestHandler):
    server: "KubeletPort"

    def do_GET(self) -> None:
        pods = list(self.server.pods.values())
        self.server.calls += 1
        self.send_response(200 if self.path == "/pods" else 404)
        self.end_headers()
        self.wfile.write(self.server.reply
                         or json.dumps({"kind": "PodList", "items": pods or None}).encode())

    def log_message(self, *_: object) -> None:
        pass


class KubeletPort(http.server.HTTPServer):
    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.port, self.calls = self.server_address[1], 0
        self.pods: dict[str, Object] = {}
        self.reply = b""  # in place of the pods
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def add(self, name: str, profile: str | None, cpus: int, source: str = "file") -> None:
        self.pods[name] = {
            "metadata": {"name": name, "namespace": "default",
                         "uid": str(uuid.uuid5(uuid.NAMESPACE_DNS, name)),
                         "annotations": {"kubernetes.io/config.source": source}},
            "spec": {"containers": [container("main", profile, cpus)]},
            "status": {"phase": "Running", "podIP": "127.0.0.1"}}

    def close(self) -> None:
        self.shutdown()
        self.server_close()
