"""`wattle top` on a large machine with many pods."""

import contextlib
import dataclasses
import json

from lab.bench import BINARY
from lab.kubelet import container
from lab.load import Load
from lab.models import MODELS, Cores
from lab.objects import config, shared_pool
from lab.terminal import Terminal
from lab.wait import eventually, eventually_says

HUNGRY = "user-plane-" + "x" * 200 + "-7d9f8"


def test_256_cpus_and_more_pods_than_lines_fit_80_columns(site, api, monkeypatch):
    monkeypatch.setitem(MODELS, "large", dataclasses.replace(
        MODELS["xeon"], cores=(Cores("0-255", (1000, 4000)),)))
    api.create(config(), *shared_pool())
    node = site.node(model="large")
    load = Load(node)
    held = list(range(4, 132, 2))
    node.kubelet.run(HUNGRY, "performance", held)
    load.add(HUNGRY, dict.fromkeys(held, 0.5))
    for number in range(30):
        node.kubelet.bind(f"web-{number:02}", container("main", None, 1))
    node.start("--energy-period", "300ms")
    load.start()
    command = ("top", "--host-root", node.machine.root)

    with contextlib.closing(Terminal()) as terminal:
        terminal.run(BINARY, *command, "--run-dir", node.run_dir)
        eventually_says(terminal.screen, "default/user", "~", "7d9f8", "4,6,8 +61", "3800-4000")
        eventually_says(terminal.screen, "(pods 1-", "of 31")
        eventually(lambda: (len(terminal.screen()), max(map(len, terminal.screen()))), (24, 80))
        terminal.type("\033[B\033[B\033[A")
        eventually_says(terminal.screen, "(pods 2-")
        terminal.type("    ")
        eventually_says(terminal.screen, "default/web-29")

    def hungriest():
        pod = json.loads(node.ask(*command, "-o", "json").stdout)["pods"][0]
        return pod["name"], pod.get("profiles"), pod["milliwatts"] > 0
    eventually(hungriest, (HUNGRY, ["performance"], True))
    frame = node.ask(*command).stdout
    assert frame.count("default/") == 31 and max(map(len, frame.splitlines())) == 80
