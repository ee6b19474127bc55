"""Requests to a daemon's metrics port."""

import contextlib
import http.client
import re


def get(port: int, path: str, authorization: str | None = None,
        address: str = "127.0.0.1") -> tuple[int, str]:
    """Status and body; status 0 if nothing answers."""
    headers = {} if authorization is None else {"Authorization": authorization}
    with contextlib.closing(http.client.HTTPConnection(address, port, timeout=10)) as client:
        try:
            client.request("GET", path, headers=headers)
            reply = client.getresponse()
            return reply.status, reply.read().decode()
        except (OSError, http.client.HTTPException):
            return 0, ""


def series(text: str, name: str) -> list[tuple[dict[str, str], float]]:
    """The labels and the value of each series of a metric."""
    return [(dict(re.findall(r'(\w+)="(.*?)"', labels)), float(value))
            for labels, value in re.findall(rf"^{name}(?:{{(.*)}})? (\S+)$", text, re.M)]
