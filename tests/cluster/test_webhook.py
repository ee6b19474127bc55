"""The operator's webhook worker, called directly and by an API server."""

import json
import signal
import socket
from pathlib import Path

import pytest

from lab.api import path_of
from lab.objects import (BASE_PROFILES, config, power, profile, schedule, shared_pool,
                         shared_workload)
from lab.wait import eventually, eventually_says
from lab.webhook import Webhook, labelled_node, review_of, slo_config, slo_strategies, strategies

SIDES = {"left": {"a": "1"}, "right": {"b": "1"}}
LEFT_RIGHT = slo_strategies(**SIDES)
BAD = schedule(timeZone="Mars/Olympus")


@pytest.fixture
def webhook(site):
    return Webhook(site, "--config-namespace=other")


def is_closed(connection):
    connection.setblocking(False)
    try:
        return connection.recv(1) == b""
    except BlockingIOError:
        return False
    except ConnectionError:
        return True


def test_only_changed_keys_of_the_config_map_are_checked(webhook):
    bad = slo_config("other", colocation={"degradeTimeMinutes": 0}, system="{")
    assert webhook.review(bad)["status"] == {"code": 400, "message": (
        '___{"reason":"ConfigParamInvalid","message":{"ColocationCfg.ColocationStrategy.'
        'DegradeTimeMinutes":"DegradeTimeMinutes must be 1 or greater"}}___')}

    def edited(**data):
        return {**bad, "data": bad["data"] | slo_config(**data)["data"]}

    assert webhook.denial(edited(cpu_burst={}), bad) == ""
    assert "ParseConfigFail" in webhook.denial(edited(system="{ "), bad)
    assert "cannot parse system-config" in webhook.denial(edited(resource_qos={}), bad)
    assert webhook.denial(bad, operation="DELETE") == webhook.denial(bad, subResource="x") == ""
    assert webhook.denial(slo_config(system="{")) == ""

    greedy = {"clusterStrategy": {"beClass": {"networkQOS": {"egressLimit": 101}}}}
    assert webhook.denial(slo_config("other", resource_qos=greedy)).startswith("data.resource-qos")
    (warning,) = webhook.warnings(slo_config("other", system={"nodeStrategies": LEFT_RIGHT}))
    assert "a=1,b=1" in warning


def test_a_change_of_labels_is_checked_against_the_stored_selectors(site, api, webhook):
    before, after = labelled_node("n", a="1"), labelled_node("n", a="1", b="1")
    later = labelled_node("n", a="1", b="1", c="1")
    api.create(config(nodeStrategies=strategies(**SIDES)))
    eventually_says(lambda: [webhook.denial(after, before)], "ExistNodeConfict", "PowerConfig")
    assert "as before" in webhook.warnings(later, after)[0]

    maps = "/api/v1/namespaces/other/configmaps"
    api.call("POST", maps, slo_config(
        "other", colocation={"nodeConfigs": [*LEFT_RIGHT, {}]}, resource_threshold="{",
        cpu_burst={"clusterStrategy": {"cpuBurstPercent": 0}, "nodeStrategies": LEFT_RIGHT}))
    site.bench.cleanup.callback(api.call, "DELETE", maps)
    eventually(lambda: webhook.denial(later, after),
               '___{"reason":"ExistNodeConfict","message":{"config":"cpu-burst-config",'
               '"strategies":["left","right"],"exampleNodes":["n"]}}___')
    assert webhook.denial(after, after) == webhook.denial(before, after) == ""
    assert len(webhook.warnings(after)) == 2
    eventually_says(webhook.operator.lines, "new Node n", "left")


def test_a_node_may_shed_rivals_one_by_one_but_gain_none(api, webhook):
    def matching(names):
        return labelled_node("n", **dict.fromkeys(names, "1"))

    api.create(config(nodeStrategies=strategies(**{name: {name: "1"} for name in "abcdef"})))
    eventually_says(lambda: [webhook.denial(matching("abc"), matching("ab"))], "ExistNodeConfict")
    assert "as before" in webhook.warnings(matching("ab"), matching("abc"))[0]
    # A message names only four, so these two read the same.
    assert "ExistNodeConfict" in webhook.denial(matching("abcdf"), matching("abcde"))


