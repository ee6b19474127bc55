"""What the chart renders, and what Helm does with the optional CRDs. None of it needs a node."""

import contextlib
import json
import tarfile

import pytest
import yaml

from lab.bench import CHECKOUT
from lab.cluster import Cluster
from lab.objects import NAMESPACE
from lab.nrt import crd, crd_name, serve
from lab.wait import eventually
from package.tools import CHART, attempt, output, render, run, template, version

CRDS = CHECKOUT / "config/crd"


def agent(*settings):
    """The pod's spec and its container."""
    pod = render(*settings)["DaemonSet", "power-node-agent"]["spec"]["template"]["spec"]
    return pod, pod["containers"][0]


def host_paths(pod):
    return {volume["hostPath"]["path"] for volume in pod["volumes"] if "hostPath" in volume}


def test_the_built_in_daemon_set_has_kpm_s_account_and_the_binary_s_version():
    built_in = yaml.safe_load((CHECKOUT / "config/agent-daemon-set.yaml").read_text())
    pod = built_in["spec"]["template"]["spec"]
    assert pod["serviceAccountName"] == "intel-power-node-agent"
    assert pod["containers"][0]["image"] == f"wattle:{version()}"
    assert pod["volumes"] == agent()[0]["volumes"]


def test_the_packaged_chart_lints_and_holds_the_crds_and_the_binary_s_version(tmp_path):
    run("helm", "package", CHART, "--destination", tmp_path)
    archive = tmp_path / f"wattle-{version()}.tgz"
    run("helm", "lint", "--strict", "--kube-version=1.30.0", archive)
    with tarfile.open(archive) as chart:
        files = {name: chart.extractfile(name).read() for name in chart.getnames()}
    assert yaml.safe_load(files["wattle/Chart.yaml"])["appVersion"] == version()
    assert {name: text for name, text in files.items() if "/crds/" in name} == {
        f"wattle/crds/{file.name}": file.read_bytes() for file in CRDS.glob("*.yaml")}
    assert {"wattle/topology/k8s.yaml", "wattle/topology/crane.yaml"} <= set(files)


def test_the_release_owns_neither_the_namespace_nor_the_user_s_objects():
    objects = render(namespace="elsewhere")
    assert not {"Namespace", "CustomResourceDefinition"} & {kind for kind, _ in objects}
    assert not any(item["apiVersion"].startswith("power.") for item in objects.values())
    assert "intel-power" not in str(objects)


@pytest.mark.parametrize("group", ["k8s", "crane"])
def test_a_topology_crd_is_rendered_on_request(group):
    (made,) = [item for (kind, _), item in render(f"topology.crds={{{group}}}").items()
               if kind == "CustomResourceDefinition"]
    assert made["spec"] == crd(group)["spec"]


def test_by_default_the_agent_has_four_capabilities_and_these_mounts():
    pod, container = agent()
    assert container["securityContext"] == {
        "runAsUser": 0, "runAsGroup": 0, "readOnlyRootFilesystem": True,
        "allowPrivilegeEscalation": False, "seccompProfile": {"type": "RuntimeDefault"},
        "seLinuxOptions": {"type": "spc_t"},
        "capabilities": {"drop": ["ALL"], "add": ["SETUID", "SETGID", "KILL", "SYS_ADMIN"]}}
    assert host_paths(pod) == {"/sys/devices/system/cpu", "/var/lib/kubelet/pod-resources",
                               "/run/wattle", "/var/lib/wattle", "/sys/devices/virtual",
                               "/sys/fs/cgroup", "/proc/stat", "/proc/meminfo",
                               "/var/lib/power-node-agent/pods", "/sys/devices", "/sys/class",
                               "/sys/devices/platform"}
    assert not {"hostNetwork", "hostPID", "hostIPC"} & set(pod)


def test_pinning_brings_the_runtime_s_socket_and_the_kubelet_s_configuration():
    pod, container = agent("topology.runtimeSocket=/run/crio/crio.sock")
    assert host_paths(pod) - host_paths(agent()[0]) == {
        "/run/crio", "/var/lib/kubelet/config.yaml", "/var/lib/kubelet/kubeadm-flags.env"}
    assert "--remote-runtime-endpoint=unix:///host/cri/crio.sock" in container["args"]


def test_nri_brings_the_directory_of_its_socket():
    pod, container = agent("topology.nriSocket=auto")
    assert host_paths(pod) - host_paths(agent()[0]) == {"/run/nri"}
    assert "--nri-socket=/host/nri/nri.sock" in container["args"]


