"""Each benchmark still runs, at a tiny size. Their verdicts are tried on made-up figures."""

import importlib
from collections import Counter

import pytest

from lab.bench import CHECKOUT


@pytest.fixture
def load(monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT / "bench")
    return importlib.import_module


def test_compare_measures_each_figure_that_has_a_target(site, load, capsys, monkeypatch):
    compare = load("compare")
    monkeypatch.setattr(compare, "LOAD_STEP_S", 0.2)
    options = compare.parse(
        "--rounds 1 --idle 0.05 --strangers 3 --pause 0.01 --rest 0.01 --rapl".split())
    found = compare.measure(compare.Wattle(site, compare.prepare(site, options)), options)
    assert set(found) > set(compare.TARGETS)
    compare.judge(found, found, verbose=True)
    assert "hardware" in capsys.readouterr().out


def test_large_node(site, load):
    large_node = load("large_node")
    options = large_node.parse("--rounds 1 --rest 0.01 --idle 0.05".split())
    found = large_node.measure(site, 8, 3, options)
    assert large_node.judge({(8, 3): found, (16, 6): found}, verbose=True)


def test_fleet(site, load):
    fleet = load("fleet")
    found = fleet.measure(site, 3, fleet.parse("--rest 0.01".split()))
    assert fleet.judge({3: found, 6: found}, verbose=True)


def test_soak(site, load, monkeypatch):
    soak = load("soak")
    monkeypatch.setattr(soak, "PODS", 1)
    history = soak.measure(site, soak.parse("--minutes 0.001 --samples 3".split()))
    assert {"energy", "topology"} < set(history["agent"][-1].descriptors)


@pytest.mark.parametrize("start_ms, after_mib, met", [(25, 10, True), (26, 10, False),
                                                      (25, 10.2, False)])
def test_the_verdict_of_compare(load, start_ms, after_mib, met):
    figures, figure = load("figures"), load("report").Figure
    titles = figures.START, figures.MEMORY, figures.STRANGERS_MEMORY
    ours, theirs = (dict(zip(titles, map(figure, values)))
                    for values in ((start_ms, 10, after_mib), (100, 40, 70)))
    assert load("compare").judge(ours, theirs, verbose=False) == met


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
