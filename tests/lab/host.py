"""A simulated machine and the agent on it."""

import json
import subprocess
from collections.abc import Mapping, Sequence
from typing import Any

from lab import scrape
from lab.bench import BINARY, Bench
from lab.machine import Machine
from lab.process import Process, free_port
from lab.wait import eventually, eventually_says

RECONCILERS = ("config", "profile", "workload", "pod", "cstates", "uncore", "time-of-day", "node")
WORKERS = ("api", "kubelet", *RECONCILERS, "hardware", "metrics")


class Host:
    agent: Process

    def __init__(self, bench: Bench, name: str, model: str) -> None:
        self.bench, self.name, self.home, self.port = bench, name, bench.folder(), free_port()
        self.run_dir, self.state_dir = self.home / "run", self.home / "state"
        self.machine = Machine(self.home / "host", model)

    def agent_arguments(self, *flags: object) -> list[object]:
        return ["agent", "--node-name", self.name, "--host-root", self.machine.root,
                "--run-dir", self.run_dir, "--state-dir", self.state_dir,
                "--metrics-addr", f"127.0.0.1:{self.port}", *flags]

    def launch(self, *flags: object, program: Sequence[object] = (BINARY,),
               env: Mapping[str, str] | None = None, uid: int | None = None) -> None:
        self.agent = self.bench.spawn([*program, *self.agent_arguments(*flags)],
                                      self.home / "agent.log", env, uid)

    def http(self, path: str) -> tuple[int, str]:
        """Status and body from the agent's metrics address; status 0 while nothing answers."""
        return scrape.get(self.port, path)

    def series(self, name: str) -> list[tuple[dict[str, str], float]]:
        return scrape.series(self.http("/metrics")[1], name)

    def await_ready(self) -> None:
        eventually(lambda: self.http("/readyz")[0], 200)

    def await_log(self, *fragments: str) -> str:
        return eventually_says(self.agent.lines, *fragments)

    def ask(self, *arguments: object) -> subprocess.CompletedProcess[str]:
        """Runs a command that reads the agent's table."""
        return self.bench.run(*arguments, "--run-dir", self.run_dir)

    def status(self) -> Any:
        return json.loads(self.ask("status", "-o", "json").stdout)

    def restore(self, *flags: object) -> subprocess.CompletedProcess[str]:
        return self.ask("restore", "--host-root", self.machine.root, *flags)
