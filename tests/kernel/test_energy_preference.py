"""An EPP as a number, and the energy-performance bias that serves where there is no EPP."""
import pytest

from .objects import shared_pool, workload
from .waiting import eventually

EPP = "cpu{}/cpufreq/energy_performance_preference"
BIAS = "cpu{}/power/energy_perf_bias"


def restore_from_the_journal(machine, agent, before):
    agent.kill()
    machine.guest.run("wattle restore")
    eventually(machine.settings, before)
    assert machine.refused_writes() == []


@pytest.mark.extras("bias")
def test_a_numeric_epp_is_set_repaired_and_restored_even_if_it_reads_as_a_name(machine, agent):
    machine.write(EPP.format(1), 100)
    before = machine.settings()

    agent.start(workload("odd", [1], epp=32), workload("named", [2], epp=192))

    agent.await_rest()
    assert (machine.epp(1), machine.epp(2), agent.problems()) == ("32", "balance_power", [])
    assert [write.value for write in machine.writes("policy2")] == ["192"]
    assert machine.writes("power") == []  # with an EPP, the bias is left alone

    machine.write(EPP.format(1), 33)
    machine.write(EPP.format(2), "power")
    eventually(lambda: (machine.epp(1), machine.epp(2)), ("32", "balance_power"))
    restore_from_the_journal(machine, agent, before)


@pytest.mark.flavour("amd")
def test_a_driver_that_takes_only_names_is_not_given_a_number(machine, agent):
    agent.start(workload("odd", [1], epp=32, max=2400))

    eventually(lambda: "32 is skipped" in agent.status())
    agent.await_rest()
    assert (machine.epp(1), machine.limits(1)[1]) == ("balance_performance", 2_400_000)
    assert machine.refused_writes() == []


@pytest.mark.flavour("table")
@pytest.mark.extras("bias")
def test_without_an_epp_the_bias_is_set_repaired_and_restored(machine, agent):
    def biases():
        return [int(bias) for bias in machine.read(BIAS.format("?")).split()]

    machine.write(BIAS.format(3), 7)
    before = machine.settings()

    agent.start(shared_pool(reserved=[0, 1], max=2400, epp="balance_power"),
                workload("fast", [4, 5], max=3000, epp="performance"))

    agent.await_rest()
    tuned = [6, 6, 8, 8, 0, 0, 8, 8]
    assert (biases(), agent.problems()) == (tuned, [])
    machine.write(BIAS.format(2), 15)
    eventually(biases, tuned)
    restore_from_the_journal(machine, agent, before)
