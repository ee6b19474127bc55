"""What a user with kubectl and view rights can learn, without a shell on any node."""

import json
import os
import shutil
import subprocess

import pytest
import yaml

from lab.bench import ACCIDENT, BINARY
from lab.kubelet import container
from lab.objects import GROUP, NAMESPACE, PERFORMANCE, profile
from lab.process import environment
from lab.wait import eventually


@pytest.fixture
def viewer(site):
    """A home whose kubeconfig gets a token from a plugin, for an account that can only read."""
    cluster, home = site.cluster, site.bench.folder()
    rights = yaml.safe_dump_all([
        {"apiVersion": "v1", "kind": "ServiceAccount",
         "metadata": {"name": "viewer", "namespace": "default"}},
        {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRole",
         "metadata": {"name": "viewer"},
         "rules": [{"apiGroups": [GROUP], "resources": ["*"], "verbs": ["get", "list"]},
                   {"apiGroups": [""], "resources": ["pods", "events"], "verbs": ["get", "list"]}]},
        {"apiVersion": "rbac.authorization.k8s.io/v1", "kind": "ClusterRoleBinding",
         "metadata": {"name": "viewer"},
         "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": "ClusterRole",
                     "name": "viewer"},
         "subjects": [{"kind": "ServiceAccount", "name": "viewer", "namespace": "default"}]}])
    cluster.kubectl("apply", "-f", "-", stdin=rights)
    credential = {"apiVersion": "client.authentication.k8s.io/v1", "kind": "ExecCredential",
                  "status": {"token": cluster.kubectl("create", "token", "viewer").strip()}}
    (home / ".kube").mkdir()
    cluster.write_kubeconfig(home / ".kube/config", user={"exec": {
        "apiVersion": credential["apiVersion"], "interactiveMode": "Never", "command": "echo",
        "args": [json.dumps(credential)]}})
    (home / "kubectl-wattle").symlink_to(BINARY)
    return home


def run(home, *words, **env):
    done = subprocess.run(list(map(str, words)), capture_output=True, text=True, timeout=60,
                          env=environment({"HOME": str(home),
                                           "PATH": f"{home}:{os.environ['PATH']}", **env}))
    assert not ACCIDENT.search(done.stderr), done.stderr
    return done


def wattle(home, *words, **env):
    return run(home, "kubectl", "wattle", *words, **env)


def await_answer(home, words, *fragments):
    eventually(lambda: [each for each in fragments if each not in wattle(home, *words).stdout], [])


def test_kubectl_alone_shows_the_pool_and_a_tuned_pod(site, api, node):
    node.kubelet.run("fast", "performance", [4, 5])
    eventually(lambda: api.events("fast", of_type="Normal"),
               ["Normal Tuned: Container main has profile performance on CPU 4-5."])
    eventually(lambda: site.cluster.kubectl("get", "pwn", "-n", NAMESPACE, "--no-headers")
               .split()[:8], "node-a intel_pstate 16 12 thrifty 1000-1500 1 True".split())

    api.edit("PowerProfile", "thrifty", max=1400)
    eventually(lambda: api.status("PowerNode", "node-a")["summary"]["sharedMHz"], "1000-1400")
    assert len(api.events("fast", of_type="Normal")) == 1


