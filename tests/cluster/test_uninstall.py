"""What `wattle uninstall` removes, and when it refuses. tests/package has it with the chart."""

from lab.agent_pod import daemon_set
from lab.api import path_of
from lab.objects import config, power, profile, shared_pool
from lab.wait import eventually


def uninstall(site, *flags):
    return site.bench.run("uninstall", "--kubeconfig", site.cluster.kubeconfig, *flags)


def test_generated_objects_go_and_a_refusal_is_reported(api, bench, proxy, via_proxy):
    api.create(profile("mine", 1000, 2000))
    api.create(*(power("PowerNode", f"n{n}", nodeName=f"n{n}") for n in range(101)),
               manager="wattle")
    refusal = proxy.refuse(lambda request: request.method == "DELETE", 403)
    done = bench.run("uninstall", "--kubeconfig", via_proxy, "--timeout=0")
    assert (done.returncode, refusal.times) == (2, 0) and "HTTP 403" in done.stderr

    assert bench.run("uninstall", "--kubeconfig", via_proxy).returncode == 0
    assert (api.names("PowerNode"), api.names("PowerProfile")) == (set(), {"mine"})


def test_users_objects_stay_whatever_their_names_and_labels(site, api):
    labels = {"app.kubernetes.io/managed-by": "wattle", "power.intel.com/generated": "true"}

    def lookalikes(node, base):
        items = [profile(base, epp=base), power("PowerNode", node, nodeName=node),
                 power("PowerWorkload", f"gold-{node}", name=f"gold-{node}", powerProfile="gold",
                       workloadNodes={"name": node}),
                 power("TimeOfDayCronJob", f"{node}-9-0-0", hour=9, minute=0, timeZone="UTC",
                       profile="")]
        return [{**item, "metadata": {**item["metadata"], "labels": labels}} for item in items]

    mine = lookalikes("mine", "power")
    api.create(*mine)
    api.create(*lookalikes("generated", "performance"), manager="wattle")
    assert uninstall(site).returncode == 0
    assert [api.names(item["kind"]) for item in mine] == [{item["metadata"]["name"]}
                                                          for item in mine]


def test_a_daemon_set_of_the_users_is_not_deleted(site, api):
    api.create(daemon_set("mine"))
    done = uninstall(site)
    assert done.returncode == 1 and "DaemonSet power-node-agent is yours" in done.stderr
    assert "deletionTimestamp" not in api.get("DaemonSet", "power-node-agent")["metadata"]


def test_the_wrong_namespace_is_noticed_although_no_profile_is_advertised(site, api):
    api.create(config(powerProfiles=[]), *shared_pool())
    site.operator()
    site.node().start()
    eventually(lambda: api.ready("PowerNode", "node-a"), ("True", "Applied"))
    done = uninstall(site, "--namespace=other")
    assert done.returncode == 1 and "try --namespace=intel-power" in done.stderr
    assert "original settings" not in done.stdout


def test_it_fails_while_a_node_that_is_up_advertises_a_profile(site, api):
    site.node()
    status = path_of("Node", "node-a") + "/status"
    api.call("PATCH", status, {"status": {"capacity": {"power.intel.com/gold": "4"}}})
    done = uninstall(site, "--timeout=0")
    assert done.returncode == 1 and "still advertising" in done.stderr and "node-a" in done.stderr

    api.call("PATCH", status, {"status": {"conditions": [{"type": "Ready", "status": "Unknown"}]}})
    done = uninstall(site)
    assert done.returncode == 0 and "tuned until a reboot: node-a" in done.stdout
    assert "Every node" not in done.stdout
