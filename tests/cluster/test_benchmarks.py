"""Each benchmark still runs, at a tiny size. Their verdicts are tried on made-up figures."""

import importlib
import os
from collections import Counter

import pytest

from lab.bench import CHECKOUT


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "bench")
    return importlib.import_module


def fleet_titles(fleet):
    return [fleet.MEMORY, fleet.RESTARTED_MEMORY,
            *(fleet.bytes_title(kind) for kind, *_ in fleet.EDITS)]


def each_grown_alone(load, titles, factor):
    """For each title, the figures of a small run and of a large one in which only that grew."""
    figure = load("report").Figure
    small = dict.fromkeys(titles, figure(10))
    return [(small, {**small, title: figure(10 * factor)}) for title in titles]


def test_compare_measures_each_figure_that_has_a_target(site, load, capsys, monkeypatch):
    compare = load("compare")
    monkeypatch.setattr(compare, "LOAD_STEP_S", 0.2)
    options = compare.parse(
        "--rounds 1 --idle 0.05 --strangers 3 --pause 0.01 --rest 0.01 --rapl".split())
    found = compare.measure(compare.Wattle(site, compare.prepare(site, options)), options)
    needs_root = {load("figures").UNRECLAIMABLE} if os.geteuid() else set()
    assert set(found) > set(compare.TARGETS) - needs_root
    compare.judge(found, None, verbose=True)
    assert "hardware" in capsys.readouterr().out


def test_large_node_measures_each_figure_that_has_a_target(site, load):
    large_node = load("large_node")
    options = large_node.parse("--rounds 1 --rest 0.01 --idle 0.05".split())
    found = large_node.measure(site, 8, 3, options)
    assert set(found) >= set(large_node.JUDGED)
    assert found[load("figures").MEMORY].value > 0


def test_creation_measures_each_figure_that_has_a_target(site, load):
    creation = load("creation")
    options = creation.parse("--pods 2 --rounds 1 --pause 0.01 --rest 0.01 --idle 0.05".split())
    found = creation.measure(site, options)
    assert set(found) >= set(creation.TARGETS) and found[creation.CREATION].value > 0


def test_fleet_measures_each_figure_that_has_a_target(site, load):
    fleet = load("fleet")
    found = fleet.measure(site, 3, fleet.parse("--rest 0.01".split()))
    assert all(found[title].value > 0 for title in (*fleet_titles(fleet), *fleet.MOST))


def test_an_agent_makes_a_restarted_server_read_no_pod_from_etcd(site, load):
    relist = load("relist")
    assert relist.measure(site, relist.parse(["--pods", "5"]))[relist.READ].value == 0


def test_soak(site, load, monkeypatch):
    soak = load("soak")
    monkeypatch.setattr(soak, "PODS", 1)
    history = soak.measure(site, soak.parse("--minutes 0.001 --samples 3".split()))
    assert {"energy", "topology"} < set(history["agent"][-1].descriptors)


@pytest.mark.parametrize("start_ms, after_mib, met", [(20, 10, True), (21, 10, False),
                                                      (20, 10.2, False)])
def test_the_verdict_of_compare(load, start_ms, after_mib, met):
    figures, figure = load("figures"), load("report").Figure
    titles = figures.START, figures.MEMORY, figures.STRANGERS_MEMORY
    ours, theirs = (dict(zip(titles, map(figure, values)))
                    for values in ((start_ms, 10, after_mib), (100, 40, 70)))
    assert load("compare").judge(ours, theirs, verbose=False) == met


@pytest.mark.parametrize("factor, missed",
                         [(3, 0), (3.1, 2), (4.1, 3), (6.1, 4), (16, 4), (16.1, 7)])
def test_the_verdict_on_a_node_of_8_times_the_size(load, factor, missed):
    large_node = load("large_node")
    assert [large_node.judge({(8, 3): small, (64, 6): large}, verbose=True) for small, large in
            each_grown_alone(load, large_node.JUDGED, factor)].count(False) == missed


@pytest.mark.parametrize("factor, memory_met, bytes_met", [
    (2, True, True), (2.1, True, False), (10, True, False), (10.1, False, False)])
def test_10_times_the_nodes_may_take_10_times_the_memory_and_twice_the_bytes(
        load, factor, memory_met, bytes_met):
    fleet = load("fleet")
    assert [fleet.judge({3: small, 30: large}, verbose=True)
            for small, large in each_grown_alone(load, fleet_titles(fleet), factor)] == \
        [memory_met] * 2 + [bytes_met] * len(fleet.EDITS)


@pytest.mark.parametrize("sample, flat", [
    (lambda n: (10 + min(n, 2), 50 + n % 2, 1), True),
    (lambda n: (10 + n / 10, 50, 1), False),
    (lambda n: (10, 50 + n // 8, 1), False),
    (lambda n: (10, 50, 1 + n // 8), False),
], ids=["warm-up and noise", "memory", "descriptors", "a restart"])
def test_the_verdict_of_a_soak(load, sample, flat):
    soak = load("soak")
    samples = [soak.Sample(Counter(api=mib), Counter(api=descriptors), {pid})
               for mib, descriptors, pid in map(sample, range(12))]
    assert soak.judge({"agent": samples}, verbose=True) == flat


def test_budgets_measures_the_operator(site, load):
    budgets = load("budgets")
    found = budgets.measure(site, budgets.parse("--nodes 10 --seconds 1 --rest 0.01".split()))
    assert budgets.CPU in found and found["memory, MiB"].value > 0


def test_scraping_measures_the_scaler(site, load):
    scraping = load("scraping")
    found = scraping.measure(site, scraping.parse("--pods 2 --settle 0.01 --idle 3".split()))
    assert found[load("figures").IDLE_CPU].by_worker["scaler"] > 0


def test_attribution_has_an_estimate_and_a_truth_for_each_pod(bench, load):
    attribution = load("attribution")
    found = attribution.measure(bench, attribution.parse("--seconds 6".split()))
    assert set(found) == set(attribution.PODS) and min(map(min, found.values())) > 0


def test_the_models_run_on_a_trace(load):
    trace = load("traces").Trace("waves", 300, [0.3, 0.4, 1, 0.3] * 5)
    trial = load("latency").Trial(trace, 5, 600)
    assert 0 < trial.saving("Wattle") <= trial.saving("ideal")
    assert load("latency").picture(trial).count("<polyline") == 12
    budgets = load("rack").measure(trace, 0.5)
    assert budgets.ideal < budgets.wattle < budgets.even
