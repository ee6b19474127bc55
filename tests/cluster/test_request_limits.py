"""Admission requests at and past the limits, under a cap on memory."""

import json

from lab.caps import MIB, assert_within_caps
from lab.objects import profile, schedule, shared_workload
from lab.wait import eventually_says
from lab.webhook import Webhook, review_of, slo_config


def test_each_limit_has_its_refusal(site, api):
    api.create(*(profile(f"p{n}") for n in range(256)))
    webhook = Webhook(site)
    eventually_says(lambda: [webhook.denial(profile("next"))], "limit of 256 profiles")
    assert webhook.denial(profile("p255", 1000), profile("p255")) == ""

    entries = [{"time": f"{n // 60}:{n % 60:02}", "turbo": False} for n in range(257)]
    assert webhook.denial(schedule(*entries[:256])) == ""
    assert "limit of 256 entries" in webhook.denial(schedule(*entries))
    assert webhook.warnings(shared_workload("p0", reservedCPUs=[4095])) == []
    assert "end at 4095" in webhook.warnings(shared_workload("p0", reservedCPUs=[4096]))[0]

    flood = b"{}," * (8 * MIB // 3 - 200) + b"{}"
    status, text = webhook.send(
        review_of(shared_workload(reservedCPUs=["flood"])).replace(b'"flood"', flood))
    assert status == 200
    assert "limit of 250000 values" in json.loads(text)["response"]["status"]["message"]
    assert webhook.send(b"[" + flood)[0] == 400
    assert "limit of 250000 values" in webhook.denial(
        slo_config(system='{"nodeStrategies":[' + "{}," * 300_000 + "{}]}"))
    assert_within_caps(webhook.operator)
