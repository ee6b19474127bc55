"""Times the admission webhook against a real API server that holds many nodes.

Run it as `scripts/bench admission`. Exits with 1 if the 99th percentile of either of the first two
rows is over 50 ms.
"""

import argparse
import contextlib
import io
import json
import os
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from lab.api import Api
from lab.bench import Bench
from lab.cluster import Cluster
from lab.objects import Object, config
from lab.site import Site
from lab.wait import eventually
from lab.webhook import PATHS, Webhook, labelled_node, review_of, slo_config

TARGET_MS = 50
ZONES = [f"zone-{number}" for number in range(6)]


def client(cluster: Cluster) -> Api:
    return Api("127.0.0.1", cluster.port, cluster.authority.certificate)


def node(number: int, teams: int) -> Object:
    """With 20 labels, of which one says whose it is."""
    name = f"node-{number}"
    return labelled_node(name, **{
        "kubernetes.io/hostname": name, "zone": ZONES[number % len(ZONES)],
        "rack": str(number // 40), f"team-{number % teams}": "true",
        **{f"feature-{kind}": str(number % (kind + 1)) for kind in range(16)}})


def strategies(count: int) -> list[Object]:
    """The slow case: any two overlap, probing misses that, and no node has a conflict."""
    return [{"name": f"team-{number}", "nodeSelector": {"matchExpressions": [
        {"key": f"team-{number}", "operator": "In", "values": ["true"]},
        {"key": "zone", "operator": "In", "values": ZONES},
        {"key": "kubernetes.io/hostname", "operator": "Exists"},
        {"key": "rack", "operator": "NotIn", "values": ["x", "y"]}]}} for number in range(count)]


@contextlib.contextmanager
def relabelling(cluster: Cluster) -> Iterator[None]:
    """Changes a node's label five times a second, so that the index is made again and again."""
    done = threading.Event()

    def churn() -> None:
        api = client(cluster)
        while not done.wait(0.2):
            api.label("Node", "node-0", {"churn": str(time.monotonic_ns())})

    with ThreadPoolExecutor() as pool:
        running = pool.submit(churn)
        try:
            yield
        finally:
            done.set()
        running.result()


def measure(webhook: Webhook, title: str, item: Object, rounds: int) -> float:
    """From the request's first byte to the answer's last, on one TLS connection."""
    body, path = review_of(item), PATHS.get(item["kind"], "/validate-power")
    connection, times_ms = webhook.connect(), []
    for _ in range(rounds):
        began = time.perf_counter()
        _, text = webhook.send(body, path, connection=connection)
        times_ms.append(1000 * (time.perf_counter() - began))
        assert json.loads(text)["response"]["allowed"], text
        time.sleep(0.01)
    slow_ms = statistics.quantiles(times_ms, n=100, method="inclusive")[98]
    print(f"{title:<44}{statistics.median(times_ms):8.1f}{slow_ms:8.1f}{max(times_ms):8.1f}")
    return slow_ms


def run(site: Site, nodes: int, count: int, rounds: int) -> float:
    def create(share: int) -> None:
        client(site.cluster).create(*(node(number, count) for number in range(share, nodes, 8)))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(create, range(8)))
    webhook, listed = Webhook(site), strategies(count)

    # The last node is seen, or the figures would mean nothing.
    last = f"node-{nodes - 1}"
    clash = [{"nodeSelector": {"matchLabels": {"kubernetes.io/hostname": last}}}]
    eventually(lambda: f'"{last}"' in webhook.denial(
        slo_config(cpu_burst={"nodeStrategies": listed + clash})))

    layered = {"nodeStrategies": listed}
    power_config = config(nodeStrategies=[{**strategy, "turbo": False} for strategy in listed])
    all_keys = slo_config(colocation={"nodeConfigs": listed}, resource_threshold=layered,
                          resource_qos=layered, cpu_burst=layered, system={"nodeStrategies": [
                              {**strategy, "minFreeKbytesFactor": 100} for strategy in listed]})
    print(f"{nodes} nodes, {count} strategies, {rounds} reviews a row; milliseconds")
    print(f"{'':<44}{'median':>8}{'p99':>8}{'max':>8}")
    slow_ms = [measure(webhook, "PowerConfig", power_config, rounds),
               measure(webhook, "SLO ConfigMap, one key", slo_config(cpu_burst=layered), rounds)]
    measure(webhook, "SLO ConfigMap, as many in all five keys", all_keys, rounds)
    with relabelling(site.cluster):
        measure(webhook, "PowerConfig, while labels change", power_config, rounds)
    return max(slow_ms)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nodes", type=int, default=5000)
    parser.add_argument("--strategies", type=int, default=50)
    parser.add_argument("--rounds", type=int, default=200)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory(prefix="wattle-") as home, contextlib.ExitStack() as cleanup:
        os.chmod(home, 0o755)
        bench = Bench(Path(home))
        site = Site(bench, Cluster(Path(home, "cluster"), cleanup))
        bench.cleanup.pop_all()  # the cluster goes as a whole, not node by node
        try:
            return int(run(site, options.nodes, options.strategies, options.rounds) > TARGET_MS)
        finally:
            with contextlib.redirect_stdout(io.StringIO()):  # the operator's log
                bench.close()


if __name__ == "__main__":
    sys.exit(main())
