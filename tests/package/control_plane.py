"""The control plane of tests/node/real-node, made fit to run a chart."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

from lab.api import Api
from lab.objects import Object
from lab.process import Process
from package import tools

BUSYBOX = "localhost/busybox:lab"
API_ADDRESS, API_SERVICE_ADDRESS = "192.0.2.1", "198.51.100.1"
CONTROLLERS = "daemonset,deployment,replicaset,job,garbagecollector,endpoint,endpointslice"


class ControlPlane:
    def __init__(self, cleanup: contextlib.ExitStack) -> None:
        assert "REAL_NODE" in os.environ, "not inside tests/node/real-node: use scripts/test"
        self.home, self._cleanup = Path(os.environ["REAL_NODE"]), cleanup
        self.kubeconfig = self.home / "kubeconfig"
        self.api = Api(API_ADDRESS, 443, self.home / "apiserver.crt")
        # There is no kube-proxy, so the server itself answers at the Service's address.
        tools.run("ip", "address", "add", f"{API_SERVICE_ADDRESS}/32", "dev", "lab0")
        # Or the bridge would borrow the address of a port, and change it when that goes.
        tools.run("ip", "link", "set", "lab0", "address", "02:00:00:00:00:01")
        self._start(["kube-controller-manager", f"--kubeconfig={self.kubeconfig}",
                     f"--controllers={CONTROLLERS}", "--leader-elect=false", "--secure-port=0"],
                    "workloads.log")

    def _start(self, argv: list[str], log: str) -> None:
        self._cleanup.callback(Process(argv, self.home / log).kill)

    def attempt(self, *argv: object, **options) -> subprocess.CompletedProcess[str]:
        return tools.attempt(*argv, KUBECONFIG=self.kubeconfig, HOME=self.home, **options)

    def run(self, *argv: object, **options) -> str:
        return tools.output(self.attempt(*argv, **options))

    def apply(self, *items: Object) -> None:
        self.run("kubectl", "apply", "-f", "-", stdin="\n".join(map(json.dumps, items)))
