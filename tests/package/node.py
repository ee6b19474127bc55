"""The one-node cluster of tests/node/real-node, made fit to run a chart."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

from lab.api import Api
from lab.objects import Object
from lab.process import Process, is_running
from lab.wait import eventually
from package import tools

NAME = "lab"
BUSYBOX = "localhost/busybox:lab"
API_ADDRESS, API_SERVICE_ADDRESS = "192.0.2.1", "198.51.100.1"
CONTROLLERS = "daemonset,deployment,replicaset,job,garbagecollector,endpoint,endpointslice"


def arguments_of(pid: int) -> list[str]:
    try:
        return Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1]
    except OSError:
        return []


def processes(program: str) -> list[int]:
    """/proc shows only what real-node started, since that has a pid namespace of its own."""
    return [int(entry) for entry in os.listdir("/proc")
            if entry.isdigit() and arguments_of(int(entry))[:1] == [program]]


class RealNode:
    def __init__(self, scratch: Path, cleanup: contextlib.ExitStack) -> None:
        assert "REAL_NODE" in os.environ, "not inside tests/node/real-node: use scripts/test"
        self.home, self._cleanup = Path(os.environ["REAL_NODE"]), cleanup
        self.kubeconfig = self.home / "kubeconfig"
        self.api = Api(API_ADDRESS, 443, self.home / "apiserver.crt")
        self._confine_host_paths(scratch)
        self._route_pods_to_api_server()
        self._start(["kube-controller-manager", f"--kubeconfig={self.kubeconfig}",
                     f"--controllers={CONTROLLERS}", "--leader-elect=false", "--secure-port=0"],
                    "workloads.log")
        self.ctr("images", "import", tools.IMAGE_ARCHIVE)

    def _start(self, argv: list[str], log: str) -> None:
        self._cleanup.callback(Process(argv, self.home / log).kill)

    def _confine_host_paths(self, scratch: Path) -> None:
        """Whatever goes wrong, no agent gets the sysfs of the machine that runs the tests."""
        def admission(kind: str, **spec: object) -> Object:
            return {"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind,
                    "metadata": {"name": "simulated-only"}, "spec": spec}

        self.apply(
            admission("ValidatingAdmissionPolicy", matchConstraints={"resourceRules": [
                {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"],
                 "operations": ["CREATE"]}]}, validations=[{"expression": f"""
                    object.spec.?volumes.orValue([]).all(volume, !has(volume.hostPath) ||
                        volume.hostPath.path.startsWith('{scratch}/') ||
                        volume.hostPath.path.startsWith('/var/lib/kubelet/'))"""}]),
            admission("ValidatingAdmissionPolicyBinding", policyName="simulated-only",
                      validationActions=["Deny"]))
        pod = {"metadata": {"name": "probe"}, "spec": {
            "containers": [{"name": "probe", "image": BUSYBOX}],
            "volumes": [{"name": "sys", "hostPath": {"path": "/sys"}}]}}
        eventually(lambda: "simulated-only" in str(
            self.api.attempt("POST", "/api/v1/namespaces/default/pods?dryRun=All", pod)))

    def _route_pods_to_api_server(self) -> None:
        """There is no kube-proxy, so the node itself answers at the Service's address."""
        tools.run("ip", "address", "add", f"{API_SERVICE_ADDRESS}/32", "dev", "lab0")
        # Or the bridge would borrow a pod's address, and change it when that pod goes.
        tools.run("ip", "link", "set", "lab0", "address", "02:00:00:00:00:01")
        network = json.loads((self.home / "cni/lab.conf").read_text())
        network["ipam"]["routes"] = [{"dst": f"{API_SERVICE_ADDRESS}/32", "gw": API_ADDRESS}]
        (self.home / "cni/lab.conf").write_text(json.dumps(network))

    def attempt(self, *argv: object, **options) -> subprocess.CompletedProcess[str]:
        return tools.attempt(*argv, KUBECONFIG=self.kubeconfig, HOME=self.home, **options)

    def run(self, *argv: object, **options) -> str:
        return tools.output(self.attempt(*argv, **options))

    def ctr(self, *arguments: object) -> str:
        return self.run("ctr", "--namespace=k8s.io", *arguments)

    def apply(self, *items: Object) -> None:
        self.run("kubectl", "apply", "-f", "-", stdin="\n".join(map(json.dumps, items)))

    def restart_kubelet(self) -> None:
        (pid,) = processes("kubelet")
        argv = arguments_of(pid)
        os.kill(pid, signal.SIGTERM)
        eventually(lambda: is_running(pid), False)
        self._start(["env", f"--chdir={self.home}", *argv], "kubelet.log")
        eventually(lambda: self.api.attempt("GET", f"/api/v1/nodes/{NAME}/proxy/healthz")[0], 200)
