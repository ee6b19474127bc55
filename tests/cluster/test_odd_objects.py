"""Objects that the API server accepts, and that must not upset anything beyond themselves."""

from lab.objects import PERFORMANCE, SHARED, STOCK, pinned_workload, power, shared_workload
from lab.wait import eventually, eventually_says, steadily


def test_a_number_too_large_for_any_integer_is_named_and_stops_nothing(api, node):
    api.create(shared_workload(name="typo", reservedCPUs=[10 ** 20]))
    eventually_says(lambda: api.errors("PowerWorkload", "typo"), "too big integer")
    node.agent.kill()
    node.agent.start()
    api.create(pinned_workload("db", "performance", [4]))
    eventually(lambda: node.machine.each(3, 4), [SHARED, PERFORMANCE])


def test_deep_nesting_is_refused_and_the_last_good_spec_stays(api, node):
    nested = 0
    for _ in range(80):
        nested = [nested]
    api.edit("PowerWorkload", "everything", reservedCPUs=[nested])
    eventually_says(lambda: api.errors("PowerWorkload", "everything"), "limit of 64")
    steadily(lambda: node.machine.limits(2), SHARED)


def test_a_nul_in_an_annotation_does_not_hide_the_object(api, node):
    workload = pinned_workload("db", "performance", [4])
    workload["metadata"]["annotations"] = {"note": "a\0b"}
    api.create(workload)
    eventually(lambda: node.machine.limits(4), PERFORMANCE)


def test_a_selector_counts_although_the_same_edit_breaks_a_strategy(api, node):
    broken = {"nodeSelector": {}, "reclaim": {"reservedResourceForReport": {"cpu": "1.2.3"}}}
    api.edit("PowerConfig", "power-config", powerNodeSelector={"pool": "elsewhere"},
             nodeStrategies=[broken])
    eventually(lambda: (node.machine.limits(2), node.capacity()), ((1000, 4000), {}))


def test_an_applied_workload_is_the_users_whatever_its_name(api, node):
    workload = pinned_workload("power-node-a", "power", [4])
    workload["metadata"]["annotations"] = {"kubectl.kubernetes.io/last-applied-configuration": "{}"}
    api.create(workload)
    api.edit("PowerConfig", "power-config", powerProfiles=["power"])
    eventually(lambda: (node.machine.limits(4), set(node.capacity())), (STOCK, {"power"}))
    steadily(lambda: api.spec("PowerWorkload", "power-node-a"), workload["spec"], 2)


def test_a_cron_job_that_kpm_left_for_another_node_is_removed(site, api, node):
    site.node("node-b").start().await_ready()
    api.create_as_kpm(power("TimeOfDayCronJob", "node-b-9-0-0", hour=9, minute=0, timeZone="UTC",
                            profile="performance"))
    eventually(lambda: (api.names("TimeOfDayCronJob"), node.machine.limits(2)), (set(), SHARED))
