"""The commands and flags that the binary's own help lists."""

import functools
import re
import subprocess
from typing import NamedTuple

from lab.bench import BINARY


class Flag(NamedTuple):
    value: str  # what the help calls it; empty for a switch
    help: str


def _help(*command: str) -> str:
    return subprocess.check_output([BINARY, *command, "--help"], text=True)


@functools.cache
def flags_by_command() -> dict[str, dict[str, Flag]]:
    return {command: {name: Flag(*rest) for name, *rest in re.findall(
                r"^  (?:-\w, )?(--[\w-]+) ?(.*)\n +(.*)", _help(*command.split()), re.M)}
            for command in re.findall(r"^  (\w+(?: \w+)?)  ", _help(), re.M)}
