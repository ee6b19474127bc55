"""The commands and flags that the binary's own help lists."""

import functools
import re
import subprocess

from lab.bench import BINARY


def _help(*command: str) -> str:
    return subprocess.check_output([BINARY, *command, "--help"], text=True)


@functools.cache
def flags_by_command() -> dict[str, dict[str, str]]:
    """Each flag maps to what the help calls its value, which is empty for a switch."""
    return {command: dict(re.findall(r"^  (?:-\w, )?(--[\w-]+) ?(.*)", _help(*command.split()),
                                     re.M))
            for command in re.findall(r"^  (\w+(?: \w+)?)  ", _help(), re.M)}
