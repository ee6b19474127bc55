"""The chart's PodMonitor finds both daemons, and labels them as the dashboard expects."""

import yaml

from lab.bench import CHECKOUT
from package.tools import render


def test_there_is_none_by_default_or_with_an_older_release_s_values():
    for objects in render(), render("podMonitor=null"):
        assert "PodMonitor" not in {kind for kind, _ in objects}


def test_it_selects_the_daemons_and_agrees_with_the_plain_scrape_job():
    objects = render("podMonitor.enabled=true", "podMonitor.labels.release=stack",
                     "podMonitor.interval=15s")
    monitor = objects["PodMonitor", "wattle"]
    selector, (endpoint,) = monitor["spec"]["selector"], monitor["spec"]["podMetricsEndpoints"]
    assert (monitor["metadata"]["labels"]["release"], endpoint["interval"]) == ("stack", "15s")

    for daemon in ("DaemonSet", "power-node-agent"), ("Deployment", "wattle-operator"):
        pod = objects[daemon]["spec"]["template"]
        labels = pod["metadata"]["labels"]
        assert selector["matchLabels"].items() <= labels.items()
        assert all(labels[term["key"]] in term["values"] for term in selector["matchExpressions"])
        assert endpoint["port"] in [port["name"] for port in pod["spec"]["containers"][0]["ports"]]

    (job,) = yaml.safe_load(
        (CHECKOUT / "config/monitoring/scrape.yaml").read_text())["scrape_configs"]
    assert endpoint["honorLabels"] is job["honor_labels"] is True
    assert [(rule["sourceLabels"], rule["targetLabel"], rule.get("replacement"))
            for rule in endpoint["relabelings"]] == \
        [(rule["source_labels"], rule["target_label"], rule.get("replacement"))
         for rule in job["relabel_configs"] if rule["action"] == "replace"]
