"""Other clients of the metrics port cannot fail a probe."""

import contextlib
import os
import signal
import socket

import pytest

from lab.bench import BINARY
from lab.wait import PATIENCE_SECONDS, eventually

CROWD = 600  # the server has room for 256
SCRAPE = b"GET /metrics HTTP/1.1\r\nHost: x\r\n\r\n"
UNFINISHED = b"GET /metrics HTTP/1.1\r\nHost: "
ADDRESSES = {
    "the-prober-s": lambda number: "127.0.0.1",
    "four": lambda number: f"127.0.0.{2 + number % 4}",
    "each-its-own": lambda number: f"127.1.{number // 200}.{1 + number % 200}",
}


def connect(host, first_words, address="127.0.0.1"):
    client = host.bench.cleanup.enter_context(socket.socket())
    client.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 1024)
    client.settimeout(PATIENCE_SECONDS)
    client.bind((address, 0))
    client.connect(("127.0.0.1", host.port))
    client.sendall(first_words)
    return client


def crowd(host, first_words, addresses, count=CROWD):
    return [connect(host, first_words, ADDRESSES[addresses](number)) for number in range(count)]


def all_that_comes(client):
    return b"".join(iter(lambda: client.recv(1 << 16), b""))


def probes(host):
    return [host.http(path)[0] for path in ("/healthz", "/readyz")]


def worker(host):
    (pid,) = [pid for pid, name in host.agent.workers().items() if name == "metrics"]
    return pid


@contextlib.contextmanager
def paused(host):
    """So that the worker finds all that happens meanwhile at once."""
    host.agent.signal_worker("metrics", signal.SIGSTOP)
    try:
        yield
    finally:
        host.agent.signal_worker("metrics", signal.SIGCONT)


@pytest.mark.parametrize("addresses", ADDRESSES)
@pytest.mark.parametrize("first_words", [b"", UNFINISHED, SCRAPE * 50],
                         ids=["silent", "slow", "not-reading"])
def test_probes_pass_during_a_crowd_and_after_it_leaves_at_once(pooled, first_words, addresses):
    pid, clients = worker(pooled), crowd(pooled, first_words, addresses)
    assert probes(pooled) == [200, 200]
    with paused(pooled):
        for client in clients:
            client.close()
    assert (probes(pooled), worker(pooled)) == ([200, 200], pid)


def test_a_crowd_from_elsewhere_pushes_out_its_own_and_not_a_slow_probe(pooled):
    probe = connect(pooled, b"GET /healthz HTTP/1.1\r\n")
    others = crowd(pooled, UNFINISHED, "four")
    assert probes(pooled) == [200, 200]
    with contextlib.suppress(ConnectionError):
        assert all_that_comes(others[0]) == b""
    probe.sendall(b"Host: x\r\n\r\n")
    assert all_that_comes(probe).startswith(b"HTTP/1.1 200")


def test_a_probe_in_the_middle_of_a_flood_of_scrapes_is_answered(pooled):
    with paused(pooled):
        crowd(pooled, SCRAPE, "the-prober-s", CROWD // 2)
        probe = connect(pooled, b"GET /readyz HTTP/1.1\r\nHost: x\r\n\r\n")
        *_, last = crowd(pooled, SCRAPE * 2, "the-prober-s", CROWD // 2)
    assert all_that_comes(probe).startswith(b"HTTP/1.1 200")
    assert all_that_comes(last).count(b"\nwattle_ready 1\n") == 1


def test_a_client_that_dribbles_is_cut_off(pooled):
    client = connect(pooled, UNFINISHED)

    def is_cut_off():
        try:
            client.sendall(b"x")
        except ConnectionError:
            return True
        return False
    eventually(is_cut_off)


@pytest.mark.root
def test_it_listens_again_after_it_has_run_out_of_descriptors(host):
    host.start(program=("prlimit", "--nofile=200", BINARY))
    folder = f"/proc/{worker(host)}/fd"
    clients = crowd(host, UNFINISHED, "four", 250)
    eventually(lambda: len(os.listdir(folder)), 200)
    with paused(host):
        for client in clients:
            client.close()
    assert probes(host) == [200, 200]
