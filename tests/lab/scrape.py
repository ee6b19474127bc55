"""Requests to a daemon's metrics port."""

import contextlib
import http.client


def get(port: int, path: str, authorization: str | None = None) -> tuple[int, str]:
    """Status and body; status 0 if nothing answers."""
    headers = {} if authorization is None else {"Authorization": authorization}
    with contextlib.closing(http.client.HTTPConnection("127.0.0.1", port, timeout=10)) as client:
        try:
            client.request("GET", path, headers=headers)
            reply = client.getresponse()
            return reply.status, reply.read().decode()
        except (OSError, http.client.HTTPException):
            return 0, ""
