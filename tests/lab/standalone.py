"""An agent that follows a folder of manifests."""

import json
import subprocess
from pathlib import Path
from typing import Any

import yaml

from lab.bench import Bench
from lab.host import Host
from lab.objects import Object


class Standalone(Host):
    def __init__(self, bench: Bench, model: str = "xeon-small") -> None:
        super().__init__(bench, "node-a", model)
        self.folder = self.home / "manifests"
        self.folder.mkdir()

    def file_of(self, item: Object) -> Path:
        return self.folder / f"{item['kind'].lower()}-{item['metadata']['name']}.yaml"

    def save(self, path: Path, text: str | bytes) -> None:
        """Replaces a file in one step."""
        draft = self.home / "draft"
        draft.write_bytes(text.encode() if isinstance(text, str) else text)
        draft.replace(path)

    def apply(self, *items: Object) -> None:
        for item in items:
            self.save(self.file_of(item), yaml.safe_dump(item))

    def delete(self, *items: Object) -> None:
        for item in items:
            self.file_of(item).unlink()

    def start(self, *flags: object, **options: Any) -> None:
        """Returns once the first plan is in force."""
        self.launch("--manifests", self.folder, *flags, **options)
        self.await_ready()

    def plan(self, *flags: object) -> subprocess.CompletedProcess[str]:
        return self.bench.run("plan", "-f", self.folder, "--host-root", self.machine.root,
                              "--node-name", self.name, *flags)

    def planned(self, *flags: object) -> Any:
        """The plan, as JSON."""
        return json.loads(self.plan("-o", "json", *flags).stdout)
