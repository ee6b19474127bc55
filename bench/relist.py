"""Measures what an agent makes the API server read from etcd, when that server has restarted.

Every agent lists its pods again then, so each pod that one causes to be read is read once for every
node. The agent is let in only when the new server has filled its cache, so that the server's own
reads are not counted. To measure another release of Kubernetes, put its kube-apiserver on PATH.
"""

import argparse
import contextlib
import re
from collections.abc import Sequence

import figures
import rig
from lab.relay import Relay
from lab.site import Site
from lab.wait import eventually
from report import Figure, Figures, judge_by_most
from subjects import GOLD, Wattle

READ = "pods read from etcd for one agent"
TARGETS = {READ: 0}
PATIENCE_S = 120
FETCHED = re.compile(
    r'^apiserver_storage_list_fetched_objects_total{.*resource="pods"} (\S+)$', re.MULTILINE)


def pods_read(site: Site) -> int:
    return sum(int(float(count)) for count in FETCHED.findall(site.api.call("GET", "/metrics")))


def measure(site: Site, options: argparse.Namespace) -> Figures:
    relay = site.bench.cleanup.enter_context(contextlib.closing(Relay(site.cluster.port)))
    kubeconfig = site.cluster.write_kubeconfig(site.bench.folder() / "config", relay.port)
    subject = Wattle(site, rig.xeon(site, 8), kubeconfig=kubeconfig)
    subject.bring_up()
    rig.in_parallel(site.cluster, figures.create_stranger, range(options.pods))

    subject.operator.kill()
    relay.accepting = False
    relay.cut()
    figures.run_pod(subject, site.api, "app", [2])
    with site.cluster.outage():
        pass
    eventually(lambda: site.api.attempt("GET", "/api/v1/pods?fieldSelector=spec.nodeName=none"
                                        "&resourceVersion=1")[0], 200, PATIENCE_S)
    before = pods_read(site)
    assert before >= options.pods, "the server does not count what it reads"
    relay.accepting = True
    eventually(lambda: subject.machine.mhz(2), {GOLD}, PATIENCE_S)
    return {READ: Figure(pods_read(site) - before)}


def parse(arguments: Sequence[str] | None = None) -> argparse.Namespace:
    parser = argparse.ArgumentParser("scripts/bench relist", description=__doc__)
    parser.add_argument("--pods", type=rig.positive(int), default=3000,
                        help="on other nodes; 3,000 by default")
    return parser.parse_args(arguments)


def main() -> bool:
    options = parse()
    with rig.fresh_site() as site:
        found = measure(site, options)
        print(f"\nKubernetes {site.api.call('GET', '/version')['gitVersion']}")
    return judge_by_most(found, TARGETS, verbose=False)


if __name__ == "__main__":
    rig.run(main)
