"""The examples in config/examples and in the docs do what is said of them."""

import re

import pytest
import yaml

from lab.bench import CHECKOUT
from lab.objects import BALANCE_PERFORMANCE, GROUP, PERFORMANCE, STOCK, config

EXAMPLES = CHECKOUT / "config/examples"


def documented(page, kind):
    """The objects of the page's first YAML block that has one of that kind."""
    blocks = re.findall(r"```yaml\n(.*?)```", (CHECKOUT / page).read_text(), re.S)
    block = next(block for block in blocks if f"kind: {kind}\n" in block)
    return [item for item in yaml.safe_load_all(block) if item["apiVersion"] == f"{GROUP}/v1"]


def test_the_folder_without_its_schedules(host):
    for name in ("config", "cstates", "profile", "shared-pool", "uncore", "workload"):
        host.save(host.folder / f"{name}.yaml", (EXAMPLES / f"{name}.yaml").read_text())
    host.start()
    machine = host.machine
    assert machine.each(0, 1, 2, 3, 4) == [STOCK, BALANCE_PERFORMANCE, PERFORMANCE, PERFORMANCE,
                                           (1000, 2000)]
    assert [machine.disabled(cpu) for cpu in (2, 3, 4)] == [{"C1E", "C6"}, {"C6"}, set()]
    assert [machine.uncore(0), machine.uncore(1)] == [(1800, 2400), (1200, 2000)]


@pytest.mark.parametrize("example, slowest", [
    (lambda: documented("docs/api.md", "PowerWorkload"), {2500}),
    (lambda: documented("docs/api.md", "PowerWorkload") + documented("docs/api.md", "TimeOfDay"),
     {2500, 4000}),
    (lambda: [*yaml.safe_load_all((EXAMPLES / "shared-pool.yaml").read_text()),
              *yaml.safe_load_all((EXAMPLES / "time-of-day.yaml").read_text())], {1400, 2000}),
], ids=["pool", "scheduled-pool", "office-hours"])
def test_no_shared_pool_raises_the_minimum(host, example, slowest):
    host.apply(config(), *example())
    host.start()
    low, high = host.machine.limits(8)
    assert low == STOCK[0] and high in slowest
    assert [item for item in host.status()["problems"] if item["object"] != "node"] == []
