"""Idle states by pool, by profile and by CPU."""

from lab.objects import pinned_workload, power, profile, shared_pool, shared_workload
from lab.standalone import Standalone
from lab.wait import eventually, steadily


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
