"""The commands of the README and the guides, as they are written, on the real node."""

import os
import re
import shutil

import pytest

from lab.bench import BINARY, CHECKOUT
from lab.objects import NAMESPACE, STOCK, schedule
from lab.wait import eventually, steadily
from package.control_plane import BUSYBOX
from package.node import NAME
from package.release import IDLE, POD_CPU, ROLLOUT_SECONDS

pytestmark = pytest.mark.root

SAVING = (1000, 2700)
PLACEHOLDERS = {"REGISTRY/wattle": "wattle", " NODE ": f" {NAME} ",
                "image: IMAGE": f"image: {BUSYBOX}\n      command: {IDLE}"}


def blocks(page):
    path = CHECKOUT / (page if page == "README.md" else f"docs/guides/{page}.md")
    return re.findall(r"^```sh\n(.*?)^```", path.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def originals(release):
    release.machine.write_policies(base_frequency=2_700_000)
    return release.machine.snapshot()


@pytest.fixture(scope="module")
def shell(release, originals):
    """Runs a block of commands. Only Helm's values differ, which lead to a simulated machine."""
    programs = release.values.parent / "bin"
    programs.mkdir()
    (programs / "kubectl-wattle").symlink_to(BINARY)
    (programs / "helm").write_text(
        f'#!/bin/sh\nexec {shutil.which("helm")} "$@" --values {release.values}\n')
    (programs / "helm").chmod(0o755)

    def run(commands):
        for placeholder, value in PLACEHOLDERS.items():
            commands = commands.replace(placeholder, value)
        return release.node.run("bash", "-euo", "pipefail", "-c", commands, cwd=CHECKOUT,
                                PATH=f"{programs}:{os.environ['PATH']}")
    return run


def assert_saving(release):
    """The kubelet has four CPUs, and reserves CPU 0."""
    machine = release.machine
    eventually(lambda: machine.each(0, 2, 3), [STOCK, SAVING, SAVING], ROLLOUT_SECONDS)
    assert (machine.epp(0), machine.epp(3)) == ("balance_performance", "balance_power")


def test_a_first_saving_and_the_way_back(release, shell, originals):
    install, doctor, save, go_back = blocks("first-saving")
    assert NAME in shell(install)
    assert "frequency limits   yes" in shell(doctor)
    assert release.machine.changes(originals) == {}

    assert "wattle-preset 1000-2700" in shell(save)
    assert_saving(release)

    shell(go_back)
    eventually(lambda: release.machine.changes(originals), {})
    assert release.uninstall().returncode == 0


def test_the_readme_s_one_command_lowers_the_shared_cpus_ceiling(release, shell):
    shell(blocks("README.md")[0])
    assert_saving(release)


def test_a_latency_critical_pod(release, shell):
    offer, ask, check = blocks("latency-critical")
    shell(offer + ask)
    eventually(lambda: "Tuned" in shell(check))
    assert (release.machine.limits(POD_CPU), release.machine.disabled(POD_CPU)) == (
        (2700, 4000), {"C6"})
    eventually(lambda: "which asks for profile realtime" in shell(check))
    release.stop_pod()


def test_a_canary_and_its_rollback(release, shell):
    trial, widen, roll_back = blocks("canary")
    assert "1000-2200" in shell(trial)
    assert release.machine.limits(3) == (1000, 2200)
    shell(widen + roll_back)
    assert_saving(release)


def test_distributions(release, shell, originals):
    render, label = blocks("distributions")
    assert "/run/k3s/containerd" in shell(render)
    shell(label)

    assert release.uninstall().returncode == 0
    assert release.machine.changes(originals) == {}


def test_a_rendered_chart_installs_applies_again_unnoticed_and_is_removed(release, shell,
                                                                          originals):
    def is_checked():
        return "denied" in str(release.api.attempt(
            "POST", f"/apis/power.intel.com/v1/namespaces/{NAMESPACE}/timeofdays?dryRun=All",
            schedule(timeZone="Nowhere")))

    prepare, install, release_nodes, remove = blocks("gitops")
    shell(prepare.replace("kubectl create namespace", "kubectl get namespace") + install)
    assert_saving(release)
    eventually(is_checked)

    def state():
        return release.kubectl(
            "get", "deployments,daemonsets,configmaps,secrets,validatingwebhookconfigurations,pwp",
            "--output=jsonpath={range .items[*]}{.metadata.uid} {.metadata.generation} {.data}"
            "{end}"), release.machine.last_write_ns()

    before = state()
    shell(install)
    steadily(is_checked, True, 2)
    assert state() == before

    # Even a hook that was rendered on request does nothing when kubectl applies it.
    hooks = "helm template wattle config/chart -n intel-power --set uninstall.renderHook=true " \
            "-s templates/uninstall.yaml -s templates/uninstall-rbac.yaml | kubectl {} -f -"
    shell(hooks.format("apply"))
    release.kubectl("wait", "--for=condition=Complete", "job/wattle-uninstall", "--timeout=90s")
    assert "does nothing" in release.kubectl("logs", "job/wattle-uninstall")
    shell(hooks.format("delete"))
    assert state() == before

    shell(release_nodes)
    assert release.machine.changes(originals) == {}
    shell(remove)
    eventually(lambda: [name for name in release.remains() if "lease" not in name], [])
