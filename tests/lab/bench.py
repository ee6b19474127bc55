"""One test's folder, and its runs of the binary under test."""

import contextlib
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from lab.process import Process, environment
from lab.wait import PATIENCE_SECONDS

CHECKOUT = Path(__file__).resolve().parents[2]
BINARY = Path(os.environ.get("WATTLE_BIN", CHECKOUT / "build/wattle")).resolve()

# A sanitizer's report, or the supervisor's of a worker that crashed or broke out of its filter.
ACCIDENT = re.compile(r"Sanitizer|runtime error:|ended by signal (?!9 )|exited with status")


class Bench:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.cleanup = contextlib.ExitStack()  # unwound once the daemons have stopped
        self.intended: str | None = None  # in a line of a log, it makes an accident no fault
        self._daemons: list[Process] = []
        self._folders = 0

    def folder(self) -> Path:
        """A new one, with a name short enough to hold Unix sockets."""
        self._folders += 1
        path = self.home / str(self._folders)
        path.mkdir()
        return path

    def run(self, *arguments: object, stdin: str = "") -> subprocess.CompletedProcess[str]:
        done = subprocess.run([BINARY, *map(str, arguments)], input=stdin, capture_output=True,
                              text=True, errors="replace", env=environment(),
                              timeout=PATIENCE_SECONDS)
        assert done.returncode >= 0 and not ACCIDENT.search(done.stderr), done.stderr
        return done

    def spawn(self, argv: Sequence[object], log: Path, env: Mapping[str, str] | None = None,
              uid: int | None = None) -> Process:
        self._daemons.append(Process(argv, log, env, uid))
        return self._daemons[-1]

    def _is_accident(self, line: str) -> bool:
        return bool(ACCIDENT.search(line)) and not (self.intended and self.intended in line)

    def close(self) -> None:
        """Stops the daemons in good order, prints their logs, and fails if any had an accident."""
        with self.cleanup:
            running = [daemon for daemon in self._daemons if daemon.running]
            for daemon in running:
                daemon.child.terminate()
            for daemon in running:
                with contextlib.suppress(subprocess.TimeoutExpired):
                    daemon.wait()
                daemon.kill()
        faults = [f"{daemon.log.name}: status {daemon.child.returncode} after SIGTERM"
                  for daemon in running if daemon.child.returncode]
        for log, lines in {daemon.log: daemon.lines() for daemon in self._daemons}.items():
            accidents = [index for index, line in enumerate(lines) if self._is_accident(line)]
            shown = lines[accidents[0]:][:60] if accidents else lines[-30:]
            print(f"--- {log.relative_to(self.home)}", *shown, sep="\n")
            faults += [f"{log.name}: {lines[index]}" for index in accidents[:1]]
        assert not faults, faults
