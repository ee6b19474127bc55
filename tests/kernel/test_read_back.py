"""What the agent makes of the values that it reads back."""
from .objects import idle_states, shared_pool, workload
from .waiting import eventually, outlast_read_backs


def test_a_limit_that_shows_late_is_not_taken_for_a_cap(machine, agent):
    machine.delay_limits(1500)

    agent.start(workload("steady", [1], min=1200, max=2400))

    eventually(lambda: machine.limits(1), (1_200_000, 2_400_000))
    outlast_read_backs(1)
    eventually(lambda: "warning" not in agent.status())
    assert [write.value for write in machine.writes("policy1")].count("2400000") <= 2


def test_a_limit_that_shows_late_is_not_taken_for_the_original(machine, agent):
    machine.set_limits(1, 1_000_000, 3_000_000)
    before = machine.settings()
    machine.delay_limits(20)

    agent.start(shared_pool(min=1200, max=2400))
    eventually(machine.all_limits, {(1_200_000, 2_400_000)})
    agent.stop()

    eventually(machine.settings, before)


def test_drift_is_repaired_and_nothing_else_is_written(machine, agent):
    agent.start(shared_pool(min=1200, max=2400, epp="power"),
                idle_states(sharedPoolCStates={"C6": False}))
    eventually(lambda: (machine.all_limits(), machine.epp(7), machine.disabled_states(7)),
               ({(1_200_000, 2_400_000)}, "power", {"C6", "C10"}))
    tuned = machine.settings()
    machine.forget_writes()

    machine.write("cpu1/cpufreq/scaling_max_freq", 3_000_000)
    machine.write("cpu2/cpufreq/scaling_max_freq", 1_500_000)  # this looks like a thermal cap
    machine.write("cpu3/cpufreq/scaling_governor", "performance")
    machine.write("cpu4/cpufreq/energy_performance_preference", "balance_power")
    machine.write("cpu5/cpuidle/state2/disable", 0)

    eventually(machine.settings, tuned)
    assert {write.path.parent.name for write in machine.writes()} == {
        "policy1", "policy2", "policy3", "policy4", "state2"}
    assert machine.refused_writes() == []
