"""The dashboard and the alert rules, on a real Prometheus."""

import http.client
import json
import re
import subprocess
import urllib.parse
from pathlib import Path

import yaml

from lab.bench import CHECKOUT
from lab.load import Load
from lab.objects import power
from lab.process import free_port
from lab.wait import eventually

FOLDER = CHECKOUT / "config/monitoring"
CASES = Path(__file__).with_name("alert_cases.yaml")
RULES = [rule for group in yaml.safe_load((FOLDER / "alerts.yaml").read_text())["groups"]
         for rule in group["rules"]]
DASHBOARD = json.loads((FOLDER / "dashboard.json").read_text())
VARIABLES = {"$node": "node-a", "$__rate_interval": "1m", "$__range": "1h"}


def discovered(component, port, node):
    """What Kubernetes discovery says of a pod. Debian builds Prometheus without it."""
    meta = {"label_app_kubernetes_io_name": "wattle", "container_port_name": "metrics",
            "label_app_kubernetes_io_component": component, "node_name": node, "phase": "Running"}
    return {"targets": [f"127.0.0.1:{port}"],
            "labels": {"namespace": "intel-power", "pod": component,
                       **{f"__meta_kubernetes_pod_{key}": value for key, value in meta.items()}}}


def start_prometheus(bench, token_file, *targets):
    """Returns a function that gets the data of a call to its API, or None."""
    home, port = bench.folder(), free_port()
    (job,) = yaml.safe_load((FOLDER / "scrape.yaml").read_text())["scrape_configs"]
    del job["kubernetes_sd_configs"]
    job["authorization"]["credentials_file"] = str(token_file)
    (home / "prometheus.yaml").write_text(yaml.safe_dump({
        "global": {"scrape_interval": "500ms", "evaluation_interval": "500ms"},
        "rule_files": [str(FOLDER / "alerts.yaml")],
        "scrape_configs": [{**job, "static_configs": targets}]}))
    bench.spawn(["prometheus", f"--config.file={home}/prometheus.yaml",
                 f"--storage.tsdb.path={home}/data", f"--web.listen-address=127.0.0.1:{port}"],
                home / "prometheus.log")

    def ask(path, **parameters):
        connection = http.client.HTTPConnection("127.0.0.1", port, timeout=10)
        try:
            connection.request("GET", f"/api/v1/{path}?{urllib.parse.urlencode(parameters)}")
            reply = connection.getresponse()
            return json.load(reply)["data"] if reply.status == 200 else None
        except OSError:
            return None
        finally:
            connection.close()
    return ask


def selectors(expression):
    return re.findall(r"\b(?:wattle_\w+|up)\b(?:{.*?})?", expression)


def test_every_query_and_every_rule_finds_its_series(site, waiting):
    node, operator_port = waiting, free_port()
    token_file = node.home / "token"
    token_file.write_text("secret\n")
    ask = start_prometheus(site.bench, token_file, discovered("agent", node.port, "node-a"),
                           discovered("operator", operator_port, "node-b"))
    load = Load(node)
    node.kubelet.run("app", "performance", [4])
    load.add("app", {4: 1})
    site.api.create(power("PowerBudget", "rack", nodeSelector={}, watts=400, period="1s"))
    site.operator("--metrics-addr", f"127.0.0.1:{operator_port}")
    node.start("--energy-period", "200ms", "--metrics-token-file", token_file)
    load.start()

    def query(expression):
        for variable, value in VARIABLES.items():
            expression = expression.replace(variable, value)
        return (ask("query", query=expression) or {}).get("result", [])

    targets = [target for panel in DASHBOARD["panels"] for target in panel["targets"]]
    whole = [target["expr"] for target in targets]
    parts = [part for item in targets + RULES for part in selectors(item["expr"])]
    assert len(parts) >= len(targets + RULES)
    eventually(lambda: [expression for expression in whole + parts if not query(expression)], [])

    def has_legend(target):
        legend = set(re.findall(r"{{(\w+)}}", target.get("legendFormat", "")))
        return any(legend <= set(found["metric"]) for found in query(target["expr"]))

    eventually(lambda: [target for target in targets if not has_legend(target)], [])
    (choice,) = [item for item in DASHBOARD["templating"]["list"] if item["name"] == "node"]
    series, label = re.fullmatch(r"label_values\((.*), (\w+)\)", choice["query"]).groups()
    assert ask(f"label/{label}/values", **{"match[]": series}) == ["node-a"]
    eventually(lambda: [(found["metric"]["namespace"], found["metric"]["pod"])
                        for found in query("wattle_pod_energy_joules_total")], [("default", "app")])

    def states():
        return {rule["name"]: (rule["health"], rule["state"])
                for group in ask("rules")["groups"] for rule in group["rules"]}
    calm = {rule["alert"]: ("ok", "inactive") for rule in RULES}
    eventually(states, calm)
    node.agent.stop()
    # The budget's alert depends on whether the agent had confirmed its last grant.
    eventually(lambda: states() | {"WattleBudgetUnconfirmed": ("ok", "inactive")},
               calm | {"WattleDown": ("ok", "pending")})


def test_each_alert_fires_when_it_should_and_has_a_runbook():
    done = subprocess.run(["promtool", "test", "rules", CASES], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert {rule["alert"] for rule in RULES} == \
        {check["alertname"] for case in yaml.safe_load(CASES.read_text())["tests"]
         for check in case["alert_rule_test"] if check.get("exp_alerts")}
    for rule in RULES:
        assert set(rule["annotations"]) == {"summary", "runbook"}
        assert f"`{rule['alert']}`" in (CHECKOUT / "docs/monitoring.md").read_text()
