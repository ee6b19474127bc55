"""The chart's generated files, and the files that are rendered from the chart. Those need helm."""

import subprocess
from pathlib import Path

import yaml

from . import schema
from .yaml_text import generated_yaml

KPM_SERVICE_ACCOUNT = "intel-power-node-agent"


def kinds_helper(root: Path) -> dict[Path, str]:
    plurals = [kind["plural"] for kind in schema.load(root)["kinds"].values() if kind["policy"]]
    lines = [
        "{{/* Generated from " + schema.SOURCE + " by scripts/generate; do not edit. */}}",
        "",
        "{{/* The resources that users write, for use between the brackets of a list. */}}",
        '{{- define "wattle.policyResources" -}}',
        ", ".join(plurals),
        "{{- end }}",
    ]
    return {root / "config/chart/templates/_kinds.tpl": "\n".join(lines) + "\n"}


def copies(root: Path) -> dict[Path, str]:
    """A chart can read only its own files, and tools such as Flux drop symbolic links."""
    sources = [("crds", "crd/*.yaml"), ("topology", "crd/topology/*.yaml"),
               ("monitoring", "monitoring/alerts.yaml"), ("monitoring", "monitoring/*.json")]
    return {root / "config/chart" / folder / file.name: file.read_text(encoding="utf-8")
            for folder, pattern in sources for file in (root / "config").glob(pattern)}


def built_in_daemon_set(manifest: str) -> str:
    """For an operator that has no template mounted, as when KPM's own manifests start it."""
    (config_map,) = (item for item in yaml.safe_load_all(manifest)
                     if item and item["metadata"]["name"] == "wattle-agent-template")
    daemon_set = yaml.safe_load(config_map["data"]["power-node-agent-ds.yaml"])
    pod = daemon_set["spec"]["template"]["spec"]
    (container,) = pod["containers"]

    pod["serviceAccountName"] = KPM_SERVICE_ACCOUNT
    # Kubernetes then chooses the policy by the tag that --agent-image gives.
    del container["imagePullPolicy"]
    # The operator adds its own namespace.
    container["args"] = [arg for arg in container["args"] if not arg.startswith("--namespace=")]
    return generated_yaml(daemon_set, "config/chart")


def manifests(root: Path) -> dict[Path, str]:
    helm = subprocess.run([root / "scripts/manifest"], capture_output=True, encoding="utf-8")
    if helm.returncode != 0:
        raise ValueError(f"scripts/manifest failed:\n{helm.stderr}")
    return {root / "config/wattle.yaml": helm.stdout,
            root / "config/agent-daemon-set.yaml": built_in_daemon_set(helm.stdout)}
