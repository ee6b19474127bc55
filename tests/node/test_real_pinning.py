"""Pinning, under a real containerd and a kubelet whose CPU manager policy is none."""

import os
import signal
from pathlib import Path

import pytest

from lab import cpulist, numa, sysfs
from lab.host import Host
from lab.kubelet import container
from lab.objects import (PERFORMANCE, SELECTED, SHARED, config, profile, shared_pool,
                         shared_workload)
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
    api.create({"kind": "Pod", "metadata": {"name": name, "namespace": "default"}, "spec": {
        "containers": [container(
            "main", profile_name, cpus, image="localhost/busybox:lab",
            command=["/bin/sh", "-c", "trap exit TERM; sleep 600 & wait", f"pod-{name}"])]}})


def test_an_exclusive_pod_has_its_cpu_and_profile_until_it_goes(api, bench, real_node,
                                                                share_kubelet):
    host = Host(bench, "lab", "xeon")
    cpus = sorted(os.sched_getaffinity(0) & set(host.machine.cpus))
    own, rest = cpus[1], cpus[:1] + cpus[2:]
    sysfs.set_online(host.machine.root, host.machine.model, set(cpus))
    host.machine.write("present", ",".join(map(str, cpus)))  # the real kernel takes no others
    numa.add_cores(host.machine)
    share_kubelet(host)
    api.label("Node", "lab", SELECTED)
    api.create(config(clusterStrategy={"topology": {"pinning": True}}), shared_pool()[0],
               shared_workload(reservedCPUs=[0]), profile("fast", *PERFORMANCE, cpuCapacity=1))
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
