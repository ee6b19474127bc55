"""As the chart installs it, the series that name pods need a token."""

import contextlib

import pytest

from lab.cluster import Cluster
from lab.objects import NAMESPACE
from package.tools import CHART, output, render, run, template

MONITORED = "podMonitor.enabled=true"
SECRET = f"/api/v1/namespaces/{NAMESPACE}/secrets/wattle-metrics"


def agent_s_secret(objects):
    """The name and the key behind the agent's flag."""
    pod = objects["DaemonSet", "power-node-agent"]["spec"]["template"]["spec"]
    (container,) = pod["containers"]
    (flag,) = [flag for flag in container["args"] if flag.startswith("--metrics-token-file=")]
    folder, key = flag.split("=")[1].rsplit("/", 1)
    (name,) = [mount["name"] for mount in container["volumeMounts"] if mount["mountPath"] == folder]
    (secret,) = [volume["secret"] for volume in pod["volumes"] if volume["name"] == name]
    assert (secret["optional"], secret["defaultMode"]) == (True, 0o400)
    return {"name": secret["secretName"], "key": key}


def test_the_agent_needs_a_token_by_default_and_with_an_older_release_s_values():
    for objects in render(), render("agent.metricsSecret=null", "podMonitor=null"):
        assert agent_s_secret(objects) == {"name": "wattle-metrics", "key": "token"}
        assert ("Secret", "wattle-metrics") not in objects


@pytest.mark.parametrize("setting", ["agent.metricsSecret=null", "agent.metricsSecret=mine"])
def test_the_pod_monitor_sends_the_token_that_the_agent_has(setting):
    objects = render(MONITORED, setting)
    (endpoint,) = objects["PodMonitor", "wattle"]["spec"]["podMetricsEndpoints"]
    assert endpoint["authorization"]["credentials"] == agent_s_secret(objects)
    assert (("Secret", "wattle-metrics") in objects) == setting.endswith("null")


def test_no_two_installations_share_a_token_and_one_s_own_renders_the_same_each_time():
    first, second = (render(MONITORED)["Secret", "wattle-metrics"]["data"]["token"] for _ in "12")
    assert first != second and len(first) > 40
    settings = MONITORED, "agent.metricsSecret=mine", "webhook.enabled=false"
    assert output(template(*settings)) == output(template(*settings))


def test_an_upgrade_keeps_the_token_whoever_made_it(tmp_path):
    with contextlib.ExitStack() as cleanup:
        cluster = Cluster(tmp_path / "cluster", cleanup)
        cluster.api.call("POST", "/apis/apiextensions.k8s.io/v1/customresourcedefinitions", {
            "metadata": {"name": "podmonitors.monitoring.coreos.com"},
            "spec": {"group": "monitoring.coreos.com", "scope": "Namespaced",
                     "names": {"kind": "PodMonitor", "plural": "podmonitors"},
                     "versions": [{"name": "v1", "served": True, "storage": True, "schema": {
                         "openAPIV3Schema": {"type": "object",
                                             "x-kubernetes-preserve-unknown-fields": True}}}]}})
        cluster.kubectl("wait", "--for=condition=Established", "crd", "--all")

        def upgrade(setting):
            run("helm", "upgrade", "--install", "wattle", CHART, "--namespace", NAMESPACE,
                "--reuse-values", f"--set={setting}", KUBECONFIG=cluster.kubeconfig,
                HOME=cluster.home)
            return cluster.api.attempt("GET", SECRET)[1].get("data")

        made = upgrade(MONITORED)
        assert made and upgrade("logLevel=debug") == made
        assert upgrade("podMonitor.enabled=false") is None
        cluster.kubectl("create", "secret", "generic", "wattle-metrics", "--namespace", NAMESPACE,
                        "--from-literal=token=own")
        assert upgrade(MONITORED) == {"token": "b3du"}
