"""The workers' privileges, as the kernel reports them, while they tune a real sysfs."""
import re

import pytest

from .machine import CPU_ROOT
from .objects import idle_states, shared_pool
from .waiting import eventually

UNPRIVILEGED = {"api", "kubelet", "config", "profile", "workload", "pod", "cstates", "uncore",
                "time-of-day", "node", "energy", "metrics"}
CAP_SYS_ADMIN = 1 << 21
SECCOMP_FILTER = "2"


@pytest.fixture
def workers(machine, agent):
    agent.start(shared_pool(min=1200, max=2400), idle_states(sharedPoolCStates={"C6": False}))
    eventually(lambda: (machine.all_limits(), machine.disabled_states(7)),
               ({(1_200_000, 2_400_000)}, {"C6", "C10"}))
    eventually(lambda: agent.is_ready() and "wattle_attributed" in str(agent.series()))
    return agent.workers()


def threads(guest, pid):
    """The fields of each thread's status file."""
    fields = "Uid|Gid|Groups|Cap...|NoNewPrivs|Seccomp"
    by_thread = {}
    for line in guest.run(f"grep -HE '^({fields}):' /proc/{pid}/task/*/status").splitlines():
        path, field, value = line.split(":")
        by_thread.setdefault(path, {})[field] = value.strip()
    return by_thread.values()


def test_every_thread_outside_the_hardware_worker_is_unprivileged(guest, workers):
    assert set(workers) == UNPRIVILEGED | {"hardware"}
    for name in UNPRIVILEGED:
        for thread in threads(guest, workers[name]):
            assert "0" not in f"{thread['Uid']} {thread['Gid']} {thread['Groups']}".split(), name
            for field in "CapEff", "CapPrm", "CapInh", "CapAmb":
                assert int(thread[field], 16) == 0, (name, field)
            assert (thread["NoNewPrivs"], thread["Seccomp"]) == ("1", SECCOMP_FILTER), name


def test_the_hardware_worker_keeps_only_the_capability_for_idle_states(guest, workers):
    for thread in threads(guest, workers["hardware"]):
        assert thread["Uid"].split() == ["0"] * 4
        assert int(thread["CapEff"], 16) == int(thread["CapPrm"], 16) == CAP_SYS_ADMIN
        assert (thread["NoNewPrivs"], thread["Seccomp"]) == ("1", SECCOMP_FILTER)


def test_only_the_hardware_worker_writes_sysfs_or_could(guest, machine, workers):
    assert {write.process for write in machine.writes()} == {"hardware"}

    for name in UNPRIVILEGED:
        descriptors = guest.run(f"ls -l /proc/{workers[name]}/fd")
        assert not re.search(r" l.w.* /sys/", descriptors), name
        uid = guest.run(f"awk '/^Uid:/ {{ print $2 }}' /proc/{workers[name]}/status")
        _, output = guest.attempt(
            f"/usr/bin/setpriv --reuid {uid} --regid {uid} --clear-groups "
            f"sh -c 'echo 800000 >{CPU_ROOT}/cpu1/cpufreq/scaling_max_freq'")
        assert "Permission denied" in output, name
