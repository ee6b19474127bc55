"""What a user has written is theirs, even under a name or a label that the operator uses."""

import json

import pytest

from lab.agent_pod import daemon_set
from lab.api import path_of
from lab.objects import (BALANCE_POWER, BASE_PROFILES, PERFORMANCE, SHARED, STOCK, clock, config,
                         pinned_workload, power, profile, schedule)
from lab.wait import eventually, eventually_says, steadily

LISTING = ("PowerWorkload", "performance-node-a")


def kubectl(site, item, *verb):
    site.cluster.kubectl(*verb, "-n", "intel-power", "-f", "-", stdin=json.dumps(item))


def copy_of(item, name, **spec):
    return {"apiVersion": item["apiVersion"], "kind": item["kind"],
            "metadata": {"name": name, "labels": item["metadata"]["labels"]},
            "spec": {**item["spec"], **spec}}


CLIENTS = {
    "server-side": lambda site, item: kubectl(site, item, "apply", "--server-side"),
    "applied as wattle": lambda site, item: kubectl(site, item, "apply", "--server-side",
                                                    "--field-manager=wattle"),
    "helm": lambda site, item: site.api.create(item, manager="helm"),
}


@pytest.mark.parametrize("client", CLIENTS)
def test_objects_with_generated_names_stay_and_act(site, api, client):
    mine = [profile("performance", epp="performance"),
            pinned_workload("performance-node-a", "performance", [4]),
            power("TimeOfDayCronJob", "node-a-0-0-0", hour=0, minute=0, timeZone="UTC", profile="",
                  turbo=False),
            power("PowerNode", "spare", nodeName="spare"), daemon_set("mine")]

    def stored():
        found = [api.get(item["kind"], item["metadata"]["name"]) for item in mine]
        return [(item.get("spec"), item.get("metadata", {}).get("labels")) for item in found]

    for item in mine:
        CLIENTS[client](site, item)
    before, node = stored(), site.node().start()
    api.create(config())
    site.operator()
    eventually(lambda: "balance-power-node-a" in api.names("PowerWorkload"))
    eventually(lambda: (node.machine.limits(4), node.machine.read("intel_pstate/no_turbo")),
               (PERFORMANCE, "1"))
    eventually_says(lambda: api.errors("PowerConfig", "power-config"), "DaemonSet", "is yours")
    api.delete("PowerConfig", "power-config")
    eventually(lambda: api.names("PowerProfile"), {"performance"})
    steadily(stored, before)


def test_a_copy_of_a_listing_is_the_users_and_reaches_the_nodes(api, node):
    api.create(schedule({"time": clock(-3600), "powerProfile": "balance-power"}))
    eventually(lambda: (len(api.names("TimeOfDayCronJob")), bool(api.get(*LISTING))), (1, True))
    (job,) = api.items("TimeOfDayCronJob")
    api.delete("TimeOfDay", "node-a")
    api.create(copy_of(job, "my-job"),
               copy_of(api.get(*LISTING), "mine", workloadNodes={"name": "node-a", "cpuIds": [4]}))
    eventually(lambda: api.names("TimeOfDayCronJob"), {"my-job"})
    api.label("TimeOfDayCronJob", "my-job", {"power.intel.com/generated": None})
    for item in (("PowerWorkload", "mine"), ("TimeOfDayCronJob", "my-job")):
        eventually(lambda: api.ready(*item), ("True", "Accepted"))
    eventually(lambda: node.machine.each(4, 5), [PERFORMANCE, BALANCE_POWER])
    eventually_says(lambda: api.events("mine", "intel-power"), "power.intel.com/generated")


def test_a_manifest_applied_over_a_listing_takes_effect_and_stays(site, api, bare):
    eventually(lambda: bool(api.get(*LISTING)))
    mine = pinned_workload("performance-node-a", "performance", [4])
    kubectl(site, mine, "apply", "--server-side", "--force-conflicts")
    eventually(lambda: bare.machine.limits(4), PERFORMANCE)
    api.edit("PowerConfig", "power-config", powerProfiles=[])
    eventually(lambda: api.names("PowerWorkload"), {"performance-node-a"})
    steadily(lambda: api.spec(*LISTING), mine["spec"])


def test_an_edit_of_the_spec_makes_a_base_profile_the_users_and_a_label_does_not(api, bare):
    eventually(lambda: api.names("PowerProfile"), set(BASE_PROFILES))
    api.edit("PowerProfile", "performance", max=3500)
    api.label("PowerProfile", "balance-power", {"team": "platform"})
    api.edit("PowerConfig", "power-config", powerProfiles=[])
    eventually(lambda: api.names("PowerProfile"), {"performance"})
    steadily(lambda: api.names("PowerProfile"), {"performance"})


def test_a_restarted_daemon_set_is_still_the_operators(site, api, bare):
    eventually(lambda: api.names("DaemonSet"), {"power-node-agent"})
    site.cluster.kubectl("rollout", "restart", "-n", "intel-power", "daemonset/power-node-agent")
    api.delete("PowerConfig", "power-config")
    eventually(lambda: api.names("DaemonSet"), set())


@pytest.mark.parametrize("last_writer", ["kubectl-edit", "nodeagent"])
def test_cpus_added_by_hand_to_kpms_workload_stay_in_force(site, api, last_writer):
    """KPM's agent becomes the manager of `cpuIds` again whenever a pod comes or goes."""
    api.create_as_kpm(pinned_workload("performance-node-a", "performance", []))
    listing = {"cpuIds": [4, 9], "containers": [{"pod": "long-gone", "exclusiveCpus": [9]}]}
    api.call("PATCH", f"{path_of(*LISTING)}?fieldManager={last_writer}",
             {"spec": {"workloadNodes": listing}})
    api.create(config())
    site.operator()
    node = site.node().start()
    eventually(lambda: api.ready(*LISTING), ("True", "Accepted"))
    eventually(lambda: node.machine.each(4, 9), [PERFORMANCE, STOCK])
    eventually_says(lambda: api.errors(*LISTING), "warning: ", "CPU 9 is left to the pods")
    assert api.spec(*LISTING)["workloadNodes"] == {"name": "node-a", **listing}


def test_a_copy_of_a_generated_cron_job_is_kept_and_acts_on_no_node(api, node):
    job = power("TimeOfDayCronJob", "node-b-0-0-0", hour=0, minute=0, timeZone="UTC",
                profile="performance")
    job["metadata"]["labels"] = {"power.intel.com/generated": "true"}
    api.create(job)
    eventually_says(lambda: api.errors("TimeOfDayCronJob", "node-b-0-0-0"), "not in force")
    steadily(lambda: node.machine.limits(4), SHARED)


def test_a_base_profile_that_has_lost_a_field_is_the_users(api, bare):
    eventually(lambda: api.names("PowerProfile"), set(BASE_PROFILES))
    api.edit("PowerProfile", "performance", epp=None)
    api.edit("PowerConfig", "power-config", powerProfiles=[])
    eventually(lambda: api.names("PowerProfile"), {"performance"})
    steadily(lambda: api.names("PowerProfile"), {"performance"})
