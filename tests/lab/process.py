"""Child processes and the ports they listen on."""

import contextlib
import os
import signal
import socket
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from lab.wait import PATIENCE_SECONDS, eventually

# Nothing that could lead a child to a real cluster or a proxy, such as KUBECONFIG, is passed on.
INHERITED = ("PATH", "ASAN_OPTIONS", "UBSAN_OPTIONS", "LSAN_OPTIONS")


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    return {name: os.environ[name] for name in INHERITED if name in os.environ} | dict(extra or {})


def free_port() -> int:
    """A loopback port, left in TIME_WAIT so that the kernel offers it to no parallel test."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        with socket.create_connection(listener.getsockname()):
            listener.accept()[0].close()
        return listener.getsockname()[1]


def is_running(pid: int) -> bool:
    """Whether any thread is left, which would keep the process's descriptors open."""
    try:
        status = Path(f"/proc/{pid}/status").read_text()
    except OSError:
        return False
    return "State:\tZ" not in status or "Threads:\t1\n" not in status


class Process:
    """A child in a process group of its own, which appends its output to a log."""

    def __init__(self, argv: Sequence[object], log: Path, env: Mapping[str, str] | None = None,
                 uid: int | None = None) -> None:
        self.argv, self.log, self.env, self.uid = list(map(str, argv)), log, environment(env), uid
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as out:
            self.child = subprocess.Popen(
                self.argv, stdin=subprocess.DEVNULL, stdout=out, stderr=out, env=self.env,
                start_new_session=True, user=self.uid, group=self.uid,
                extra_groups=None if self.uid is None else [])

    @property
    def running(self) -> bool:
        return self.child.poll() is None

    def wait(self) -> int:
        return self.child.wait(PATIENCE_SECONDS)

    def stop(self) -> int:
        """Sends SIGTERM and returns the exit status."""
        self.child.terminate()
        return self.wait()

    def kill(self) -> None:
        """Returns once its children are gone too, as a container runtime would."""
        if self.running:
            workers = self.workers()
            os.killpg(self.child.pid, signal.SIGKILL)
            self.child.wait()
            eventually(lambda: any(map(is_running, workers)), False)

    def lines(self) -> list[str]:
        return self.log.read_text(errors="replace").splitlines()

    def workers(self) -> dict[int, str]:
        """The name of each direct child, by pid."""
        found = {}
        for listing in Path(f"/proc/{self.child.pid}/task").glob("*/children"):
            for pid in listing.read_text().split():
                with contextlib.suppress(OSError):
                    found[int(pid)] = Path(f"/proc/{pid}/comm").read_text().strip()
        return found

    def signal_worker(self, name: str, number: int = signal.SIGKILL) -> None:
        """Does nothing while the worker awaits its restart."""
        for pid, found in self.workers().items():
            if found == name:
                with contextlib.suppress(ProcessLookupError):
                    os.kill(pid, number)
