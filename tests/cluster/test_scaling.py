"""cpuScalingPolicy, against a stand-in for DPDK and against the real testpmd."""

import contextlib
import os
import re
import shutil
import signal
import subprocess

import pytest

from lab import dpdk
from lab.objects import config, profile
from lab.wait import comes_to_rest, eventually, eventually_says, steadily

LOW, HIGH = 1200, 3600
FALLBACK = (HIGH, HIGH)


class Scaled:
    """A node with the profile `dpdk`."""

    def __init__(self, site, model="xeon-small", governor=None, **policy):
        self.api, self.node = site.api, site.node(model=model)
        self.machine, self.governor = self.node.machine, governor
        self.api.create(config(powerProfiles=[]),
                        profile("dpdk", LOW, HIGH, governor=governor, cpuScalingPolicy=policy))
        self.node.start().await_ready()

    def mhz(self, cpu):
        if self.governor != "userspace":
            return self.machine.limits(cpu)[1]
        speed = self.machine.read(f"cpu{cpu}/cpufreq/scaling_setspeed")
        return int(speed) / 1000 if speed.isdigit() else HIGH

    def run(self, pod, cpus):
        """Returns where its socket belongs."""
        self.node.kubelet.run(pod, "dpdk", cpus)
        return dpdk.socket_path(self.machine.root,
                                self.api.get("Pod", pod, "default")["metadata"]["uid"])

    def serve(self, path, cpus):
        application = dpdk.Application(path, cpus, self.mhz)
        self.node.bench.cleanup.callback(application.close)
        return application

    def states(self):
        return {labels["state"]: count for labels, count in self.node.series("wattle_scaled_cpus")}


@pytest.mark.parametrize("model, governor", [
    ("xeon-small", None), ("amd-pstate-epp", None), ("xeon-passive", "userspace")])
def test_a_stepped_load_settles_in_the_dead_band_and_nothing_else_stirs(site, model, governor):
    scaled = Scaled(site, model, governor)
    node, machine = scaled.node, scaled.machine
    before = machine.snapshot()
    assert "scaler" not in node.agent.workers().values()

    # No lcore's id is its CPU's, CPU 6 has none, and the last is on a CPU that is not the pod's.
    application = scaled.serve(scaled.run("router", [4, 5, 6]), {5: 4, 4: 5, 6: 9})
    application.demand_mhz[4] = 2000
    eventually(scaled.states, {"following": 2, "fallback": 1})

    def traces():
        passes = {labels["worker"]: count
                  for labels, count in node.series("wattle_reconciles_total")}
        return (passes["node"], node.agent.lines(),
                (node.run_dir / "hardware/journal.jsonl").stat().st_mtime_ns)

    def await_answers(count):
        target = application.answers + count
        eventually(lambda: application.answers >= target)

    await_answers(30)
    comes_to_rest(traces, 3)
    quiet = traces()
    for demand_mhz in (2500, 1100, 1900):
        application.demand_mhz[5] = demand_mhz
        eventually(lambda: [75 <= application.usage(lcore) <= 85 for lcore in (5, 4)], [True] * 2)
    await_answers(20)
    settled = scaled.mhz(4)
    steadily(lambda: (scaled.mhz(4), 75 <= application.usage(5) <= 85), (settled, True), 0.5)
    assert traces() == quiet
    assert machine.limits(4) == ((LOW, HIGH) if governor else (settled, settled))
    assert scaled.mhz(6) == HIGH
    assert {re.search(r"policy(\d+)", path)[1] for path in machine.changes(before)} == set("456")

    application.demand_mhz.update({5: 0, 4: 9000})
    eventually(lambda: (scaled.mhz(4), scaled.mhz(5)), (LOW, HIGH))
    node.kubelet.remove("router")
    eventually(lambda: "scaler" in node.agent.workers().values(), False)
    # The kernel drops the speed with the governor; a plain file keeps it.
    eventually(lambda: [path for path in machine.changes(before) if "setspeed" not in path], [])


def test_an_idle_pod_s_cpus_are_not_left_slow_when_nothing_watches_them(site):
    scaled = Scaled(site, fallbackFreqPercent=50)
    path, fallback = scaled.run("router", [4]), (LOW + HIGH) // 2
    eventually(lambda: scaled.mhz(4), fallback)
    application = scaled.serve(path, {0: 4})
    eventually(lambda: scaled.mhz(4), LOW)

    for worker, demand_mhz, mhz in ("scaler", 9000, HIGH), ("hardware", 0, LOW):
        scaled.node.agent.signal_worker(worker, signal.SIGKILL)
        application.demand_mhz[0] = demand_mhz
        eventually(lambda: scaled.mhz(4), mhz)

    (stalled,) = [pid for pid, name in scaled.node.agent.workers().items() if name == "scaler"]
    os.kill(stalled, signal.SIGSTOP)
    eventually(lambda: scaled.mhz(4), fallback)
    assert stalled in scaled.node.agent.workers()  # its ranges expired before it was replaced
    os.kill(stalled, signal.SIGCONT)
    eventually(lambda: scaled.mhz(4), LOW)

    application.close()
    eventually(lambda: scaled.mhz(4), fallback)
    path.unlink()
    scaled.serve(path, {0: 4})
    eventually(lambda: scaled.mhz(4), LOW)
    assert scaled.node.agent.stop() == 0
    assert scaled.mhz(4) == fallback


