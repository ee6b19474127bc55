"""A real etcd and kube-apiserver on loopback."""

import contextlib
import shutil
import signal
import subprocess
from collections.abc import Iterator
from pathlib import Path

import yaml

from lab.api import TOKEN, TOPOLOGIES, Api, path_of
from lab.certificates import Authority
from lab.objects import NAMESPACE, PLURALS, Object
from lab.process import Process, environment, free_port
from lab.wait import eventually

TOKENS = (TOKEN, "first", "second")
NAMESPACES = (NAMESPACE, "default", "other", "kube-system")


class Cluster:
    def __init__(self, home: Path, cleanup: contextlib.ExitStack) -> None:
        for program in ("etcd", "kube-apiserver", "kubectl"):
            assert shutil.which(program), f"{program} is not on PATH: use scripts/test"
        home.mkdir()
        self.home, self.port = home, free_port()
        self.authority = Authority(home / "pki")
        self.certificate, self.key = self.authority.issue("server", "/CN=kube-apiserver")
        (home / "tokens").write_text("".join(f"{t},{t},{t},system:masters\n" for t in TOKENS))

        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self._etcd = Process(["etcd", "--data-dir", home / "etcd", "--listen-peer-urls", peers,
                              "--listen-client-urls", clients, "--advertise-client-urls", clients],
                             home / "etcd.log")
        cleanup.callback(self._etcd.kill)
        self._server = Process([
            "kube-apiserver", f"--etcd-servers={clients}", f"--secure-port={self.port}",
            "--bind-address=127.0.0.1", "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none", "--service-cluster-ip-range=127.10.0.0/24",
            f"--tls-cert-file={self.certificate}", f"--tls-private-key-file={self.key}",
            f"--client-ca-file={self.authority.certificate}", f"--token-auth-file={home}/tokens",
            "--authorization-mode=RBAC", "--allow-privileged",
            f"--service-account-key-file={self.certificate}",
            f"--service-account-signing-key-file={self.key}",
            "--service-account-issuer=https://lab.invalid",
            "--disable-admission-plugins=ServiceAccount"], home / "apiserver.log")
        cleanup.callback(self._server.kill)

        self.api = Api("127.0.0.1", self.port, self.authority.certificate)
        self.kubeconfig = self.write_kubeconfig(home / "kubeconfig")
        self._await_server()
        self.api.install()
        self.api.create({"kind": "Namespace", "metadata": {"name": "other"}})

    def _await_server(self) -> None:
        eventually(lambda: not self._server.running or self.api.is_ready(), seconds=120)
        assert self._server.running, "\n".join(self._server.lines()[-10:])

    def write_kubeconfig(self, path: Path, port: int | None = None, user: Object | None = None,
                         trust: Object | None = None) -> Path:
        """Only the owner may read it, as is usual."""
        server = {"server": f"https://127.0.0.1:{port or self.port}",
                  **(trust or {"certificate-authority": str(self.authority.certificate)})}
        path.write_text(yaml.safe_dump({
            "apiVersion": "v1", "kind": "Config", "current-context": "lab",
            "clusters": [{"name": "lab", "cluster": server}],
            "users": [{"name": "lab", "user": user or {"token": TOKEN}}],
            "contexts": [{"name": "lab", "context": {"cluster": "lab", "user": "lab"}}]}))
        path.chmod(0o600)
        return path

    def kubectl(self, *arguments: object, stdin: str = "") -> str:
        done = subprocess.run(
            ["kubectl", f"--kubeconfig={self.kubeconfig}", f"--cache-dir={self.home}/cache",
             *map(str, arguments)], input=stdin, capture_output=True, text=True, env=environment())
        assert done.returncode == 0, done.stderr
        return done.stdout

    @contextlib.contextmanager
    def outage(self) -> Iterator[None]:
        self._server.kill()
        try:
            yield
        finally:
            self._server.start()
            self._await_server()

    def back_up(self) -> None:
        """Copies etcd's data, in place of the last copy, while etcd stands still."""
        shutil.rmtree(self.home / "backup", ignore_errors=True)
        self._etcd.child.send_signal(signal.SIGSTOP)
        try:
            shutil.copytree(self.home / "etcd", self.home / "backup")
        finally:
            self._etcd.child.send_signal(signal.SIGCONT)

    def restore(self) -> None:
        """Takes objects and versions back to the last back_up(), and restarts both servers."""
        with self.outage():
            self._etcd.kill()
            shutil.rmtree(self.home / "etcd")
            (self.home / "backup").rename(self.home / "etcd")
            self._etcd.start()

    def clear(self) -> None:
        """Deletes whatever a test may have made."""
        places = [(kind, NAMESPACE)
                  for kind in (*PLURALS, *TOPOLOGIES, "Node", "DaemonSet", "Lease")]
        places += [("PowerProfile", "other")]
        places += [(kind, namespace) for kind in ("Pod", "Event") for namespace in NAMESPACES]
        for kind, namespace in places:
            self.api.call("DELETE", path_of(kind, namespace=namespace) + "?gracePeriodSeconds=0")
