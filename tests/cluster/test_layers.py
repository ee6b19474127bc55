"""Layered policy across nodes: who is counted, who stays Ready, and the cron jobs' names."""

from lab.objects import SELECTED, SHARED, config, power, schedule, shared_pool
from lab.wait import eventually

READY = ("True", "Accepted")


def test_a_share_of_the_nodes_gets_the_canary_and_both_profiles_are_ready(site, api):
    nodes = [site.node(name).start() for name in ("node-1", "node-2")]  # only one is in the half
    site.operator()
    api.create(config(), *shared_pool(),
               power("PowerProfile", "trial", name="thrifty", shared=True, min=1000, max=1200,
                     priority=10, nodePercent=50))
    eventually(lambda: [node.machine.limits(2) for node in nodes], [(1000, 1200), SHARED])
    eventually(lambda: [api.ready("PowerProfile", name) for name in ("thrifty", "trial")],
               [READY] * 2)


def test_the_config_with_the_highest_priority_selects_the_nodes(site, api):
    site.node("node-a").start()
    site.node("node-b", labels={}).start()
    site.operator()
    api.create(config("everywhere", powerNodeSelector={}, priority=-100))
    eventually(lambda: api.names("PowerNode"), {"node-a", "node-b"})
    api.create(config("mine", powerNodeSelector=SELECTED))
    eventually(lambda: api.names("PowerNode"), {"node-a"})
    eventually(lambda: [api.ready("PowerConfig", name) for name in ("everywhere", "mine")],
               [READY] * 2)


def test_cron_jobs_names_tell_a_node_s_schedules_apart(api, node):
    api.create(schedule({"time": "22:00", "until": "6:00", "turbo": False}, name="tariff",
                        nodeSelector={}))
    eventually(lambda: api.names("TimeOfDayCronJob"), {"node-a-22-0-0"})
    api.create(schedule({"time": "22:00", "until": "7:00", "powerProfile": "thrifty"}, name="night",
                        nodeSelector={}))
    eventually(lambda: api.names("TimeOfDayCronJob"),
               {"tariff.node-a-22-0-0", "night.node-a-22-0-0"})
    assert api.spec("TimeOfDayCronJob", "night.node-a-22-0-0")["until"] == "7:00"
    eventually(lambda: [api.ready("TimeOfDay", name) for name in ("tariff", "night")], [READY] * 2)
