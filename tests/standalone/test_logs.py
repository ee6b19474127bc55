"""The log's formats, and the metrics address."""

import json
import re

import pytest

from lab.objects import profile, shared_pool

LOGFMT = re.compile(r'(\w+=("([^"\\]|\\.)*"|[^" ]*)( |$))+')
AWKWARD = 'two\nlines "quoted"'


def parse_logfmt(line):
    assert LOGFMT.fullmatch(line), line
    return dict(re.findall(r'(\w+)=("(?:[^"\\]|\\.)*"|\S*)', line))


@pytest.mark.parametrize("flags, parse", [
    ([], parse_logfmt), (["--log-format=json"], json.loads),
    (["--zap-log-level", "debug"], parse_logfmt)], ids=["logfmt", "json", "kpm-flag"])
def test_every_record_is_one_structured_line(host, flags, parse):
    host.apply(*shared_pool(), profile("typo", epp=AWKWARD))
    host.start(*flags)
    assert parse(host.await_log("typo", "quoted"))["worker"] == "profile"
    assert host.agent.stop() == 0
    assert all(parse(line).keys() >= {"time", "level", "msg"} for line in host.agent.lines())


def test_a_problem_is_logged_once(pooled):
    pooled.apply(profile("too-fast", 3000, 9000))
    line = pooled.await_log("too-fast", "9000")
    pooled.apply(profile("typo", epp="fastest"))
    pooled.await_log("typo", "fastest")
    assert [found for found in pooled.agent.lines() if "9000 MHz" in found] == [line]


def test_health_and_metrics(pooled):
    assert [pooled.http(path)[0] for path in ("/healthz", "/readyz", "/other")] == [200, 200, 404]
    status, text = pooled.http("/metrics")
    samples = [line for line in text.splitlines() if not line.startswith("#")]
    assert status == 200 and samples
    assert [line for line in samples
            if not re.fullmatch(r"wattle_\w+(\{.*\})? [-+.e\d]+", line)] == []
