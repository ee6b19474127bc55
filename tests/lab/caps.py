"""Runs the binary under a cap on CPU time and memory, both far below what a runaway would take."""

import re
import subprocess
from pathlib import Path

from lab.bench import ACCIDENT, BINARY
from lab.process import Process, environment

MIB = 1 << 20
SANITIZED = BINARY.is_file() and b"__asan_init" in BINARY.read_bytes()
CPU_SECONDS, MEMORY_MIB = (20, 512) if SANITIZED else (4, 128)

# AddressSanitizer reserves terabytes, so no rlimit on memory suits it. Each process has these.
CAPPED = ("prlimit", f"--cpu={CPU_SECONDS}", *([] if SANITIZED else [f"--data={MEMORY_MIB * MIB}"]),
          BINARY)


def run_capped(*arguments: object, stdin: str = "") -> tuple[int, str]:
    """The exit status, and all that it printed."""
    env = environment()
    env["ASAN_OPTIONS"] = f"{env.get('ASAN_OPTIONS', '')}:hard_rss_limit_mb={MEMORY_MIB}"
    done = subprocess.run(list(map(str, [*CAPPED, *arguments])), input=stdin,
                          stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=env)
    assert done.returncode in (0, 1, 2) and not ACCIDENT.search(done.stdout), done.stdout[-2000:]
    return done.returncode, done.stdout


def assert_within_caps(daemon: Process) -> None:
    """Its workers' CPU time is capped only if it was started with CAPPED."""
    assert not [line for line in daemon.lines() if "ended by signal" in line]
    for pid, name in daemon.workers().items():
        peak = re.search(r"VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_text())
        assert peak and int(peak[1]) < MEMORY_MIB * 1024, name
