"""Seeded faults while pods come and go.

By default each kind of fault strikes once or more. WATTLE_FAULTS=1000 is the long form, and
WATTLE_SEED picks another sequence.
"""

import collections
import contextlib
import errno
import os
import random
import signal
import subprocess
import time

import pytest

from lab import rapl
from lab.host import WORKERS
from lab.objects import BALANCE_POWER, PERFORMANCE, STOCK, config, power, shared_pool
from lab.relay import Relay
from lab.wait import eventually

pytestmark = pytest.mark.root

FAULT_COUNT = int(os.environ.get("WATTLE_FAULTS", 24))
SEED = int(os.environ.get("WATTLE_SEED", 1))
PROFILES = {"performance": PERFORMANCE, "balance-power": BALANCE_POWER}
POOL = range(2, 16)


class Trial:
    """A node, and what its CPUs should be."""

    def __init__(self, site, dice):
        self.api, self.cluster, self.dice = site.api, site.cluster, dice
        self.node = site.node()
        self.relay = site.bench.cleanup.enter_context(contextlib.closing(Relay(site.cluster.port)))
        self.pods = {}  # CPU: (name, profile)
        self.untouched_since = {}  # CPU: when its controls were last written
        self.originals = []  # each CPU's limits, which a pod without a profile keeps
        self.shared_max = 1500
        self.started = 0
        self.zones, self.watts = rapl.add_packages(self.node.machine.root, 0, 1), 120
        self.limit_written = None  # when, if it has been in force since

        self.node.run_dir.mkdir()
        subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "run", self.node.run_dir],
                       check=True)
        site.bench.cleanup.callback(subprocess.run, ["umount", self.node.run_dir], check=True)

    def written(self, cpu):
        folder = self.node.machine.base / f"cpu{cpu}"
        files = [*folder.glob("cpufreq/*"), *folder.glob("cpuidle/*/disable")]
        return max(file.stat().st_mtime_ns for file in files)

    def limits_written(self):
        return [(zone.path / "constraint_0_power_limit_uw").stat().st_mtime_ns
                for zone in self.zones]

    def ask_for_limit(self, watts):
        self.api.edit("PowerConfig", "power-config",
                      clusterStrategy={"packagePowerLimitWatts": watts})

    def churn(self):
        """Ends a pod, starts one, perhaps on the same CPU, and edits the shared profile."""
        if len(self.pods) > self.dice.randrange(2, 6):
            cpu = self.dice.choice(sorted(self.pods))
            self.check_undisturbed()
            self.untouched_since.pop(cpu, None)
            self.node.kubelet.remove(self.pods.pop(cpu)[0])
        cpu = self.dice.choice([cpu for cpu in POOL if cpu not in self.pods])
        self.started += 1
        self.pods[cpu] = f"app-{self.started}", self.dice.choice([*PROFILES, None])
        self.node.kubelet.run(*self.pods[cpu], [cpu])
        self.shared_max = 1100 + self.started % 9 * 100
        self.api.edit("PowerProfile", "thrifty", max=self.shared_max)

    def check_undisturbed(self):
        """Stricter than watching for a wrong value: pods' CPUs and the limit are not written."""
        assert {cpu: self.written(cpu) for cpu in self.untouched_since} == self.untouched_since
        assert self.limit_written in (None, self.limits_written())

    def converge(self):
        machine = self.node.machine
        expected = [(STOCK, set())] * 2 + [
            (PROFILES.get(self.pods[cpu][1], self.originals[cpu]), set()) if cpu in self.pods
            else ((1000, self.shared_max), {"C6"}) for cpu in POOL]
        eventually(lambda: [(machine.limits(cpu), machine.disabled(cpu)) for cpu in machine.cpus],
                   expected, 90)
        eventually(lambda: [zone.limit_watts() for zone in self.zones], [self.watts] * 2)
        self.node.await_ready()
        self.check_undisturbed()

        # While the journal lists a plain pod's CPU, a new agent writes its originals once more.
        journal = (self.node.run_dir / "hardware/journal.jsonl").read_text()
        self.untouched_since = {
            cpu: self.written(cpu) for cpu, (_, profile) in self.pods.items()
            if profile or f'"control":"max","unit":{cpu},' not in journal}
        self.limit_written = self.limits_written()


# Each fault strikes, lets the churn happen at its `yield`, and then does any healing that is due.

def kill_worker(trial):
    name = trial.dice.choice(WORKERS)
    trial.node.agent.signal_worker(name)
    yield
    trial.node.agent.signal_worker(trial.dice.choice([name, *WORKERS]))


