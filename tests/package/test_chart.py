"""What the chart renders, without a cluster."""

import tarfile

import pytest
import yaml

from lab.bench import CHECKOUT
from package.tools import CHART, render, run, template, version


def agent(*settings):
    """The pod's spec and its container."""
    pod = render(*settings)["DaemonSet", "power-node-agent"]["spec"]["template"]["spec"]
    return pod, pod["containers"][0]


def host_paths(pod):
    return {volume["hostPath"]["path"] for volume in pod["volumes"]}


def test_the_plain_manifest_is_up_to_date():
    assert (CHECKOUT / "config/wattle.yaml").read_text() == run(CHECKOUT / "scripts/manifest"), \
        "run: scripts/manifest >config/wattle.yaml"


def test_the_packaged_chart_lints_and_holds_the_crds_and_the_binary_s_version(tmp_path):
    run("helm", "package", CHART, "--destination", tmp_path)
    archive = tmp_path / f"wattle-{version()}.tgz"
    run("helm", "lint", "--strict", "--kube-version=1.30.0", archive)
    with tarfile.open(archive) as chart:
        files = {name: chart.extractfile(name).read() for name in chart.getnames()}
    assert yaml.safe_load(files["wattle/Chart.yaml"])["appVersion"] == version()
    assert {name: text for name, text in files.items() if "/crds/" in name} == {
        f"wattle/crds/{crd.name}": crd.read_bytes() for crd in (CHECKOUT / "config/crd").iterdir()}


def test_the_release_owns_neither_the_namespace_nor_the_user_s_objects():
    objects = render(namespace="elsewhere")
    assert not {"Namespace", "CustomResourceDefinition"} & {kind for kind, _ in objects}
    assert not any(item["apiVersion"].startswith("power.") for item in objects.values())
    assert "intel-power" not in str(objects)


def test_by_default_the_agent_has_four_capabilities_and_four_mounts():
    pod, container = agent()
    assert container["securityContext"] == {
        "runAsUser": 0, "runAsGroup": 0, "readOnlyRootFilesystem": True,
        "allowPrivilegeEscalation": False, "seccompProfile": {"type": "RuntimeDefault"},
        "capabilities": {"drop": ["ALL"], "add": ["SETUID", "SETGID", "KILL", "SYS_ADMIN"]}}
    assert host_paths(pod) == {"/sys/devices/system/cpu", "/var/lib/kubelet/pod-resources",
                               "/run/wattle", "/var/lib/wattle"}
    assert not {"hostNetwork", "hostPID", "hostIPC"} & set(pod)


def test_privileges_follow_the_features():
    _, container = agent("agent.idleStates=false")
    assert container["securityContext"]["capabilities"]["add"] == ["SETUID", "SETGID", "KILL"]
    pod, container = agent("agent.allowMsr=true")
    assert container["securityContext"]["privileged"] and "--allow-msr" in container["args"]
    assert host_paths(pod) - host_paths(agent()[0]) == {"/dev/cpu", "/proc/cpuinfo"}


def test_no_role_has_a_wildcard_or_reaches_secrets():
    words = {word for item in render().values() for rule in item.get("rules", [])
             for values in rule.values() for word in values}
    assert "powernodes" in words and not words & {"*", "secrets", "configmaps"}


def test_a_change_to_the_agents_restarts_the_operator():
    def pods(*settings):
        return render(*settings)["Deployment", "wattle-operator"]["spec"]["template"]
    assert pods() == pods("uninstall.timeoutSeconds=1") != pods("agent.idleStates=false")


def test_image_settings_reach_every_pod():
    objects = render("image.repository=example.test/wattle", "image.tag=edge",
                     "image.pullSecrets={key}")
    pods = [item["spec"]["template"]["spec"] for item in objects.values()
            if "template" in item.get("spec", {})]
    assert [(pod["containers"][0]["image"], pod["imagePullSecrets"]) for pod in pods] == \
        [("example.test/wattle:edge", [{"name": "key"}])] * 3


@pytest.mark.parametrize("setting", [
    "agent.originals=kpm", "agent.hostPaths.sys=sys", "agent.privileged=true",
    "agent.maxUnavailable=0", "logLevel=loud", "operator.replicas=two"])
def test_the_schema_refuses_a_bad_value(setting):
    done = template(setting)
    assert done.returncode != 0
    assert "schema" in done.stderr and setting.split("=")[0].split(".")[-1] in done.stderr
