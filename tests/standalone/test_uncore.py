"""Uncore limits through the legacy driver, TPMI and the MSR."""

import shutil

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


def capped_dies(*caps):
    """Each is a package, a die or None, and MHz."""
    return uncore(dieSelector=[
        {"package": package, "die": die, "min": 1_200_000, "max": mhz * 1000}
        for package, die, mhz in caps])


@pytest.mark.parametrize("die", [0, 1])
def test_a_die_is_known_by_the_kernel_s_id_and_by_its_place_in_the_package(host, die):
    directory = host.machine.base / "intel_uncore_frequency"
    (directory / "package_01_die_00").rename(directory / "package_01_die_01")
    host.apply(capped_dies((1, die, 2000), (1, 2, 1500)))
    plan = host.planned()
    assert [(write["description"], write["to"]) for write in plan["writes"]] == [
        ("uncore max, package 1 die 1", "2000000")]
    assert [problem["message"] for problem in plan["problems"]] == [
        "spec.dieSelector[1]: this node has no package 1 die 2; that package has die 1"]


def test_tpmi_domains_with_a_die_id_are_selected_by_it(bench):
    host = Standalone(bench, "xeon-tpmi")
    for domain, die in {0: 0, 1: 1, 3: 2, 4: 3}.items():  # domains 2 and 5 serve I/O
        host.machine.write(f"intel_uncore_frequency/uncore{domain:02}/die_id", die)
    host.apply(capped_dies((0, 0, 1500), (1, 1, 1600), (1, None, 2000)))
    host.start()
    assert [host.machine.uncore(f"uncore{domain:02}")[1] for domain in range(6)] == [
        1500, 2400, 2400, 2000, 1600, 2000]


def test_a_tpmi_driver_that_loads_late_is_noticed(bench):
    host = Standalone(bench, "xeon-tpmi")
    directory = host.machine.base / "intel_uncore_frequency"
    directory.rename(host.home / "unloaded")
    for package in (host.home / "unloaded").glob("package_*"):  # as on parts with several dies
        shutil.rmtree(package)
    host.apply(uncore(sysMax=2_000_000))
    host.start()
    (host.home / "unloaded").rename(directory)
    eventually(lambda: host.machine.uncore("uncore04")[1], 2000)