def test_privileges_follow_the_features():
    _, container = agent("agent.idleStates=false")
    assert container["securityContext"]["capabilities"]["add"] == ["SETUID", "SETGID", "KILL"]
    pod, container = agent("agent.allowMsr=true")
    assert container["securityContext"]["privileged"] and "--allow-msr" in container["args"]
    assert host_paths(pod) - host_paths(agent()[0]) == {"/dev/cpu", "/proc/cpuinfo"}
    assert {path for path in host_paths(agent("agent.rapl=none")[0]) if "/sys/" in path} == {
        "/sys/devices/system", "/sys/devices/system/cpu", "/sys/fs/cgroup"}
    assert {mount["name"] for mount in agent("agent.rapl=meter")[1]["volumeMounts"]
            if not mount.get("readOnly")} == {"cpu", "run", "state"}


def test_advisors_add_a_flag_and_two_directories():
    pod, container = agent("agent.advisors=true")
    assert "--cpu-resource-plugin-advisor" in container["args"]
    assert host_paths(pod) - host_paths(agent()[0]) == {"/var/lib/katalyst/qrm_advisor",
                                                        "/var/lib/katalyst/plugin-socks"}


def test_no_role_has_a_wildcard_or_reads_a_secret_that_is_not_wattle_s():
    rules = [rule for item in render("podMonitor.enabled=true").values()
             for rule in item.get("rules", [])]
    words = {word for rule in rules for values in rule.values() for word in values}
    assert "powernodes" in words and not words & {"*", "configmaps"}
    assert [rule.get("resourceNames", rule["verbs"]) for rule in rules
            if "secrets" in rule["resources"]] == [
        ["create"], ["wattle-webhook-tls"], ["wattle-metrics"]]


def test_a_change_to_the_agents_restarts_the_operator():
    def pods(*settings):
        return render(*settings)["Deployment", "wattle-operator"]["spec"]["template"]
    assert pods() == pods("uninstall.timeoutSeconds=1") != pods("agent.idleStates=false")


def test_image_settings_labels_and_security_contexts_reach_every_pod():
    digest = "sha256:" + "a" * 64
    objects = render("image.repository=example.test/wattle", "image.tag=edge",
                     f"image.digest={digest}", "image.pullSecrets={key}", "commonLabels.team=a",
                     "uninstall.renderHook=true",
                     *(f"{part}.{setting}" for part in ("agent", "operator") for setting in (
                         "podLabels.tier=b", "podLabels.app\\.kubernetes\\.io/name=theirs",
                         "podSecurityContext.fsGroup=7",
                         "securityContext.readOnlyRootFilesystem=false")))
    assert {item["metadata"]["labels"]["team"] for item in objects.values()} == {"a"}
    pods = [item["spec"]["template"] for item in objects.values()
            if "template" in item.get("spec", {})]
    assert len(pods) == 3
    for pod in pods:
        spec, (container,) = pod["spec"], pod["spec"]["containers"]
        assert container["image"] == f"example.test/wattle:edge@{digest}"
        assert (spec["imagePullSecrets"], spec["securityContext"]) == ([{"name": "key"}],
                                                                       {"fsGroup": 7})
        assert pod["metadata"]["labels"].items() >= {
            "team": "a", "tier": "b", "app.kubernetes.io/name": "wattle"}.items()
        security = container["securityContext"]
        assert not security["readOnlyRootFilesystem"] and security["capabilities"]["drop"]


def test_with_everything_on_it_renders_the_same_twice_and_holds_no_secret_link_or_hook():
    settings = ("preset=saver", "podMonitor.enabled=true", "prometheusRule.enabled=true",
                "dashboard.enabled=true", "webhook.nodes=true")
    assert output(template(*settings)) == output(template(*settings))
    objects = render(*settings)
    assert not {"Secret", "Job"} & {kind for kind, _ in objects}
    assert not any(path.is_symlink() for path in CHART.rglob("*"))

    monitoring = CHECKOUT / "config/monitoring"
    assert objects["PrometheusRule", "wattle"]["spec"] == yaml.safe_load(
        (monitoring / "alerts.yaml").read_text())
    assert objects["ConfigMap", "wattle-dashboard"]["data"] == {
        "wattle.json": (monitoring / "dashboard.json").read_text()}


