"""A TCP relay in front of the API server, whose connections can break or silently die."""

import contextlib
import socket
import threading


class Relay:
    def __init__(self, upstream_port: int) -> None:
        self.accepting = True  # otherwise each new connection is closed at once
        self.connections = 0
        self.bytes_to_clients = 0
        self._upstream = ("127.0.0.1", upstream_port)
        self._listener = socket.create_server(("127.0.0.1", 0))
        self._sockets: list[socket.socket] = []
        self._silenced: set[socket.socket] = set()
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self) -> None:
        with contextlib.suppress(OSError), self._listener:
            while True:
                client = self._listener.accept()[0]
                self.connections += 1
                try:
                    self._join(client)
                except OSError:
                    client.close()

    def _join(self, client: socket.socket) -> None:
        if not self.accepting:
            raise ConnectionRefusedError
        server = socket.create_connection(self._upstream)
        self._sockets += [client, server]
        for ends in ((client, server, False), (server, client, True)):
            threading.Thread(target=self._pump, args=ends, daemon=True).start()

    def _pump(self, source: socket.socket, sink: socket.socket, to_client: bool) -> None:
        with contextlib.suppress(OSError):
            while data := source.recv(65536):
                if source not in self._silenced:
                    sink.sendall(data)
                    self.bytes_to_clients += len(data) if to_client else 0
        if source not in self._silenced:
            with contextlib.suppress(OSError):
                sink.shutdown(socket.SHUT_RDWR)

    def silence(self) -> None:
        """The connections made so far stay open but carry nothing, as behind a broken balancer."""
        self._silenced.update(self._sockets)

    def cut(self) -> None:
        for end in list(self._sockets):
            with contextlib.suppress(OSError):
                end.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        self._listener.shutdown(socket.SHUT_RDWR)
        self.cut()
        for end in self._sockets:
            end.close()
