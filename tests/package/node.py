"""The one-node cluster of tests/node/real-node, made fit to run a chart."""

import contextlib
import json
import os
import signal
from pathlib import Path

from lab.objects import Object
from lab.process import is_running
from lab.wait import eventually
from package import tools
from package.control_plane import API_ADDRESS, API_SERVICE_ADDRESS, BUSYBOX, ControlPlane

NAME = "lab"


def arguments_of(pid: int) -> list[str]:
    try:
        return Path(f"/proc/{pid}/cmdline").read_text().split("\0")[:-1]
    except OSError:
        return []


def processes(program: str) -> list[int]:
    """/proc shows only what real-node started, since that has a pid namespace of its own."""
    return [int(entry) for entry in os.listdir("/proc")
            if entry.isdigit() and arguments_of(int(entry))[:1] == [program]]


class RealNode(ControlPlane):
    def __init__(self, scratch: Path, cleanup: contextlib.ExitStack) -> None:
        super().__init__(cleanup)
        self._confine_host_paths(scratch)
        self._route_pods_to_api_server()
        self.ctr("images", "import", tools.IMAGE_ARCHIVE)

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
        network = json.loads((self.home / "cni/lab.conf").read_text())
        network["ipam"]["routes"] = [{"dst": f"{API_SERVICE_ADDRESS}/32", "gw": API_ADDRESS}]
        (self.home / "cni/lab.conf").write_text(json.dumps(network))

    def ctr(self, *arguments: object) -> str:
        return self.run("ctr", "--namespace=k8s.io", *arguments)

    def restart_kubelet(self) -> None:
        (pid,) = processes("kubelet")
        argv = arguments_of(pid)
        os.kill(pid, signal.SIGTERM)
        eventually(lambda: is_running(pid), False)
        self._start(["env", f"--chdir={self.home}", *argv], "kubelet.log")
        eventually(lambda: self.api.attempt("GET", f"/api/v1/nodes/{NAME}/proxy/healthz")[0], 200)
