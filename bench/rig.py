"""What the benchmarks run on: a cluster of their own, and simulated machines."""

import argparse
import contextlib
import dataclasses
import io
import math
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NoReturn, TypeVar

from lab import numa
from lab.api import Api
from lab.bench import Bench
from lab.cluster import Cluster
from lab.models import MODELS
from lab.site import Node, Site

CLIENTS = 8
ROOMY_BYTES = 2 << 30

Item = TypeVar("Item")


def run(main: Callable[[], bool]) -> NoReturn:
    """Exits with 0 if `main` says that the targets are met, 1 if not, and 2 if it fails."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that the servers are stopped
    sys.setswitchinterval(1e-4)  # the stand-in kubelet's threads must not delay a timestamp
    try:
        sys.exit(0 if main() else 1)
    except KeyboardInterrupt:
        sys.exit(2)
    except Exception:
        traceback.print_exc()
        sys.exit(2)


def positive(kind: Callable[[str], float]) -> Callable[[str], float]:
    """The type of an option."""
    def positive_number(text: str) -> float:
        if not 0 < kind(text) < math.inf:
            raise ValueError
        return kind(text)
    return positive_number


def add_common_options(parser: argparse.ArgumentParser, rest_s: float = 4) -> None:
    parser.add_argument("--rest", type=positive(float), default=rest_s, metavar="SECONDS",
                        help=f"after each series of steps; {rest_s} by default")
    parser.add_argument("-v", "--verbose", action="store_true", help="split figures by worker")


def describe_host() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return (f"{len(os.sched_getaffinity(0))} CPUs of {model[1] if model else os.uname().machine}, "
            f"load average {os.getloadavg()[1]:.1f}")


def progress(text: str) -> None:
    print(f"... {text}", file=sys.stderr)


@contextlib.contextmanager
def fresh_bench() -> Iterator[Bench]:
    """A new folder, in memory if there is room. The daemons' logs are shown if anything fails."""
    roomy = os.path.isdir("/dev/shm") and shutil.disk_usage("/dev/shm").free > ROOMY_BYTES
    os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="wattle-", dir="/dev/shm" if roomy else None) as home:
        os.chmod(home, 0o755)
        bench, logs = Bench(Path(home)), io.StringIO()
        try:
            try:
                yield bench
            finally:
                with contextlib.redirect_stdout(logs):
                    bench.close()
        except Exception:
            sys.stderr.write(logs.getvalue())
            raise


@contextlib.contextmanager
def fresh_site() -> Iterator[Site]:
    """The same with a new API server."""
    with fresh_bench() as bench:
        cluster = Cluster(bench.home / "cluster", bench.cleanup)
        servers = bench.cleanup.pop_all()
        site = Site(bench, cluster)
        bench.cleanup.pop_all()  # the cluster goes as a whole, and need not be emptied
        bench.cleanup.push(servers)
        yield site


def client(cluster: Cluster) -> Api:
    return Api("127.0.0.1", cluster.port, cluster.authority.certificate)


def in_parallel(cluster: Cluster, act: Callable[[Api, Item], object],
                items: Sequence[Item]) -> None:
    def share(first: int) -> None:
        api = client(cluster)
        for item in items[first::CLIENTS]:
            act(api, item)

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(share, range(CLIENTS)))


def xeon(site: Site, cpus: int = 112) -> Node:
    """A node with the lab's two-socket Xeon at any size, and a NUMA zone for each socket."""
    name, model = f"xeon-{cpus}", MODELS["xeon"]
    MODELS[name] = dataclasses.replace(
        model, cores=(dataclasses.replace(model.cores[0], cpus=f"0-{cpus - 1}"),))
    try:
        node = site.node(model=name)
    finally:
        del MODELS[name]
    numa.add_cores(node.machine, cpus // 2)
    numa.add_zones(node.machine, {zone: range(zone, cpus, 2) for zone in (0, 1)})
    (node.machine.base / "cpuidle").mkdir(exist_ok=True)
    node.machine.write("cpuidle/current_driver", "intel_idle")
    node.kubelet.configure(cpuManagerPolicy="static", reservedSystemCPUs="0,1",
                           topologyManagerPolicy="single-numa-node")
    node.kubelet.allocatable_cpus = list(range(2, cpus))
    return node


def load_capture(node: Node, archive: Path) -> None:
    """Replaces the node's sys/devices/system by that of a tar archive."""
    root = node.machine.root.resolve()
    shutil.rmtree(root / "sys/devices/system")
    subprocess.run(["tar", "-xf", archive.resolve(), "--no-same-owner", "-C", root], check=True)
    for directory, folders, files in os.walk(root):
        for path in (Path(directory, name) for name in folders + files):
            assert not path.is_symlink() or path.resolve().is_relative_to(root), (
                f"{archive}: {path.relative_to(root)} is a link that leads out of the capture")
