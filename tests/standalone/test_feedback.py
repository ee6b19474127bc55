"""An experiment and the idle floor, on a simulated server without a cluster."""

import pytest

from lab import server
from lab.objects import config, power, profile, shared_workload
from lab.powered import PoweredStandalone
from lab.wait import eventually


@pytest.fixture
def host(bench):
    host = PoweredStandalone(bench)
    host.apply(config(powerProfiles=[]), profile("thrifty", 1200, 2000, shared=True),
               shared_workload())
    return host


def test_the_agent_runs_an_experiment_by_itself_and_keeps_the_result(host):
    def result():
        return (host.status()["experiment"] or {}).get("result")

    host.add_job(range(2, 16), 0.4)
    host.apply(power("PowerExperiment", "trial", workload="everything", block="1s",
                     washout="300ms", duration="10s"))
    host.start()
    eventually(lambda: (result() or {}).get("verdict"), "Saves")
    assert host.ceiling_mhz(2) == 2000

    before = result()
    assert host.agent.stop() == 0
    host.start()
    eventually(result, before)


def test_the_floor_is_a_guess_until_the_load_varies_and_outlives_a_restart(host):
    def floor(suffix):
        return [value for _, value in host.series(f"wattle_package_idle_floor_{suffix}")]

    job = host.add_job(range(2, 16), 0.5)
    host.start("--energy-period", "1s")
    eventually(lambda: len(floor("guessed")), 2)
    job.load = 0.2
    eventually(lambda: floor("guessed"), [0, 0])
    eventually(lambda: floor("watts"), pytest.approx([server.IDLE_WATTS] * 2, rel=0.15))

    assert host.agent.stop() == 0
    host.start()
    eventually(lambda: floor("guessed"), [0, 0])
