"""A shell with job control on a pseudo-terminal, and the screen that a user would see."""

import fcntl
import os
import re
import select
import shlex
import signal
import struct
import subprocess
import termios
from typing import Any

from lab.process import environment

CONTROL = re.compile(r"\033\[(\??\d*)([A-Za-z])")


class Terminal:
    """The shell is dash, which unlike bash does not mend the modes that a program leaves."""

    def __init__(self, columns: int = 80, lines: int = 24) -> None:
        self.fd, self._far_end = os.openpty()
        self._output = ""
        self.resize(columns, lines)
        # Tests that run as a background job would pass on an ignored SIGINT.
        self.shell = subprocess.Popen(
            ["env", "--default-signal", "setsid", "--ctty", "dash", "-i"],
            stdin=self._far_end, stdout=self._far_end,
            stderr=self._far_end, env=environment({"TERM": "xterm", "PS1": "$ "}))

    def close(self) -> None:
        """Hangs up, which ends the shell and its jobs."""
        os.close(self._far_end)
        os.close(self.fd)
        self.shell.kill()
        self.shell.wait()

    def resize(self, columns: int, lines: int) -> None:
        fcntl.ioctl(self.fd, termios.TIOCSWINSZ, struct.pack("4H", lines, columns, 0, 0))

    def type(self, keys: str) -> None:
        os.write(self.fd, keys.encode())

    def run(self, *argv: object) -> None:
        self.type(shlex.join(map(str, argv)) + "\n")

    def job(self) -> int | None:
        """The process group in the foreground, unless that is the shell."""
        group = os.tcgetpgrp(self.fd)
        return None if group in (0, self.shell.pid) else group

    def signal_job(self, number: signal.Signals) -> None:
        job = self.job()
        assert job, "nothing is running"
        os.killpg(job, number)

    def modes(self) -> list[Any]:
        return termios.tcgetattr(self._far_end)

    def output(self) -> str:
        while select.select([self.fd], [], [], 0)[0]:
            self._output += os.read(self.fd, 1 << 16).decode("latin-1")
        return self._output

    def switched(self) -> set[str]:
        """How the screen differs from a new one."""
        last = dict(CONTROL.findall(self.output()))
        return {name for name, number, state in
                [("alternate", "?1049", "h"), ("cursorless", "?25", "l")]
                if last.get(number) == state}

    def screen(self) -> list[str]:
        """The lines of the alternate screen, however long or many; none if it is not in use."""
        if "alternate" not in self.switched():
            return []
        parts = CONTROL.split(self._output.rsplit("\033[?1049h", 1)[1])
        lines: list[str] = []
        at = 0
        for argument, command, text in zip(parts[1::3], parts[2::3], parts[3::3]):
            if command == "H":
                at = int(argument) - 1
            elif command in "JK":
                lines[at:None if command == "J" else at + 1] = [text]
        return lines
