"""Which writes reach the inotify watches of an agent in a container.

The read-back leaves out a quiet CPU's EPP and bias, so a repair there proves that an event came.
"""
import shlex

import pytest

from .machine import CPU_ROOT
from .objects import shared_pool, workload
from .waiting import eventually

EPP = "cpu{}/cpufreq/energy_performance_preference"
QUIET_CPUS = [1, 2, 3, 4, 5]
ORDINARY_CPU = 7


def objects(shared_max_mhz=2400):
    return (shared_pool(max=shared_max_mhz, epp="power")
            + workload("pod", QUIET_CPUS, max=2400, epp="power"))


@pytest.fixture(autouse=True)
def contained_agent(guest, agent):
    agent.start(objects(), launcher="container", flags="--host-root /host")
    agent.await_rest()
    pid = agent.workers()["hardware"]
    for kind in "mnt", "net":
        theirs, ours = (guest.run(f"readlink /proc/{name}/ns/{kind}") for name in (pid, "self"))
        assert theirs != ours


def write_epp(machine, cpu, launcher, root="", prepare="true"):
    script = f"{prepare} && echo performance >{root}{CPU_ROOT}/{EPP.format(cpu)}"
    machine.guest.run(f"{launcher} sh -c {shlex.quote(script)}")


def await_repair(machine, cpu):
    eventually(lambda: [write.value for write in machine.writes(f"policy{cpu}")], ["power"])


def test_a_write_through_any_mount_of_the_hosts_sysfs_is_repaired(machine):
    machine.forget_writes()

    write_epp(machine, 1, launcher="")
    await_repair(machine, 1)

    write_epp(machine, 2, launcher="container", root="/host")
    await_repair(machine, 2)

    # A pod with hostNetwork mounts sysfs anew, and gets the host's.
    write_epp(machine, 3, launcher="unshare --mount", root="/new",
              prepare="mkdir -p /new/sys && mount -t sysfs sysfs /new/sys")
    await_repair(machine, 3)

    machine.write("/proc/sys/vm/drop_caches", 2)  # evicts the files' inodes, unless they are open
    write_epp(machine, 4, launcher="")
    await_repair(machine, 4)


def test_a_write_through_another_network_namespaces_sysfs_is_left_to_the_read_back(machine):
    machine.forget_writes()

    for cpu in 1, ORDINARY_CPU:
        write_epp(machine, cpu, launcher="container")

    await_repair(machine, ORDINARY_CPU)
    write_epp(machine, 2, launcher="")
    await_repair(machine, 2)  # an event for CPU 1 would have been handled before this one
    assert machine.epp(1) == "performance"


@pytest.mark.parametrize("machine, path, wanted", [
    ("intel", EPP, "power"), ("table", "cpu{}/power/energy_perf_bias", "15")],
    indirect=["machine"], ids=["epp", "bias"])
@pytest.mark.extras("bias")
def test_writes_are_still_noticed_after_a_hotplug(machine, agent, path, wanted):
    def drift_is_repaired(*cpus):
        for cpu in cpus:
            machine.write(path.format(cpu), 0)
            eventually(lambda: machine.read(path.format(cpu)), wanted)

    # The agent is unlikely to see this one, so its watches have to survive.
    machine.guest.run(f"cd {CPU_ROOT}; echo 0 >cpu1/online; echo 1 >cpu1/online")
    drift_is_repaired(1)

    # An edit makes the agent look at the machine at once, and it then renews its watches.
    for online, cpus, max_mhz in (False, "0-2,4-7", 1800), (True, "0-7", 2400):
        machine.set_online(3, online)
        agent.apply(objects(max_mhz))
        eventually(lambda: agent.report()["machine"]["cpus"], cpus)
    agent.await_rest()
    drift_is_repaired(3, 4)
