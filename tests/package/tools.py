"""Runs the programs that build and install the packages."""

import os
import subprocess
from pathlib import Path

import yaml

from lab.bench import BINARY, CHECKOUT
from lab.objects import NAMESPACE, Object

BUILD = BINARY.parent
IMAGE_ARCHIVE = BUILD / "wattle-image.tar"
CHART = CHECKOUT / "config/chart"


def attempt(*argv: object, stdin: str = "", cwd: Path | None = None,
            **env: object) -> subprocess.CompletedProcess[str]:
    """With no way to a cluster other than what `env` gives."""
    env = {"PATH": os.environ["PATH"], "KUBECONFIG": os.devnull, **env}
    return subprocess.run(list(map(str, argv)), input=stdin, capture_output=True, text=True,
                          cwd=cwd, env={name: str(value) for name, value in env.items()},
                          timeout=300)


def output(done: subprocess.CompletedProcess[str]) -> str:
    assert done.returncode == 0, f"{done.args}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def run(*argv: object, **options) -> str:
    return output(attempt(*argv, **options))


def version() -> str:
    return run(BINARY, "--version").split()[1]


def template(*settings: str, namespace: str = NAMESPACE) -> subprocess.CompletedProcess[str]:
    return attempt("helm", "template", "wattle", CHART, "--namespace", namespace,
                   "--kube-version=1.30.0", *(f"--set={setting}" for setting in settings))


def render(*settings: str, **options: str) -> dict[tuple[str, str], Object]:
    """The chart's objects by kind and name, the DaemonSet inside its ConfigMap included."""
    items = [item for item in yaml.safe_load_all(output(template(*settings, **options))) if item]
    items += [yaml.safe_load(text) for item in items
              if item["metadata"]["name"] == "wattle-agent-template"
              for text in item["data"].values()]
    return {(item["kind"], item["metadata"]["name"]): item for item in items}
