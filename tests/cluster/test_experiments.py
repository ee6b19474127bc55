"""PowerExperiment, on simulated servers."""

import time

import pytest

from lab import server
from lab.objects import config, power, profile, shared_workload
from lab.powered import HIGHEST_MHZ, PoweredNode
from lab.wait import eventually, eventually_says, steadily

CAPPED_MHZ, POOL = 2000, range(2, 16)


def experiment(name="trial", seconds=12, **spec):
    return power("PowerExperiment", name, **{"workload": "everything", "block": "1s",
                                             "washout": "300ms", "duration": f"{seconds}s", **spec})


def phase(api, name="trial"):
    return api.status("PowerExperiment", name).get("phase")


def await_result(api):
    eventually(lambda: phase(api), "Finished", 60)
    return api.status("PowerExperiment", "trial")["result"]


@pytest.fixture
def operator(site, api):
    api.create(config(powerProfiles=[]), profile("thrifty", 1200, CAPPED_MHZ, shared=True),
               shared_workload())
    return site.operator()


def start_node(site, name="node-a"):
    node = PoweredNode(site, name)
    node.start()
    eventually(lambda: node.ceiling_mhz(2), CAPPED_MHZ)
    eventually(lambda: site.api.ready("PowerNode", name), ("True", "Applied"))
    return node


def true_saving_percent(cpu_count, load):
    def watts(ghz):
        return 2 * server.IDLE_WATTS + cpu_count * server.core_watts(ghz, load * 3.3 / ghz)
    return 100 * (1 - watts(CAPPED_MHZ / 1000) / watts(3.3))


def test_it_finds_the_saving_with_work_and_latency_and_leaves_the_policy(site, api, operator):
    node = start_node(site)
    _, endpoint = node.add_service(POOL, 0.3)
    node.kubelet.addresses["api"] = "127.0.0.1"
    node.kubelet.run_as("api", {}, {"name": "main", "image": "app"})
    node.run_pod("own", None, [14])
    eventually(lambda: node.ceiling_mhz(14), HIGHEST_MHZ)
    node.server.jobs[0].cpus.remove(14)
    api.label("Pod", "api", {"app": "api"}, "default")
    outside = node.machine.each(0, 1, 14)

    api.create(experiment(seconds=20, work={
        "pods": {"labels": {"matchLabels": {"app": "api"}}},
        "port": endpoint.server_port, "metric": server.METRIC}))
    eventually(lambda: "PowerExperiment trial gives its original" in node.ask("explain", 2).stdout)
    steadily(lambda: node.machine.each(0, 1, 14), outside, 2)

    result = await_result(api)
    assert result["verdict"] == "Saves"
    assert result["savingPercent"] == pytest.approx(true_saving_percent(13, 0.3), abs=4)
    assert "not the wall" in result["notes"][0]
    assert result["candidate"]["p99Seconds"] > result["baseline"]["p99Seconds"]
    assert result["candidate"]["requestsPerSecond"] == pytest.approx(13 * 0.3 * 3.3 * 1500, rel=0.1)
    eventually(lambda: "experiment" in node.agent.workers().values(), False)
    eventually(lambda: "experiment" in api.status("PowerNode", "node-a"), False)
    eventually(lambda: node.ceiling_mhz(2), CAPPED_MHZ)
    assert api.ready("PowerExperiment", "trial") == ("True", "Finished")


def test_it_outlives_restarts_and_drops_the_pairs_that_a_node_missed(site, api, operator):
    nodes = [start_node(site, name) for name in ("node-a", "node-b")]
    for node in nodes:
        node.add_job(POOL, 0.3)
    api.create(experiment(seconds=26))
    eventually(lambda: (nodes[0].status()["experiment"] or {}).get("measuredPairs", 0) >= 3)
    for process in nodes[0].agent, operator:
        process.kill()
        time.sleep(1)  # an agent that is back at once would miss no pair
        process.start()

    result = await_result(api)
    assert (result["verdict"], result["nodeCount"]) == ("Saves", 2)
    assert 4 <= result["pairs"] < 13
    assert result["savingPercent"] == pytest.approx(true_saving_percent(14, 0.3), abs=4)


def test_an_overlap_is_refused_and_an_edit_or_a_deletion_ends_it(site, api, operator):
    node = start_node(site)
    api.create(experiment(seconds=600, baseline="fast"))
    eventually_says(lambda: api.errors("PowerExperiment", "trial"), "no PowerProfile fast")
    assert phase(api) is None
    api.create(profile("fast", 3000, 3100, shared=True))
    eventually(lambda: node.ceiling_mhz(2), 3100)

    api.create(experiment("second"))
    eventually(lambda: phase(api, "second"), "Aborted")
    assert "may not overlap" in api.errors("PowerExperiment", "second")[0]

    api.edit("PowerProfile", "fast", max=3200)
    eventually(lambda: phase(api), "Aborted")
    eventually(lambda: "experiment" in node.agent.workers().values(), False)
    eventually(lambda: node.ceiling_mhz(2), CAPPED_MHZ)
    steadily(lambda: node.ceiling_mhz(2), CAPPED_MHZ)
    assert "was edited" in api.errors("PowerExperiment", "trial")[0]

    api.create(experiment("third", seconds=600))
    eventually(lambda: node.ceiling_mhz(2), HIGHEST_MHZ)
    api.delete("PowerExperiment", "third")
    eventually(lambda: "experiment" in node.agent.workers().values(), False)
    eventually(lambda: node.ceiling_mhz(2), CAPPED_MHZ)


def test_without_a_meter_it_refuses_to_start(site, api, operator):
    site.node().start()
    api.create(experiment())
    eventually(lambda: phase(api), "Aborted")
    assert "meters the CPU packages" in api.errors("PowerExperiment", "trial")[0]