def test_explain_answers_for_any_pod_and_any_cpu(api, node, viewer):
    node.kubelet.run("fast", "performance", [4, 5])
    node.kubelet.run("plain", None, [6])
    node.kubelet.run_as("web", {}, container("main", None, "100m"))
    node.kubelet.run_as("unfit", {}, container("main", "performance", 1))
    api.create({"kind": "Pod", "metadata": {"name": "waiting", "namespace": "other"},
                "spec": {"containers": [container("main", "performance", 1)]}})

    await_answer(viewer, ["explain", "default/fast"], "CPU 4-5 is held by container main",
                 "-".join(map(str, PERFORMANCE)))
    await_answer(viewer, ["explain", "plain"], "CPU 6 is held by", "has no profile")
    await_answer(viewer, ["explain", "default/web"], "holds no CPUs of its own", "1000-1500",
                 "CPU 2-3,7-15 is in the shared pool of PowerWorkload everything")
    await_answer(viewer, ["explain", "default/unfit"], "warning: Event ")
    await_answer(viewer, ["explain", "--node", "node-a", "0,9"], "CPU 0 is reserved by",
                 "CPU 9 is in the shared pool")
    for words, status, said in [
            (["other/waiting"], 1, "no node yet"), (["default/nobody"], 1, "has no pod nobody"),
            (["--node", "node-a", "99"], 1, "no such CPU"), (["--node", "z", "1"], 1, "not tune"),
            (["7"], 2, "--node"), (["default/../x"], 2, "cannot name a pod")]:
        done = wattle(viewer, "explain", *words)
        assert (done.returncode, said in done.stdout + done.stderr) == (status, True), done


def test_status_groups_alike_nodes_and_lists_every_problem(site, api, node, viewer):
    site.node("node-b").start()
    await_answer(viewer, ["status"], "2 of 2 managed nodes are ready", "node-a, node-b")
    eventually(lambda: wattle(viewer, "status").returncode, 0)
    assert "2-15" in wattle(viewer, "status", "--node", "node-b").stdout

    site.node("node-c")
    api.create(profile("wild", 1000, 9000))
    await_answer(viewer, ["status"], "2 of 3", "error: Node node-c: ", "error: PowerProfile wild: ")
    done = wattle(viewer, "status", "-o", "json")
    assert done.returncode == 1
    assert [group["nodes"] for group in json.loads(done.stdout)["groups"]] == [
        ["node-a", "node-b"], ["node-c"]]


def test_what_a_node_reports_cannot_drive_the_terminal(api, waiting, viewer):
    api.create({"apiVersion": f"{GROUP}/v1", "kind": "PowerNode", "metadata": {"name": "node-a"}})
    api.call("PATCH", f"/apis/{GROUP}/v1/namespaces/{NAMESPACE}/powernodes/node-a/status",
             {"status": {"driver": "\x1b[2J", "errors": ["a\x1b]0;b"]}})
    said = wattle(viewer, "status").stdout
    assert "a?]0;b" in said and "\x1b" not in said and "Is the operator running?" in said


def test_kubectl_s_rules_choose_the_cluster_and_the_user(site, api, node, viewer):
    folder, original = site.bench.folder(), yaml.safe_load(site.cluster.kubeconfig.read_text())
    (folder / "more").write_text(yaml.safe_dump({
        "current-context": "broken",
        "users": [{"name": "nobody", "user": {**original["users"][0]["user"], "as": "nobody"}}],
        "contexts": [{"name": "nobody", "context": {"cluster": "lab", "user": "nobody"}}]}))
    both = f"{folder / 'more'}:{site.cluster.kubeconfig}"

    def status(*flags):
        return run(folder, BINARY, "status", *flags, KUBECONFIG=both)

    eventually(lambda: "1 of 1" in status("--context", "lab").stdout)
    assert 'User "nobody" cannot list' in status("--context", "nobody").stderr
    assert status("--context", "missing").returncode == 2

    refused = run(folder, BINARY, "uninstall", "--context=nobody", "--timeout=1", KUBECONFIG=both)
    assert refused.returncode == 2
    eventually(lambda: api.ready("PowerNode", "node-a"), ("True", "Applied"))


def test_without_kubectl_a_plain_kubeconfig_works_and_any_other_is_refused(site, node, viewer):
    empty = str(site.bench.folder())
    assert shutil.which("kubectl", path=empty) is None

    def status(kubeconfig):
        return run(viewer, BINARY, "status", "--kubeconfig", kubeconfig, PATH=empty)

    eventually(lambda: "1 of 1" in status(site.cluster.kubeconfig).stdout)
    assert "plugins are not supported without kubectl" in status(viewer / ".kube/config").stderr
    other = site.cluster.write_kubeconfig(viewer / "other", user={"token": "admin", "as": "x"})
    assert "impersonation is not supported" in status(other).stderr
