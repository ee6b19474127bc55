"""An edit of a stored object may keep or shed its clashes, and may gain none."""

import pytest

from lab.objects import config, power
from lab.wait import eventually_says
from lab.webhook import Webhook, labelled_node, strategies


@pytest.fixture
def webhook(site):
    return Webhook(site)


def racks(numbers):
    return {"matchExpressions": [{"key": "rack", "operator": "In", "values": list(numbers)}]}


def test_an_object_with_one_rival_cannot_gain_another(api, webhook):
    def mine(numbers, **spec):
        return power("Uncore", "mine", nodeSelector=racks(numbers), **spec)

    api.create(*(power("Uncore", f"r{number}", nodeSelector=racks(number)) for number in "123"))
    eventually_says(lambda: [webhook.denial(mine("3"))], '"r3" and "mine"')
    assert '"r2" and "mine"' in webhook.denial(mine("12"), mine("1"))
    for edited in mine("12", sysMax=2000000), mine("2"), mine("129"):
        assert "as before" in webhook.warnings(edited, mine("12"))[0]


def test_a_possible_overlap_cannot_become_one_on_a_node_beside_an_old_clash(api, webhook):
    def mine(numbers):
        return power("Uncore", "mine", nodeSelector=racks(numbers))

    api.create(labelled_node("n", rack="2", tier="edge"),
               power("Uncore", "a", nodeSelector=racks("1")),
               power("Uncore", "b", nodeSelector={"matchLabels": {"tier": "edge"}}))
    eventually_says(lambda: [webhook.denial(mine("12"), mine("1"))], "ExistNodeConfict", '"b" and')


def test_strategies_with_one_clash_cannot_gain_another(webhook):
    def edit(before, after):
        return config(nodeStrategies=after), config(nodeStrategies=before)

    a, b, c = ({"name": name, "nodeSelector": racks(numbers), "turbo": True}
               for name, numbers in (("a", "1"), ("b", "2"), ("c", "1")))
    assert '"b" and "c"' in webhook.denial(*edit([a, b, c], [a, b, c | {
        "nodeSelector": racks("12")}]))
    capped = {"packagePowerLimitWatts": 100}
    assert "packagePowerLimitWatts" in webhook.denial(*edit([a, c], [a | capped, c | capped]))
    assert "as before" in webhook.warnings(*edit([a, c], [b, c | capped, a]))[0]

    unnamed = {"nodeSelector": racks("1"), "turbo": True}
    assert "as before" in webhook.warnings(*edit([unnamed] * 2, [b, unnamed, unnamed]))[0]
    assert "NodeStrategiesOverlap" in webhook.denial(*edit([unnamed] * 2, [unnamed] * 3))


def test_a_node_may_match_two_strategies_that_set_different_fields(api, webhook):
    left, right, third = strategies(left={"a": "1"}, right={"b": "1"}, third={"c": "1"})
    api.create(config(nodeStrategies=[left, right | {"turbo": None, "topology": {"publish": []}},
                                      third]))
    before = labelled_node("n", a="1")
    eventually_says(lambda: [webhook.denial(labelled_node("n", a="1", c="1"), before)],
                    '"left" and "third", which set turbo, select node n')
    assert webhook.warnings(labelled_node("n", a="1", b="1"), before) == []
