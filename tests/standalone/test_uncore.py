"""Uncore limits through the legacy driver, TPMI and the MSR."""

import pytest

from lab.objects import STOCK_UNCORE, power
from lab.standalone import Standalone
from lab.sysfs import TPMI_DOMAINS, UNCORE_MSR_OTHER_BITS
from lab.wait import eventually


def uncore(**spec):
    return power("Uncore", "node-a", **spec)


def limits(package, low, high, **die):
    return {"package": package, "min": low * 1000, "max": high * 1000, **die}


SPLIT = uncore(sysMin=1300000, sysMax=2350000, dieSelector=[limits(1, 1500, 2000, die=0)])


@pytest.mark.parametrize("item, expected", [
    (SPLIT, [(1300, 2300), (1500, 2000)]),
    (uncore(sysMax=1800000), [(1200, 1800)] * 2),
    (uncore(sysMin=1800000), [(1800, 2400)] * 2),
    (uncore(dieSelector=[limits(0, 1500, 1600, die=0), limits(0, 2000, 2100)]),
     [(1500, 1600), STOCK_UNCORE]),
    (uncore(dieSelector=[]), [STOCK_UNCORE] * 2),
], ids=["die-beats-system", "max-alone", "min-alone", "die-beats-package", "empty"])
def test_applies_and_goes_back(host, item, expected):
    before = host.machine.snapshot()
    host.apply(item)
    host.start()
    assert list(map(host.machine.uncore, (0, 1))) == expected
    host.delete(item)
    eventually(lambda: host.machine.changes(before), {})


def test_a_package_that_does_not_exist_is_reported_and_the_rest_applies(host):
    host.apply(uncore(dieSelector=[limits(7, 1500, 2000), limits(1, 1500, 2000)]))
    host.start()
    host.await_log("Uncore", "package 7")
    assert list(map(host.machine.uncore, (0, 1))) == [STOCK_UNCORE, (1500, 2000)]


def test_tpmi_domains_are_written_and_the_package_directories_are_not(bench):
    host = Standalone(bench, "xeon-tpmi")
    host.apply(SPLIT)
    host.start()
    domains = [host.machine.uncore(f"uncore{n:02}") for n in range(2 * TPMI_DOMAINS)]
    assert domains == [(1300, 2300)] * TPMI_DOMAINS + [(1500, 2000)] * TPMI_DOMAINS
    assert list(map(host.machine.uncore, (0, 1))) == [STOCK_UNCORE] * 2


def test_the_msr_keeps_its_other_bits(bench):
    host = Standalone(bench, "xeon-msr")
    host.apply(SPLIT)
    host.start("--allow-msr")
    assert list(map(host.machine.uncore_msr, (0, 1))) == [
        UNCORE_MSR_OTHER_BITS | 13 << 8 | 23, UNCORE_MSR_OTHER_BITS | 15 << 8 | 20]


@pytest.mark.parametrize("model, flags, hint", [
    ("xeon-msr", [], "--allow-msr"),
    ("amd-pstate", ["--allow-msr"], "uncore"),
])
def test_a_machine_without_a_way_in_says_so(bench, model, flags, hint):
    host = Standalone(bench, model)
    before = host.machine.snapshot()
    host.apply(SPLIT)
    host.start(*flags)
    host.await_log("Uncore", "node-a", hint)
    assert host.machine.changes(before) == {}
