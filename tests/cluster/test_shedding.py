"""Who yields under a power limit, on a simulated server."""

import pytest

from lab.objects import config, power, profile, shared_workload
from lab.powered import HIGHEST_MHZ, LOWEST_MHZ, PoweredNode, latency_profile
from lab.wait import comes_to_rest, eventually, eventually_says

OWN, POOL = [4, 6], [2, 8, 10, 12, 14]  # all on the first package


@pytest.fixture
def node(site, api):
    api.create(config(powerProfiles=[]), profile("fast", LOWEST_MHZ, HIGHEST_MHZ),
               profile("thrifty", LOWEST_MHZ, HIGHEST_MHZ, shared=True), shared_workload())
    return PoweredNode(site)


def test_the_pool_yields_so_that_a_pod_s_own_cpus_keep_their_speed(api, node):
    node.start().await_ready()
    node.run_pod("upf", "fast", OWN)
    node.add_job(OWN, 1)
    batch = node.add_job(POOL, 1)
    api.edit("PowerConfig", "power-config", clusterStrategy={"packagePowerLimitWatts": 75})
    eventually(lambda: node.ceiling_mhz(2) < HIGHEST_MHZ and node.server.watts[0] < 0.95 * 75)
    comes_to_rest(lambda: node.ceiling_mhz(2), 6)

    assert node.server.watts[0] > 0.85 * 75
    assert (node.server.ghz[4], node.ceiling_mhz(3)) == (3.3, HIGHEST_MHZ)
    assert "the power limit of package 0" in node.ask("explain", 2).stdout
    assert node.series("wattle_shed_cpus")[0][1] == len(POOL)

    batch.cpus = [2]
    eventually(lambda: node.ceiling_mhz(2), HIGHEST_MHZ, 60)


def test_explain_says_that_a_budget_beats_a_latency_target(site, api, node):
    site.operator()
    service, endpoint = node.add_service(range(2, 16), 0.9)
    api.create(latency_profile("elastic", endpoint.server_port),
               power("PowerBudget", "rack", nodeSelector={}, watts=120, period="1s"))
    node.start().await_ready()
    node.run_pod("api", "elastic", service.cpus)
    eventually_says(lambda: node.ask("explain", "default/api").stdout.splitlines(),
                    "a budget beats a latency target")