@pytest.mark.parametrize("name", yaml.safe_load((CHART / "distributions.yaml").read_text()))
def test_a_distribution_s_files_are_mounted_where_the_agent_looks_and_may_be_missing(name):
    settings = f"distribution={name}", "topology.runtimeSocket=auto"
    pod, container = agent(*settings)
    volumes = {volume["name"]: volume.get("hostPath") for volume in pod["volumes"]}
    mounted = {mount["mountPath"]: volumes[mount["name"]] for mount in container["volumeMounts"]}
    paths = [flag.split("=")[1] for flag in container["args"] if flag.startswith("--kubelet-")]
    assert paths and all(mounted[f"/host{path}"]["path"] == path
                         and mounted[f"/host{path}"]["type"].endswith("OrCreate") for path in paths)
    assert name in mounted["/host/var/lib/kubelet/pod-resources"]["path"] or (
        name not in ("k0s", "microk8s"))
    assert ("securitycontextconstraints" in str(render(*settings))) == (name == "openshift")
    assert ("seLinuxOptions" in container["securityContext"]) == (
        name not in ("talos", "bottlerocket"))


@pytest.mark.parametrize("setting, allowed", [
    ("agent.originals=kpm", "found"), ("agent.hostPaths.sys=sys", ""),
    ("agent.privileged=true", ""), ("agent.maxUnavailable=0", ""), ("logLevel=loud", "debug"),
    ("operator.replicas=two", ""), ("topology.crds={nfd}", "crane"), ("preset=eco", "saver"),
    ("distribution=gke", "bottlerocket"), ("image.digest=latest", "sha256")])
def test_the_schema_refuses_a_bad_value_and_says_what_is_allowed(setting, allowed):
    done = template(setting)
    assert done.returncode != 0 and allowed in done.stderr
    assert "schema" in done.stderr and setting.split("=")[0].split(".")[-1] in done.stderr


@pytest.fixture
def cluster(tmp_path):
    with contextlib.ExitStack() as cleanup:
        yield Cluster(tmp_path / "cluster", cleanup)


def test_helm_adds_a_topology_crd_only_where_it_is_missing_and_then_leaves_it(cluster):
    def helm(command, *arguments):
        run("helm", command, "wattle", *arguments, "--namespace", NAMESPACE,
            KUBECONFIG=cluster.kubeconfig, HOME=cluster.home)

    def crds():
        """What any write to them would change."""
        found = {group: cluster.api.get("CustomResourceDefinition", crd_name(group))
                 for group in ("k8s", "crane")}
        return {group: (item["metadata"]["uid"], item["metadata"].get("labels"),
                        item["metadata"].get("annotations"), item["spec"])
                for group, item in found.items() if item}

    serve(cluster.api)
    helm("install", CHART)
    assert crds() == {}

    serve(cluster.api, crd("k8s", only_version="v1alpha1"))
    theirs = crds()["k8s"]
    helm("upgrade", CHART, "--set=topology.crds={k8s,crane}")
    both = crds()
    assert both == {"k8s": theirs, "crane": both["crane"]}

    for step in (("upgrade", CHART, "--set=topology.crds={k8s,crane}"),
                 ("upgrade", CHART, "--reset-values"), ("rollback", "2"),
                 ("uninstall", "--no-hooks")):  # the only such hook is a Job, which needs a node
        helm(*step)
        assert crds() == both, step

    cluster.api.delete("CustomResourceDefinition", crd_name("k8s"))
    eventually(lambda: set(crds()), {"crane"})
    helm("install", CHART, "--set=topology.crds={k8s,crane}")
    assert crds()["crane"] == both["crane"]
    assert len(crds()["k8s"][-1]["versions"]) == 2


def test_a_preset_refuses_crds_that_would_drop_its_fields(cluster):
    def helm(*arguments):
        return attempt("helm", "upgrade", "--install", "wattle", CHART, "--namespace", NAMESPACE,
                       *arguments, KUBECONFIG=cluster.kubeconfig, HOME=cluster.home)

    name = "powerworkloads.power.intel.com"
    output(helm())
    cluster.kubectl("patch", "crd", name, "--type=json", "--patch", json.dumps([{
        "op": "remove",
        "path": "/spec/versions/0/schema/openAPIV3Schema/properties/spec/properties/priority"}]))
    done = helm("--set=preset=saver")
    assert done.returncode != 0 and name in done.stderr and "kubectl apply" in done.stderr
    assert cluster.api.names("PowerWorkload") == set()
