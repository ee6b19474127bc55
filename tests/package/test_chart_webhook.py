"""The webhook's part of the chart, without a cluster."""

from lab.bench import CHECKOUT
from package.tools import render

EVERYTHING = ("webhook.nodes=true", "webhook.koordinator.enabled=true")


def hooks(objects):
    return objects["ValidatingWebhookConfiguration", "wattle"]["webhooks"]


def test_no_hook_can_lock_a_cluster_out():
    for hook in hooks(render(*EVERYTHING)):
        assert hook["failurePolicy"] == "Ignore" and hook["matchConditions"]
        for rule in hook["rules"]:
            assert set(rule["operations"]) <= {"CREATE", "UPDATE"}
            assert not any("*" in name or "/" in name for name in rule["resources"])


def test_the_koordinator_and_node_hooks_are_opt_in():
    def paths(*settings):
        return {hook["clientConfig"]["service"]["path"] for hook in hooks(render(*settings))}
    assert paths() == {"/validate-power"}
    assert paths(*EVERYTHING) - paths() == {"/validate-configmap", "/validate-node"}


def test_the_operator_serves_only_the_hooks_that_are_registered():
    def flags(*settings):
        pod = render(*settings)["Deployment", "wattle-operator"]["spec"]["template"]["spec"]
        return set(pod["containers"][0]["args"])
    assert {"--webhook-koordinator=false", "--webhook-nodes=false"} <= flags()
    assert {"--webhook-koordinator=false", "--webhook-nodes=true"} <= flags(EVERYTHING[0])
    assert {"--webhook-koordinator=true", "--webhook-nodes=false"} <= flags(EVERYTHING[1])


def test_a_secret_of_the_user_s_replaces_the_operator_s():
    objects = render("webhook.existingSecret=mine", "webhook.caBundle=PEM")
    assert "wattle-webhook-tls" not in str(objects) and "--webhook-service" not in str(objects)
    assert "'secretName': 'mine'" in str(objects["Deployment", "wattle-operator"])
    assert {hook["clientConfig"]["caBundle"] for hook in hooks(objects)} == {"UEVN"}


def test_it_is_off_if_turned_off_or_if_an_earlier_release_s_values_are_reused():
    for setting in ("webhook.enabled=false", "webhook=null"):
        assert "webhook" not in str(render(setting)).lower()
    assert len(hooks(render("webhook.pods=false"))) == 1


def test_the_plain_manifest_holds_no_key():
    assert "kind: Secret" not in (CHECKOUT / "config/wattle.yaml").read_text()