def test_another_pod_s_arrival_does_not_end_a_cooldown_but_an_edit_of_it_does(site, api):
    scaled = Scaled(site, cooldownPeriod="10m")
    application = scaled.serve(scaled.run("router", [4]), {0: 4})
    eventually(lambda: scaled.mhz(4), HIGH // 2)

    scaled.run("other", [5])
    eventually(scaled.states, {"following": 1, "fallback": 1})
    target = application.answers + 10
    eventually(lambda: application.answers >= target)
    assert scaled.mhz(4) == HIGH // 2

    api.edit("PowerProfile", "dpdk", cpuScalingPolicy={"cooldownPeriod": "30ms"})
    eventually(lambda: scaled.mhz(4), LOW)


def flood(connection):
    while True:
        connection.send(b'{"/eal/lcore/usage": {"lcore_ids": [], "total_cycles": [], '
                        b'"busy_cycles": []}}')


def test_pods_that_misbehave_lose_only_their_own_scaling(site, api):
    scaled = Scaled(site)
    honest_path = scaled.run("honest", [2])
    honest = scaled.serve(honest_path, {0: 2})
    faults = {"does not answer": lambda connection: None,
              "not asked for": flood,
              "more than the limit": lambda connection: connection.send(b" " * 100_000),
              "other than a JSON object": lambda connection: connection.send(b"[" * 16_000)}
    for cpu, misbehave in enumerate(faults.values(), 4):
        scaled.serve(scaled.run(f"pod-{cpu}", [cpu]), {0: cpu}).misbehave = misbehave

    # A link in place of the socket, or of a directory above it, to the honest pod's.
    for cpu, depth in (8, 0), (9, 1):
        link, target = ([path, path.parent][depth]
                        for path in (scaled.run(f"pod-{cpu}", [cpu]), honest_path))
        link.parent.mkdir(parents=True)
        link.symlink_to(target)

    for cpu, cause in enumerate([*faults, "behind a link", "behind a link"], 4):
        eventually_says(lambda: api.events(f"pod-{cpu}"), "no DPDK telemetry", cause)
    assert scaled.machine.mhz(*range(4, 10)) == {FALLBACK}
    eventually(lambda: scaled.mhz(2), LOW)
    assert honest.connections == 1 and api.events("honest") == []


def test_debian_s_testpmd_is_understood(site, api):
    assert shutil.which("dpdk-testpmd"), "dpdk-testpmd is not on PATH: use scripts/test"
    scaled = Scaled(site)
    cpu = max(os.sched_getaffinity(0) & set(scaled.machine.cpus))
    path = scaled.run("testpmd", [cpu])

    # DPDK makes dpdk/rte below this directory, whose name has to fit in a socket's address.
    path.parents[2].mkdir(parents=True)
    short = site.bench.folder() / "pod"
    short.symlink_to(path.parents[2])
    with contextlib.ExitStack() as cleanup:
        testpmd = cleanup.enter_context(subprocess.Popen(
            ["nice", "dpdk-testpmd", "--no-huge", "--no-pci", "-m", "128", "--no-shconf",
             f"--lcores=20@{cpu},21@{cpu}", "--vdev=net_null0,no-rx=1", "--", "--no-mlockall",
             "--total-num-mbufs=2048", "--record-core-cycles"],
            env={"PATH": os.environ["PATH"], "RUNTIME_DIRECTORY": str(short)},
            stdin=subprocess.PIPE))
        cleanup.callback(testpmd.kill)
        eventually(path.is_socket)

        version = re.search(r"DPDK (\d+)\.(\d+)", subprocess.run(
            ["dpdk-testpmd", "-v", "--help"], capture_output=True, text=True).stderr)
        if tuple(map(int, version.groups())) >= (23, 3):  # its device receives nothing
            eventually(lambda: scaled.mhz(cpu), LOW)
        else:
            eventually_says(lambda: api.events("testpmd"), version[0], "has no /eal/lcore/usage")
            assert scaled.machine.limits(cpu) == FALLBACK
