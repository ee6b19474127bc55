"""The operator beside KPM's agents, which the DaemonSet replaces node by node."""

from lab.agent_pod import daemon_set
from lab.api import path_of
from lab.objects import PERFORMANCE, STOCK, config, power, profile, schedule
from lab.wait import eventually, steadily

JOB = ("TimeOfDayCronJob", "node-a-0-0-0")


def objects_of_node(node):
    listing = {"name": node, "cpuIds": [9], "containers": [{"pod": "gone", "exclusiveCpus": [9]}]}
    return [power("PowerNode", node, nodeName=node),
            power("PowerWorkload", f"performance-{node}", name=f"performance-{node}",
                  powerProfile="performance", workloadNodes=listing)]


def test_what_kpms_agent_acts_on_is_adopted_only_once_that_agent_is_gone(site, api):
    first, second = site.node("node-a"), site.node("node-b")
    api.create(config(powerProfiles=["performance"], customDevices=["example.com/cpus"]),
               schedule({"time": "00:00", "turbo": True}, {"time": "12:00", "turbo": True},
                        timeZone=None),
               power("TimeOfDayCronJob", "mine", hour=1, minute=0, timeZone="UTC", profile=""))
    shared = [profile("performance", epp="performance", governor="powersave"),
              power(*JOB, hour=0, minute=0, timeZone="", profile="")]
    of_first, of_second = objects_of_node("node-a"), objects_of_node("node-b")
    api.create_as_kpm(*shared, *of_first, *of_second, daemon_set("kpm"))
    api.call("PATCH", path_of(*JOB) + "/status?fieldManager=nodeagent",
             {"status": {"lastScheduleTime": "2025-01-01T00:00:05Z"}})

    def metadata(items, field):
        return [api.get(item["kind"], item["metadata"]["name"])["metadata"].get(field)
                for item in items]

    def await_adoption(items):
        eventually(lambda: [(labels or {}).get("app.kubernetes.io/managed-by")
                            for labels in metadata(items, "labels")], ["wattle"] * len(items))

    def assert_untouched(items):
        steadily(lambda: (metadata(items, "generation"), metadata(items, "labels"),
                          api.items("TimeOfDayCronJob")),
                 ([1] * len(items), [None] * len(items), jobs), 2)

    jobs = api.items("TimeOfDayCronJob")
    site.operator("--agent-image", "wattle")
    await_adoption([daemon_set("kpm")])
    eventually(lambda: api.ready("PowerNode", "node-b"), ("Unknown", "NoAgent"))
    assert_untouched(shared + of_first + of_second)

    # KPM's agent on the second node would run the first node's cron jobs too.
    first.start().kubelet.run("app", "performance", [4])
    await_adoption(of_first)
    eventually(lambda: api.spec("PowerWorkload", "performance-node-a")["workloadNodes"]
               .get("cpuIds"), [4])
    assert first.machine.each(4, 9) == [PERFORMANCE, STOCK]
    assert_untouched(shared + of_second)

    second.start()
    await_adoption(shared + of_second)
    eventually(lambda: api.names("TimeOfDayCronJob"), {"mine", "node-a-0-0-0", "node-a-12-0-0"})
    eventually(lambda: api.ready("PowerProfile", "performance"), ("True", "Accepted"))
