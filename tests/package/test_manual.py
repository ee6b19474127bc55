"""The man page is well formed, and the completion offers the binary's commands and flags."""

import pytest

from lab.bench import BINARY, CHECKOUT
from lab.flags import flags_by_command
from package.tools import run

PAGE = CHECKOUT / "packaging/wattle.8"


@pytest.fixture
def commands():
    return flags_by_command()


def complete(*words, cwd=None):
    return set(run("bash", "-c", """
        source "$0"; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _wattle; echo "${COMPREPLY[@]}" """, CHECKOUT / "packaging/wattle.bash", BINARY, *words,
                   cwd=cwd).split())


def test_the_page_is_well_formed():
    assert run("mandoc", "-T", "lint", "-W", "warning", PAGE) == ""


def test_completion_offers_the_commands_and_their_flags(commands):
    assert complete("") == {command.split()[0] for command in commands} | {"--help", "--version"}
    assert {f"topology {word}" for word in complete("topology", "") - {"--help"}} == \
        {command for command in commands if " " in command}
    assert {command: complete(*command.split(), "--") for command in commands} == \
        {command: set(flags) for command, flags in commands.items()}


def test_completion_offers_each_flag_s_values(commands, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "file").touch()
    offers = {"DIR": {"folder"}, "FILE": {"file", "folder"}, "PATH": {"file", "folder"},
              "LEVEL": {"debug", "info", "warning", "error"}}
    for command, flags in commands.items():
        for flag, value in flags.items():
            if value:
                expected = set(value.split("|")) if "|" in value else offers.get(value, set())
                assert complete(*command.split(), flag, "", cwd=tmp_path) == expected, flag
                assert complete(*command.split(), flag, "=", cwd=tmp_path) == expected, flag
    assert complete("agent", "--on-exit", "=", "re") == {"restore"}