def test_stored_objects_and_wattle_s_own_writes_pass_an_api_server(site, api):
    node = site.node().start()
    api.create(config(nodeStrategies=strategies(one={"a": "1"}, two={"a": "1"})),
               schedule(name="mars", timeZone="Mars/Olympus"))
    webhook = Webhook(site)
    webhook.register()

    # The workload comes before its profile.
    api.create(*reversed(shared_pool()), schedule({"time": "9:00", "turbo": True}))
    eventually(lambda: api.names("PowerWorkload"),
               {"everything", *(f"{name}-node-a" for name in BASE_PROFILES)})
    eventually(lambda: api.names("TimeOfDayCronJob"), {"node-a-9-0-0"})
    eventually(lambda: "NodeStrategiesOverlap" in webhook.denial(shared_workload(name="second")))
    status, reply = api.attempt("POST", path_of("PowerWorkload"), shared_workload(name="second"))
    assert status == 400 and "NodeStrategiesOverlap" in reply["message"]
    api.edit("PowerWorkload", "everything", reservedCPUs=[0])

    eventually_says(lambda: api.errors("TimeOfDay", "mars"), "Mars/Olympus")
    api.label("TimeOfDay", "mars", {"seen": "yes"})
    api.edit("PowerConfig", "power-config", customDevices=["example.org/cpus"])
    status, reply = api.attempt("PATCH", path_of("TimeOfDay", "mars"),
                                {"spec": {"timeZone": "Mars/Tharsis"}})
    assert status == 400 and "spec.timeZone" in reply["message"]
    api.delete("TimeOfDay", "mars")

    eventually_says(lambda: webhook.warnings(profile("fast", 3000, 9000)), "1000-4000 MHz")
    eventually_says(lambda: webhook.warnings(power("Uncore", "node-a", sysMax=2500000)), "-2400")
    eventually_says(lambda: webhook.warnings(power("CStates", "node-a", sharedPoolCStates={
        "C7": False})), "POLL, C1, C1E, C6")
    assert not [line for line in webhook.operator.lines() + node.agent.lines()
                if "lab.example.org" in line]


def test_bad_and_slow_requests_hold_up_nobody(site, webhook):
    for body in (b"", b"{", b"[]", b"[" * 100000, review_of(BAD, uid=""),
                 review_of(BAD, object=None), review_of(BAD).replace(b"io/v1", b"io/v9")):
        assert webhook.send(body)[0] == 400
    assert webhook.send(review_of(BAD), "/other")[0] == 404
    assert webhook.send(None, method="GET")[0] == 405
    assert webhook.send(b" " * (9 << 20))[0] == 413
    assert webhook.send(iter([b" " * (1 << 20)] * 9))[0] == 413
    assert "limit of 64" in webhook.denial(profile("a", x=json.loads("[" * 70 + "]" * 70)))
    assert webhook.send(review_of(BAD).ljust(8 << 20))[0] == 200

    # More silent clients than there is room for, and one that stops in mid-request.
    silent = [site.bench.cleanup.enter_context(socket.create_connection(
        ("127.0.0.1", webhook.port))) for _ in range(300)]
    stalled = webhook.connect()
    stalled.send(b"POST /validate-power HTTP/1.1\r\nHost: x\r\nContent-Length: 99\r\n\r\n{")
    assert "Mars/Olympus" in webhook.denial(BAD)
    eventually(lambda: is_closed(silent[0]))
    assert not is_closed(silent[-1])
    assert stalled.sock.recv(1) == b""
    eventually(lambda: is_closed(silent[-1]))


def test_a_new_certificate_is_served_and_a_broken_one_is_not(webhook):
    open_before = webhook.connect()
    webhook.rotate("second")
    eventually(webhook.served_name, "second")
    assert webhook.send(review_of(BAD), connection=open_before)[0] == 200

    (webhook.folder / "second/tls.key").write_bytes((webhook.folder / "first/tls.key").read_bytes())
    eventually(lambda: (webhook.served_name(), "last good" in str(webhook.operator.lines())),
               ("second", True))
    webhook.rotate("third")
    eventually(webhook.served_name, "third")


def test_a_standby_answers_too_and_from_its_sandbox(site):
    replicas = [Webhook(site, "--enable-leader-election") for _ in range(2)]
    for replica in replicas:
        assert "Mars/Olympus" in replica.denial(BAD)
    (pid,) = [pid for pid, name in replicas[1].operator.workers().items() if name == "webhook"]
    status = Path(f"/proc/{pid}/status").read_text()
    assert "Seccomp:\t2" in status and "CapEff:\t0000000000000000" in status

    replicas[1].operator.signal_worker("webhook", signal.SIGKILL)
    eventually(lambda: pid in replicas[1].operator.workers(), False)
    assert "Mars/Olympus" in replicas[1].denial(BAD)
