"""Pinning, under a real containerd and a kubelet whose CPU manager policy is none."""

import os
import signal
from pathlib import Path

import pytest

from lab import cpulist, numa, sysfs
from lab.api import path_of
from lab.host import Host
from lab.kubelet import container
from lab.objects import (PERFORMANCE, SELECTED, SHARED, config, profile, selecting_workload,
                         shared_pool, shared_workload)
from lab.wait import eventually

pytestmark = [pytest.mark.root, pytest.mark.unmanaged]


def allowed_cpus(name):
    """Of the process that the pod of that name runs, by its pid."""
    found = {}
    for process in Path("/proc").glob("[0-9]*"):
        try:
            if (process / "cmdline").read_text().endswith(f"\0pod-{name}\0"):
                status = dict(line.split(":\t") for line in (process / "status").open())
                found[int(process.name)] = cpulist.parse(status["Cpus_allowed_list"].strip())
        except OSError:
            continue
    return found


def cpus_of(*names):
    return [list(allowed_cpus(name).values()) for name in names]


def start(api, name, profile_name=None, cpus=0):
    metadata = {"name": name, "namespace": "default", "labels": {"app": name}}
    api.create({"kind": "Pod", "metadata": metadata, "spec": {
        "containers": [container(
            "main", profile_name, cpus, image="localhost/busybox:lab",
            command=["/bin/sh", "-c", "trap exit TERM; sleep 600 & wait", f"pod-{name}"])]}})


@pytest.fixture
def host(api, bench, share_kubelet):
    """A simulated machine with the CPUs of the real one."""
    host = Host(bench, "lab", "xeon")
    cpus = sorted(os.sched_getaffinity(0) & set(host.machine.cpus))
    sysfs.set_online(host.machine.root, host.machine.model, set(cpus))
    host.machine.write("present", ",".join(map(str, cpus)))  # the real kernel takes no others
    numa.add_cores(host.machine)
    share_kubelet(host)
    host.cpus = cpus
    api.label("Node", "lab", SELECTED)
    api.create(config(clusterStrategy={"topology": {"pinning": True}}), shared_pool()[0],
               profile("fast", *PERFORMANCE, cpuCapacity=1))
    yield host
    api.call("DELETE", path_of("Pod", namespace="default"))
    for kind in ("PowerConfig", "PowerProfile", "PowerWorkload"):
        api.call("DELETE", path_of(kind))
    eventually(lambda: api.items("Pod", "default"), [])


def test_an_exclusive_pod_has_its_cpu_and_profile_until_it_goes(api, host, real_node):
    cpus = host.cpus
    own, rest = cpus[1], cpus[:1] + cpus[2:]
    api.create(shared_workload(reservedCPUs=[0]))
    host.launch("--kubeconfig", real_node / "kubeconfig")

    start(api, "bystander")
    start(api, "critical", "fast", 1)
    eventually(lambda: cpus_of("critical", "bystander"), [[[own]], [rest]], 90)
    eventually(lambda: host.machine.limits(own), PERFORMANCE)

    host.agent.kill()
    host.agent.start()
    (first_pid,) = allowed_cpus("critical")
    os.kill(first_pid, signal.SIGTERM)
    eventually(lambda: [found for pid, found in allowed_cpus("critical").items()
                        if pid != first_pid], [[own]], 90)

    api.delete("Pod", "critical", "default")
    eventually(lambda: cpus_of("critical", "bystander"), [[], [cpus]])
    eventually(lambda: host.machine.limits(own), SHARED)

    start(api, "second", cpus=1)
    eventually(lambda: cpus_of("second", "bystander"), [[[own]], [rest]], 90)
    api.edit("PowerConfig", "power-config", clusterStrategy=None)
    eventually(lambda: cpus_of("second", "bystander"), [[cpus], [cpus]])
    eventually(lambda: {"topology", "runtime"} & set(host.agent.workers().values()), set())


def test_a_selected_pod_runs_in_its_pool_and_the_others_leave_it(api, host, real_node):
    """A pool leaves an unreserved CPU shared, so the agent is told to reserve an absent one."""
    cpus, settings = host.cpus, host.machine.root / "kubelet.yaml"
    settings.write_text(Path("/var/lib/kubelet/config.yaml").read_text()
                        .replace('reservedSystemCPUs: "0"', 'reservedSystemCPUs: "99"'))
    api.create(shared_workload(reservedCPUs=None),
               selecting_workload("web", "fast", {"max": 1},
                                  labels={"matchLabels": {"app": "web"}}))
    host.launch("--kubeconfig", real_node / "kubeconfig", "--kubelet-config", "/kubelet.yaml")

    start(api, "bystander")
    start(api, "web", cpus="100m")
    eventually(lambda: cpus_of("web", "bystander"), [[cpus[-1:]], [cpus[:-1]]], 90)
    eventually(lambda: host.machine.each(cpus[0], cpus[-1]), [SHARED, PERFORMANCE])
    api.delete("PowerWorkload", "web")
    eventually(lambda: cpus_of("web", "bystander"), [[cpus], [cpus]])
    eventually(lambda: host.machine.limits(cpus[-1]), SHARED)
