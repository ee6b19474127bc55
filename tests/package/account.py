"""Tries writes, as dry runs, with a token of one of the chart's ServiceAccounts."""

import contextlib
import http.client
import json
import ssl

from lab.api import path_of
from lab.objects import NAMESPACE, Object
from package.node import API_ADDRESS
from package.release import Release

ALLOWED = "allowed"


class Account:
    """Each method returns ALLOWED, or the API server's refusal."""

    def __init__(self, release: Release, name: str, pod: str = "") -> None:
        binding = ["--bound-object-kind=Pod", f"--bound-object-name={pod}"] if pod else []
        self._token = release.kubectl("create", "token", name, *binding).strip()
        self._trust = ssl.create_default_context(cafile=release.node.home / "apiserver.crt")

    def _write(self, method: str, path: str, body: Object, media_type: str) -> str:
        with contextlib.closing(http.client.HTTPSConnection(
                API_ADDRESS, context=self._trust, timeout=60)) as connection:
            connection.request(method, f"{path}?dryRun=All", json.dumps(body), {
                "Authorization": f"Bearer {self._token}", "Content-Type": media_type})
            reply = connection.getresponse()
            if reply.status < 300:
                return ALLOWED
            message = json.load(reply)["message"]
        assert reply.status == 403, message
        return message

    def patch(self, kind: str, name: str, patch: Object, subresource: str = "") -> str:
        return self._write("PATCH", path_of(kind, f"{name}/{subresource}".rstrip("/")), patch,
                           "application/merge-patch+json")

    def report(self, kind: str, host: str) -> str:
        """Sends an Event about an object of that kind."""
        return self._write("POST", path_of("Event"), {
            "metadata": {"name": "trial"}, "source": {"component": "wattle", "host": host},
            "involvedObject": {"kind": kind, "namespace": NAMESPACE, "name": "trial"},
        }, "application/json")
