"""The docs name only commands and flags that the binary has, and state the defaults in force."""

import json
import re

import pytest

from lab.bench import CHECKOUT
from lab.flags import flags_by_command
from lab.objects import profile
from lab.webhook import slo_config

PAGES = {path.name: path.read_text()
         for path in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]}
FLAG = r"(?<![\w-])--[a-z][\w-]*"
OF_OTHER_PROGRAMS = {"--reuse-values", "--root-dir", "--record-core-cycles", "--lcores"}


def rows_with(*headings):
    """Of all tables that have these headings: the page, and the cells below them."""
    for page, text in PAGES.items():
        for table in re.findall(r"(?:^\|.*\n)+", text, re.M):
            head, _, *rows = [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)]
                              for line in table.splitlines()]
            if set(headings) <= set(head):
                yield from ((page, *(row[head.index(name)] for name in headings)) for row in rows)


def test_the_table_of_commands_is_complete():
    assert {name for page, cell in rows_with("Command") if page == "commands.md"
            for name in re.findall(r"`([a-z]+(?: [a-z]+)?)", cell)} == set(flags_by_command())


@pytest.mark.parametrize("flag, other", [
    ("--output", "json"), ("--namespace", "elsewhere"), ("--config-namespace", "elsewhere"),
    ("--slo-config-name", "another"), ("--node-strategy-name-need-check", "true")])
def test_leaving_out_a_flag_is_the_same_as_giving_its_documented_default(bench, flag, other):
    """The input has a problem that each of these flags bears on."""
    default, = (default.strip("`") for page, cell, default in rows_with("Flag", "Default")
                if page == "commands.md" and flag in re.findall(FLAG, cell))
    unnamed = {"nodeStrategies": [{"policy": "auto", "nodeSelector": {"matchLabels": {"a": "b"}}}],
               "clusterStrategy": {"cpuBurstPercent": -1}}
    stray = profile("thrifty")
    stray["metadata"]["namespace"] = "elsewhere"
    objects = stray, slo_config(cpu_burst=unnamed)
    left_out, given, changed = (
        bench.run("validate", "-f", "-", *flags, stdin="\n".join(map(json.dumps, objects))).stdout
        for flags in ([], [f"{flag}={default}"], [f"{flag}={other}"]))
    assert left_out == given != changed


def test_a_command_line_has_only_flags_of_its_command():
    commands = flags_by_command()
    used = [(page, command, name) for page, text in PAGES.items()
            for command, rest in re.findall(rf"wattle ({'|'.join(commands)})\b([^`|;&\n]*)", text)
            for name in re.findall(FLAG, rest)]
    assert used and [use for use in used if use[2] not in commands[use[1]]] == []


def test_a_flag_in_the_text_is_real():
    ours = "".join(path.read_text() for pattern in ("scripts/*", "bench/*.py", "examples/*/*.py")
                   for path in CHECKOUT.glob(pattern) if path.is_file())
    known = OF_OTHER_PROGRAMS.union(re.findall(FLAG, ours), *flags_by_command().values())
    assert [(page, name) for page, text in PAGES.items()
            for name in re.findall(f"`({FLAG})", text) if name not in known] == []