def stop_worker(trial):
    stopped = trial.dice.choice(sorted(trial.node.agent.workers().items(), key=lambda w: w[1]))[0]
    os.kill(stopped, signal.SIGSTOP)
    yield
    eventually(lambda: stopped in trial.node.agent.workers(), False)


def kill_supervisor(trial):
    os.kill(trial.node.agent.child.pid, signal.SIGKILL)
    trial.node.agent.wait()
    yield
    trial.node.agent.start()


def restart_api_server(trial):
    with trial.cluster.outage():
        trial.node.agent.signal_worker(trial.dice.choice(WORKERS))
    yield


def restart_kubelet(trial):
    kubelet = trial.node.kubelet
    kubelet.stop()
    if trial.dice.random() < 0.5:
        trial.node.agent.kill()
        trial.node.agent.start()
    yield
    kubelet.forgetful = True
    kubelet.start()
    kubelet.await_calls(2)
    kubelet.forgetful = False


def stall_watches(trial):
    trial.relay.silence()
    yield


def fill_run_directory(trial):
    ballast = trial.node.run_dir / "ballast"
    with pytest.raises(OSError) as full:
        ballast.write_bytes(bytes(8 << 20))
    assert full.value.errno == errno.ENOSPC
    trial.node.agent.signal_worker(trial.dice.choice(WORKERS))
    yield
    time.sleep(0.5)
    ballast.unlink()


def tear_journal(trial):
    """As an agent leaves it that is killed while it appends a record."""
    trial.node.agent.kill()
    record = '{"control":"max","unit":3,"index":0,"original":"1200000"}'
    with (trial.node.run_dir / "hardware/journal.jsonl").open("a") as journal:
        journal.write(record[:trial.dice.randrange(1, len(record))])
    yield
    trial.node.agent.start()


def refuse_resize(trial):
    name, _ = trial.pods[trial.dice.choice(sorted(trial.pods))]
    trial.node.kubelet.refuse_resize(name, trial.dice.randrange(2, 9))
    yield


def mistype_power_limit(trial):
    trial.ask_for_limit(trial.dice.choice((trial.watts * 10, trial.watts // 10)))
    yield
    eventually(lambda: "last good limit" in trial.node.ask("status").stdout)
    if trial.dice.random() < 0.5:
        trial.node.agent.kill()
        trial.node.agent.start()
    trial.converge()
    trial.watts, trial.limit_written = trial.dice.randrange(100, 200), None
    trial.ask_for_limit(trial.watts)


def restore_etcd(trial):
    """The restore undoes a pod and an edit, of which the agent has seen both."""
    trial.cluster.back_up()
    cpu = trial.dice.choice([cpu for cpu in POOL if cpu not in trial.pods])
    trial.node.kubelet.run("doomed", "performance", [cpu])
    trial.api.edit("PowerProfile", "thrifty", max=2200)
    eventually(lambda: trial.node.machine.limits(cpu), PERFORMANCE)
    trial.cluster.restore()
    del trial.node.kubelet.grants["default", "doomed"]
    yield


# The slow ones are rare.
WEIGHTS = {kill_worker: 50, kill_supervisor: 12, restart_kubelet: 12, fill_run_directory: 10,
           tear_journal: 8, refuse_resize: 8, mistype_power_limit: 8, stop_worker: 4,
           restart_api_server: 2, stall_watches: 2, restore_etcd: 2}


def test_faults_disturb_no_pod_and_leave_an_exact_undo(site, api):
    dice = random.Random(SEED)
    trial = Trial(site, dice)
    node = trial.node
    node.machine.write("cpu8/cpufreq/scaling_max_freq", 3300000)
    node.machine.write("cpu9/cpufreq/energy_performance_preference", "balance_power")
    before, trial.originals = node.machine.snapshot(), node.machine.each(*node.machine.cpus)

    api.create(config(clusterStrategy={"packagePowerLimitWatts": trial.watts}), *shared_pool(),
               power("CStates", "node-a", sharedPoolCStates={"C6": False}))
    node.start(kubeconfig=site.cluster.write_kubeconfig(node.home / "kubeconfig", trial.relay.port))
    trial.churn()
    trial.converge()

    faults = [*WEIGHTS, *dice.choices([*WEIGHTS], WEIGHTS.values(), k=FAULT_COUNT - len(WEIGHTS))]
    dice.shuffle(faults)
    for number, fault in enumerate(faults):
        print(f"fault {number}: {fault.__name__}")
        with contextlib.contextmanager(fault)(trial):
            trial.churn()
        trial.converge()
    print(dict(collections.Counter(fault.__name__ for fault in faults)))

    api.delete("PowerConfig", "power-config")
    eventually(lambda: (node.machine.changes(before), node.capacity()), ({}, {}))
