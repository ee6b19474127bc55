"""As the chart installs it, the series that name pods need a token."""

import pytest

from package.tools import render

MONITORED = "podMonitor.enabled=true"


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
        assert "--metrics-secret" not in str(objects)


@pytest.mark.parametrize("setting", ["agent.metricsSecret=null", "agent.metricsSecret=mine"])
def test_the_pod_monitor_sends_the_token_that_the_agent_has(setting):
    objects = render(MONITORED, setting)
    (endpoint,) = objects["PodMonitor", "wattle"]["spec"]["podMetricsEndpoints"]
    assert endpoint["authorization"]["credentials"] == agent_s_secret(objects)
    assert ("--metrics-secret=wattle-metrics" in str(objects)) == setting.endswith("null")
