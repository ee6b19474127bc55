"""Every way of proving who the agent is, and of checking who the server is."""

import base64
import math
import shutil

import pytest

from lab.bench import BINARY
from lab.certificates import Authority
from lab.objects import SHARED, STOCK
from lab.wait import eventually

ACCOUNT = "/var/run/secrets/kubernetes.io/serviceaccount"


def inline(path):
    return base64.b64encode(path.read_bytes()).decode()


def replace_token(path, token):
    """As the kubelet does it: by swapping the symlink that leads to the file."""
    version = path.parent / f"..{token}"
    version.mkdir()
    (version / path.name).write_text(f"{token}\n")
    (version / path.name).chmod(0o600)
    (path.parent / "..next").symlink_to(version.name)
    (path.parent / "..next").replace(path.parent / "..data")
    if not path.is_symlink():
        path.symlink_to(f"..data/{path.name}")


def check_rotation(node, proxy, token_file):
    eventually(lambda: node.machine.limits(2), SHARED)
    assert {request.token for request in proxy.requests} == {"first"}
    replace_token(token_file, "second")
    proxy.refuse(lambda request: request.token == "first", 401, math.inf)
    proxy.cut()
    node.api.edit("PowerProfile", "thrifty", max=2000)
    eventually(lambda: node.machine.limits(2), (1000, 2000))


@pytest.mark.parametrize("form", ["token", "inline", "absolute", "relative", "environment"])
def test_kubeconfig_forms(cluster, waiting, form):
    home = waiting.bench.folder()
    certificate, key = cluster.authority.issue("client", "/O=system:masters/CN=agent")
    files = {"client-certificate": certificate, "client-key": key,
             "certificate-authority": cluster.authority.certificate}
    if form == "inline":
        files = {f"{name}-data": inline(path) for name, path in files.items()}
    elif form == "relative":
        for path in files.values():
            shutil.copy(path, home)
        files = {name: path.name for name, path in files.items()}
    trust = {name: str(value) for name, value in files.items() if "authority" in name}
    user = {name: str(value) for name, value in files.items() if "client" in name}
    kubeconfig = cluster.write_kubeconfig(home / "kubeconfig", trust=trust,
                                          user={"token": "first"} if form == "token" else user)
    if form == "environment":
        waiting.launch(program=("env", "--chdir", home, BINARY),
                       env={"KUBECONFIG": kubeconfig.name})
    else:
        waiting.start(kubeconfig=kubeconfig)
    eventually(lambda: (waiting.machine.limits(2), len(waiting.capacity())), (SHARED, 3))


def test_a_token_file_rotates(cluster, waiting, proxy):
    home = waiting.bench.folder()
    replace_token(home / "token", "first")
    waiting.start(kubeconfig=cluster.write_kubeconfig(home / "kubeconfig", proxy.port,
                                                      {"tokenFile": str(home / "token")}))
    check_rotation(waiting, proxy, home / "token")


@pytest.mark.root
def test_the_pods_own_account_rotates(cluster, waiting, proxy):
    home = waiting.bench.folder()
    replace_token(home / "token", "first")
    shutil.copy(cluster.authority.certificate, home / "ca.crt")
    script = (f"mount -t tmpfs lab /var/run && mkdir -p {ACCOUNT} && mount --bind {home} {ACCOUNT}"
              ' && exec "$@"')
    waiting.launch(program=["unshare", "--mount", "sh", "-c", script, "sh", BINARY],
                   env={"KUBERNETES_SERVICE_HOST": "127.0.0.1",
                        "KUBERNETES_SERVICE_PORT": str(proxy.port)})
    check_rotation(waiting, proxy, home / "token")


def test_a_wrong_token_is_reported(cluster, waiting):
    waiting.start(kubeconfig=cluster.write_kubeconfig(waiting.home / "kubeconfig",
                                                      user={"token": "wrong-secret"}))
    waiting.await_log("401")
    eventually(lambda: waiting.http("/readyz")[0], 503)
    assert waiting.machine.limits(2) == STOCK
    assert "wrong-secret" not in waiting.agent.log.read_text()


def test_an_unknown_server_never_sees_the_token(cluster, waiting, proxy):
    stranger = Authority(waiting.home / "pki")
    waiting.start(kubeconfig=cluster.write_kubeconfig(
        waiting.home / "kubeconfig", proxy.port,
        trust={"certificate-authority": str(stranger.certificate)}))
    waiting.await_log("certificate")
    assert proxy.requests == []


def test_a_credential_plugin_is_refused(cluster, waiting):
    waiting.start(kubeconfig=cluster.write_kubeconfig(
        waiting.home / "kubeconfig", user={"exec": {"command": "true"}}))
    assert waiting.agent.wait() == 2
    waiting.await_log("credential plugins are not supported")
