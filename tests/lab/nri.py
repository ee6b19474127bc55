"""The NRI side of the stand-in runtime: it asks one plugin about each container that it creates."""

import itertools
import socket
import struct
from pathlib import Path

from lab.protobuf import field, fields_of, number_field
from lab.runtime import RUNNING, Container, Runtime

THEIRS, OURS = 2, 1  # the channels, by who makes the calls
PIECE_BYTES = 4096
STATE_RUNNING = 3


def _resources(cpus: str | None) -> bytes:
    return field(2, field(6, cpus)) if cpus else b""


def _at(message: bytes, *path: int) -> str | None:
    for number in path:
        message = fields_of(message).get(number, b"")
    return message.decode() or None


class Nri:
    def __init__(self, path: Path, runtime: Runtime) -> None:
        self.runtime, self.plugin = runtime, None
        self.timeout_ms = 10000  # so that a busy machine does not make the plugin hurry
        self._streams = itertools.count(1, 2)
        self._listener = socket.socket(socket.AF_UNIX)
        self._listener.bind(str(path))
        self._listener.listen()
        self._listener.settimeout(30)

    def close(self) -> None:
        self.drop()
        self._listener.close()

    def drop(self) -> None:
        if self.plugin:
            self.plugin.close()
        self.plugin = None

    def _frame(self, channel: int) -> bytes:
        found, length = struct.unpack(">II", self.plugin.recv(8, socket.MSG_WAITALL))
        assert found == channel
        return self.plugin.recv(length, socket.MSG_WAITALL)

    def _receive(self, channel: int) -> tuple[int, dict]:
        """As in containerd, the header must come in a frame of its own."""
        length, stream, _, _ = struct.unpack(">IIBB", self._frame(channel))
        return stream, fields_of(self._frame(channel) if length else b"")

    def send(self, channel: int, stream: int, body: bytes) -> None:
        message = struct.pack(">IIBB", len(body), stream, 1 if channel == OURS else 2, 0) + body
        for at in range(0, len(message), PIECE_BYTES):
            piece = message[at:at + PIECE_BYTES]
            self.plugin.sendall(struct.pack(">II", channel, len(piece)) + piece)

    def call(self, method: str, *payload: bytes) -> tuple[int, bytes]:
        """Returns the reply's status code and its payload."""
        stream = next(self._streams)
        self.send(OURS, stream, field(1, "nri.pkg.api.v1alpha1.Plugin") + field(2, method) +
                  field(3, *payload))
        answered, reply = self._receive(OURS)
        assert answered == stream
        return fields_of(reply.get(1, b"")).get(1, 0), reply.get(2, b"")

    @staticmethod
    def _pod(container: Container) -> bytes:
        return field(1, field(1, f"sandbox-{container.pod}"), field(3, container.pod_uid))

    @staticmethod
    def _container(identity: str, container: Container) -> bytes:
        return field(2, field(1, identity), field(2, f"sandbox-{container.pod}"),
                     field(3, container.name), number_field(4, STATE_RUNNING),
                     field(8, "PADDING=" + "x" * 2 * PIECE_BYTES),
                     field(11, field(3, _resources(container.cpus))))

    def accept(self) -> None:
        """Takes the plugin's registration, and lists the containers before their pods."""
        self.drop()
        self.plugin, _ = self._listener.accept()
        self.plugin.settimeout(30)
        stream, request = self._receive(THEIRS)
        assert (request[2], fields_of(request[3])) == (b"RegisterPlugin", {1: b"wattle", 2: b"99"})
        assert fields_of(self.call("Configure", number_field(5, self.timeout_ms))[1]) == {2: 0x688}
        self.send(THEIRS, stream, b"")
        running = {identity: found for identity, found in self.runtime.containers.items()
                   if found.state == RUNNING}
        assert self.call("Synchronize", *itertools.starmap(self._container, running.items()),
                         number_field(3, 1)) == (0, number_field(2, 1))
        assert self.call("Synchronize", *map(self._pod, running.values())) == (0, b"")

    def create(self, pod: str, pod_uid: str, name: str, cpus: str | None = None) -> str | None:
        """Starts a container with the cpuset `cpus`. Returns the plugin's, if it gives one."""
        identity, container = self.runtime.new_id(), Container(pod, pod_uid, name, cpus=cpus)
        code, reply = self.call("CreateContainer", self._pod(container),
                                self._container(identity, container))
        assert code == 0
        adjusted = _at(reply, 1, 6, 2, 2, 6)
        container.cpus = adjusted or cpus
        self.runtime.end(pod, name)
        self.runtime.containers[identity] = container
        return adjusted

    def _find(self, pod: str, name: str) -> tuple[str, Container]:
        return next((identity, found) for identity, found in self.runtime.containers.items()
                    if (found.pod, found.name, found.state) == (pod, name, RUNNING))

    def update(self, pod: str, name: str, cpus: str) -> str | None:
        """The kubelet's update of a cpuset. Returns what the plugin puts in its place."""
        identity, container = self._find(pod, name)
        code, reply = self.call("UpdateContainer", self._pod(container),
                                self._container(identity, container), field(3, _resources(cpus)))
        assert code == 0 and _at(reply, 1, 1) in (None, identity)
        container.cpus = _at(reply, 1, 2, 1, 2, 6) or cpus
        return _at(reply, 1, 2, 1, 2, 6)

    def stop(self, pod: str, name: str) -> None:
        identity, container = self._find(pod, name)
        assert self.call("StopContainer", self._pod(container),
                         self._container(identity, container)) == (0, b"")
        self.runtime.end(pod, name)
