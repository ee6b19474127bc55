"""The chart, installed on the virtual node."""

import contextlib

from lab import scrape
from lab.api import path_of
from lab.objects import NAMESPACE, SELECTED
from package.tools import CHART
from vm.node import CPUS, NAME, STOCK, soon
from vm.pods import Pods

TOKEN = "0123456789abcdef"
VALUES = ["image.pullPolicy=Never", "distribution=kubeadm", "topology.nriSocket=auto",
          "topology.runtimeSocket=auto", "agent.metricsSecret=scrape",
          "agent.extraArgs={--reclaim-period=2s,--energy-period=2s}"]


class Release:
    def __init__(self, node):
        self.node, self.api, self.pods = node, node.api, Pods(node)
        node.cluster.run("helm", "install", "wattle", CHART, "--namespace", NAMESPACE,
                         "--create-namespace", *(f"--set={value}" for value in VALUES))
        node.cluster.run("kubectl", "create", "secret", "generic", "scrape",
                         "--namespace", NAMESPACE, f"--from-literal=token={TOKEN}")

    def agents(self):
        return [pod for pod in self.api.items("Pod")
                if pod["metadata"]["name"].startswith("power-node-agent")]

    def await_applied(self):
        soon(lambda: self.api.ready("PowerConfig", "power-config"), ("True", "Accepted"))

    def series(self, name):
        (agent,) = self.agents()
        _, text = scrape.get(10001, "/metrics", f"Bearer {TOKEN}", agent["status"]["podIP"])
        return scrape.series(text, name)

    @contextlib.contextmanager
    def policy(self, cpu_policy, *objects):
        """Runs the agent with these objects, and checks that it restores the CPUs."""
        self.pods.delete_all()
        self.node.use_cpu_policy(cpu_policy)
        self.api.label("Node", NAME, SELECTED)
        self.api.create(*objects)
        try:
            self.await_applied()
            yield
        finally:
            self.node.print_logs()
            for kind in ("PowerConfig", "PowerWorkload", "PowerProfile"):
                self.api.call("DELETE", path_of(kind))
            soon(self.agents, [])
        assert self.node.limits_of(CPUS) == {STOCK}
