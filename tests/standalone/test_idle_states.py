"""Idle states by pool, by profile and by CPU."""

import json
import os
import subprocess

import pytest

from lab.bench import BINARY
from lab.machine import RESUME_LATENCY
from lab.objects import pinned_workload, power, profile, shared_pool, shared_workload
from lab.standalone import Standalone
from lab.wait import eventually, steadily

WITHOUT_SYS_ADMIN = ("setpriv", "--bounding-set", "-sys_admin") if os.geteuid() == 0 else ()


def limit_latency(host, limit_us):
    host.apply(profile("gold", cstates={"maxLatencyUs": limit_us}),
               pinned_workload("pinned", "gold", [4, 5]))


def test_each_state_follows_the_most_specific_entry(pooled):
    pooled.apply(
        profile("gold", 3000, 3500, cstates={"names": {"C1": False, "C1E": False}}),
        pinned_workload("pinned", "gold", [4, 5]),
        power("CStates", "node-a", sharedPoolCStates={"C6": False},
              exclusivePoolCStates={"gold": {"C1": True, "C6": False}},
              individualCoreCStates={"5": {"C6": True}, "1": {"C1": False}}))
    eventually(lambda: list(map(pooled.machine.disabled, (0, 1, 3, 4, 5))),
               [set(), {"C1"}, {"C6"}, {"C1E", "C6"}, {"C1E"}])


def test_a_latency_bound_only_disables(host):
    host.machine.write("cpu4/cpuidle/state1/disable", 1)
    host.apply(profile("gold", cstates={"maxLatencyUs": 10}),
               pinned_workload("pinned", "gold", [4, 5]))
    host.start()
    assert list(map(host.machine.disabled, (4, 5, 6))) == [{"C1", "C6"}, {"C6"}, set()]


def test_a_state_that_was_disabled_goes_back_to_disabled(host):
    host.machine.write("cpu4/cpuidle/state3/disable", 1)
    states = power("CStates", "node-a", sharedPoolCStates={"C6": True, "C1": False})
    host.apply(*shared_pool(), states)
    host.start()
    assert host.machine.disabled(4) == {"C1"}
    host.delete(states)
    eventually(lambda: list(map(host.machine.disabled, (4, 5))), [{"C6"}, set()])


def test_a_reserved_group_is_no_exclusive_pool(host):
    host.apply(shared_pool()[0], profile("gold", 3000, 3500),
               pinned_workload("pinned", "gold", [4]),
               shared_workload(reservedCPUs=[{"cores": [0], "powerProfile": "gold"}]),
               power("CStates", "node-a", exclusivePoolCStates={"gold": {"C6": False}}))
    host.start()
    assert list(map(host.machine.disabled, (0, 4))) == [set(), {"C6"}]


def test_states_are_found_by_name_on_each_cpu(bench):
    host = Standalone(bench, "shared-policies")
    host.apply(profile("thrifty", 600, 1800), shared_workload(reservedCPUs=[]),
               power("CStates", "node-a", sharedPoolCStates={"big-off": False}))
    host.start()
    assert list(map(host.machine.disabled, (3, 4))) == [set(), {"big-off"}]


def test_a_bad_edit_keeps_the_last_good_states(pooled):
    pooled.apply(power("CStates", "node-a", sharedPoolCStates={"C6": False}))
    eventually(lambda: pooled.machine.disabled(15), {"C6"})
    pooled.apply(power("CStates", "node-a", sharedPoolCStates={"C1": False, "C9": False}))
    pooled.await_log("C9")
    steadily(lambda: pooled.machine.disabled(15), {"C6"}, 0.5)


@pytest.mark.parametrize("limit_us, written, shown", [
    (10, "10", "10 us"), (0, "n/a", "0 us"), (2**31 - 1, "2147483646", "2147483646 us")])
def test_without_cap_sys_admin_a_bound_limits_resume_latency(host, limit_us, written, shown):
    host.machine.add_resume_latency()
    host.machine.write(RESUME_LATENCY.format(5), 70)
    before = host.machine.snapshot()
    limit_latency(host, limit_us)
    host.start(program=(*WITHOUT_SYS_ADMIN, BINARY))
    assert host.machine.resume_latency(4, 5, 6) == [written, written, "0"]
    assert host.machine.disabled(4) == set()
    assert f"<={shown}" in host.ask("status").stdout
    assert f"resume latency {shown}" in " ".join(host.ask("explain", 4).stdout.split())

    host.delete(pinned_workload("pinned", "gold", [4, 5]))
    eventually(lambda: host.machine.changes(before), {})


def test_resume_latency_is_repaired_and_is_restored_from_the_journal(host):
    host.machine.add_resume_latency()
    limit_latency(host, 10)
    host.start(program=(*WITHOUT_SYS_ADMIN, BINARY))
    host.machine.write(RESUME_LATENCY.format(4), 99)
    eventually(lambda: host.machine.resume_latency(4), ["10"], 20)

    host.agent.kill()
    eventually(lambda: host.restore().returncode, 0)
    assert host.machine.resume_latency(4, 5) == ["0", "0"]


def test_a_plan_without_cap_sys_admin_falls_back_only_where_the_file_exists(host):
    host.machine.add_resume_latency()
    (host.machine.base / RESUME_LATENCY.format(5)).unlink()
    limit_latency(host, 10)
    plan = subprocess.run([*WITHOUT_SYS_ADMIN, BINARY, "plan", "-f", host.folder, "-o", "json",
                           "--host-root", host.machine.root, "--node-name", host.name],
                          capture_output=True, check=True)
    writes = {write["control"]: (write["cpus"], write["to"])
              for write in json.loads(plan.stdout)["writes"]}
    assert (writes["resumeLatency"], writes["idleDisable"]) == (("4", "10"), ("5", "1"))


def test_restoring_the_defaults_lifts_a_limit_on_resume_latency(host):
    host.machine.add_resume_latency()
    host.machine.write(RESUME_LATENCY.format(4), "n/a")
    assert "resume latency 0 us no limit" in " ".join(host.restore("--defaults").stdout.split())
    assert host.machine.resume_latency(4) == ["0"]
