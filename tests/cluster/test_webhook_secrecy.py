"""Anyone can send the webhook a review, so its default hook gives no node away."""

import pytest

from lab.api import path_of
from lab.objects import config, power, profile, shared_workload
from lab.wait import eventually_says
from lab.webhook import Webhook, labelled_node, review_of, slo_config, strategies

HOSTNAME, COPY = "kubernetes.io/hostname", "example.org/node"
LABELS = {HOSTNAME: "vault-host", COPY: "vault-7", "rack": "7", "tier": "edge", "owner": "bank"}
ON_RACK = {"matchLabels": {"rack": "7"}}


@pytest.fixture
def webhook(site, api):
    api.create({"kind": "Node", "metadata": {"name": "vault-7", "labels": LABELS}},
               power("PowerNode", "vault-7"))
    api.call("PATCH", path_of("PowerNode", "vault-7/status"), {"status": {"hardware": {
        "uncore": {"minKHz": 1200000, "maxKHz": 2400000}}}})
    webhook = Webhook(site, "--webhook-koordinator=false", "--webhook-nodes=false")
    eventually_says(lambda: webhook.warnings(
        power("Uncore", "u", sysMax=2500000, nodeSelector=ON_RACK)), "1200-2400")
    return webhook


def test_a_conflict_on_a_node_is_denied_without_its_name(webhook):
    denial = webhook.denial(config(nodeStrategies=strategies(a={"rack": "7"}, b={"tier": "edge"})))
    assert "ExistNodeConfict" in denial and "wattle validate" in denial and "vault" not in denial


def test_a_right_guess_at_a_name_gets_the_answer_of_a_wrong_one(api, webhook):
    api.create(shared_workload(name="stored", powerNodeSelector={"rack": "7"}))
    eventually_says(lambda: [webhook.denial(shared_workload(name="b"))], "stored")

    def guesses(name):
        by_label = [{"matchLabels": {key: name}} for key in (HOSTNAME, COPY)] + [
            {"matchExpressions": [{"key": key, "operator": operator, "values": [name]},
                                  {"key": "owner", "operator": "Exists"}]}
            for key in (HOSTNAME, COPY) for operator in ("In", "NotIn")]
        pair = strategies(a={"rack": "7"}, b={"tier": "edge"})
        return [
            power("Uncore", name, sysMax=2500000),
            power("Uncore", name, sysMax=2500000, nodeSelector={"matchLabels": {"rack": "8"}}),
            shared_workload(name="b", workloadNodes={"name": name}),
            power("TimeOfDayCronJob", f"{name}-9-0-0", hour=9, minute=0, timeZone="Mars/Olympus"),
            *(power("Uncore", "u", sysMax=2500000, nodeSelector=one) for one in by_label),
            *(config(nodeStrategies=[*others, {"name": "c", "nodeSelector": one, "turbo": True}])
              for one in by_label for others in (pair[:1], pair))]

    def answers(name):
        return [str(webhook.review(item)).replace(name, "NAME") for item in guesses(name)]

    assert answers("vault-7") == answers("vault-8") == answers("vault-host")


def test_stored_objects_do_not_lend_a_node_s_name_or_labels(api, webhook):
    api.create(config("for-vault-7"), profile("slow-vault-7"),
               shared_workload(name="pool-vault", workloadNodes={"name": "vault-7"}),
               power("Uncore", "like-vault-7-is", nodeSelector={"matchLabels": {"owner": "bank"}}),
               power("CStates", "plain", nodeSelector={"matchLabels": {"owner": "bank"}}))
    elsewhere = {"matchLabels": {"rack": "8"}}
    for item, expected in (
            (config("mine"), "one PowerConfig"),
            (shared_workload("slow", name="b"), "(name withheld)"),
            (power("Uncore", "u", nodeSelector={}), "(name withheld)"),
            (power("CStates", "c", nodeSelector={}), '"plain" and "c"'),
            (power("CStates", "c", nodeSelector=elsewhere), "overlap")):
        said = eventually_says(lambda: [str(webhook.review(item))], expected)
        assert "vault" not in said and "bank" not in said


def test_the_hooks_that_name_nodes_can_be_turned_off(webhook):
    assert webhook.send(review_of(slo_config()), "/validate-configmap")[0] == 404
    assert webhook.send(review_of(labelled_node("n")), "/validate-node")[0] == 404
