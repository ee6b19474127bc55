"""An HTTPS proxy in front of the API server, which records requests and hinders chosen ones."""

import contextlib
import http.client
import http.server
import json
import socket
import ssl
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from urllib.parse import parse_qsl, urlsplit

from lab.cluster import Cluster

FORWARDED_HEADERS = ("Authorization", "Content-Type", "Accept")


@dataclass
class Request:
    method: str
    path: str
    query: dict[str, str]
    token: str
    time: float
    body_bytes: int
    status: int = 0

    @property
    def is_watch(self) -> bool:
        return "watch" in self.query


@dataclass
class Refusal:
    matches: Callable[[Request], bool]
    status: int
    times: float
    retry_after: int | None
    padding_bytes: int


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: "Proxy"

    def handle(self) -> None:
        with contextlib.suppress(OSError, http.client.HTTPException):
            super().handle()

    def log_message(self, *_: object) -> None:
        pass

    def _serve(self) -> None:
        url = urlsplit(self.path)
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(self.command, url.path, dict(parse_qsl(url.query)),
                          self.headers.get("Authorization", "").removeprefix("Bearer "),
                          time.monotonic(), len(body))
        if refusal := self.server.record(request):
            self._refuse(request, refusal)
        else:
            self.server.await_release(request)
            self._forward(request, body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _serve

    def _begin(self, request: Request, status: int, retry_after: int | None = None) -> None:
        request.status = status
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Transfer-Encoding", "chunked")
        if retry_after:
            self.send_header("Retry-After", str(retry_after))
        self.end_headers()

    def _chunk(self, data: bytes) -> None:
        self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))

    def _refuse(self, request: Request, refusal: Refusal) -> None:
        self._begin(request, refusal.status, refusal.retry_after)
        if refusal.padding_bytes:
            self._chunk(b" " * refusal.padding_bytes)
        self._chunk(json.dumps({"kind": "Status", "apiVersion": "v1", "status": "Failure",
                                "message": "refused by the test", "code": refusal.status}).encode())
        self._chunk(b"")

    def _forward(self, request: Request, body: bytes) -> None:
        with contextlib.closing(self.server.connect()) as upstream:
            upstream.request(self.command, self.path, body or None,
                             {name: self.headers[name] for name in FORWARDED_HEADERS
                              if name in self.headers})
            reply = upstream.getresponse()
            self._begin(request, reply.status)
            while data := reply.read1(65536):
                self._chunk(data)
            self._chunk(b"")


class Proxy(http.server.ThreadingHTTPServer):
    """Speaks HTTP/1.1, so that each watch has a connection of its own."""

    request_queue_size = 64

    def __init__(self, cluster: Cluster) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.port = self.server_address[1]
        self.requests: list[Request] = []
        self._refusals: list[Refusal] = []
        self._holds: list[tuple[Callable[[Request], bool], threading.Event]] = []
        self._sockets: list[socket.socket] = []
        self._lock = threading.Lock()
        self._upstream_port = cluster.port
        self._trust = ssl.create_default_context(cafile=cluster.authority.certificate)
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._tls.load_cert_chain(cluster.certificate, cluster.key)
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def get_request(self) -> tuple[socket.socket, object]:
        plain, address = super().get_request()
        secure = self._tls.wrap_socket(plain, server_side=True, do_handshake_on_connect=False)
        self._sockets.append(secure)
        return secure, address

    def connect(self) -> http.client.HTTPSConnection:
        upstream = http.client.HTTPSConnection("127.0.0.1", self._upstream_port,
                                               context=self._trust)
        upstream.connect()
        self._sockets.append(upstream.sock)
        return upstream

    def record(self, request: Request) -> Refusal | None:
        with self._lock:
            self.requests.append(request)
            for refusal in self._refusals:
                if refusal.times > 0 and refusal.matches(request):
                    refusal.times -= 1
                    return refusal
        return None

    def refuse(self, matches: Callable[[Request], bool], status: int, times: float = 1,
               retry_after: int | None = None, padding_bytes: int = 0) -> Refusal:
        self._refusals.append(Refusal(matches, status, times, retry_after, padding_bytes))
        return self._refusals[-1]

    @contextlib.contextmanager
    def holding(self, matches: Callable[[Request], bool]) -> Iterator[None]:
        """Such requests get no answer until the block ends."""
        released = threading.Event()
        self._holds.append((matches, released))
        try:
            yield
        finally:
            released.set()

    def await_release(self, request: Request) -> None:
        for matches, released in self._holds:
            if matches(request):
                released.wait()

    def lists(self, plural: str) -> list[Request]:
        return [r for r in self._reads(plural) if not r.is_watch]

    def watches(self, plural: str) -> list[Request]:
        return [r for r in self._reads(plural) if r.is_watch]

    def _reads(self, plural: str) -> list[Request]:
        return [r for r in self.requests if r.method == "GET" and r.path.endswith(f"/{plural}")]

    def writes(self) -> list[Request]:
        return [r for r in self.requests if r.method != "GET"]

    def cut(self) -> None:
        for end in list(self._sockets):
            with contextlib.suppress(OSError):
                socket.socket.shutdown(end, socket.SHUT_RDWR)  # beneath TLS, which threads are in

    def close(self) -> None:
        self.shutdown()
        self.cut()
        self.server_close()
