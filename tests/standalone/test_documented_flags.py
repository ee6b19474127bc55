"""The manual names the commands and flags that the binary has, and no others."""

import re
from collections import defaultdict

from lab.bench import CHECKOUT
from lab.flags import flags_by_command

PAGES = {path.name: path.read_text()
         for path in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]}
FLAG = r"(?<![\w-])--[a-z][\w-]*"
OF_OTHER_PROGRAMS = {"--reuse-values", "--root-dir", "--record-core-cycles", "--lcores"}


def real_flags():
    return {name: flag for flags in flags_by_command().values() for name, flag in flags.items()}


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


def test_the_tables_of_flags_hold_exactly_the_real_ones():
    assert {name for _, cell in rows_with("Flag") for name in re.findall(FLAG, cell)} == \
        set(real_flags()) - {"--help"}


def test_a_table_that_names_a_flag_s_commands_names_them_all():
    queries = [command for command in flags_by_command() if command.startswith("topology ")]
    documented = defaultdict(set)
    for page, cell, commands in rows_with("Flag", "Commands"):
        prefix = "topology " if page == "topology-queries.md" else ""
        for name in re.findall(FLAG, cell):
            documented[name].update(queries if commands == "all" else
                                    (prefix + command for command in commands.split(", ")))
    assert "--run-dir" in documented
    assert documented == {name: {command for command, flags in flags_by_command().items()
                                 if name in flags} for name in documented}


def test_the_defaults_are_those_of_the_help():
    compared = []
    for page, cell, default in rows_with("Flag", "Default"):
        for name in re.findall(FLAG, cell):
            stated = {word for flags in flags_by_command().values() if name in flags
                      for word in re.findall(r"\(default (?!none)([a-z0-9/:.-]+)\)",
                                             flags[name].help)}
            if stated:
                compared.append((page, name, bool(stated & set(re.findall("`(.*?)`", default)))))
    assert len(compared) > 10 and [case for case in compared if not case[2]] == []


def test_a_command_line_has_only_flags_of_its_command():
    commands = flags_by_command()
    used = [(page, command, name) for page, text in PAGES.items()
            for command, rest in re.findall(rf"wattle ({'|'.join(commands)})\b([^`|;&\n]*)", text)
            for name in re.findall(FLAG, rest)]
    assert used and [use for use in used if use[2] not in commands[use[1]]] == []


def test_a_flag_in_the_text_is_real():
    ours = "".join(path.read_text() for pattern in ("scripts/*", "bench/*.py", "examples/*/*.py")
                   for path in CHECKOUT.glob(pattern) if path.is_file())
    known = {*real_flags(), *OF_OTHER_PROGRAMS, *re.findall(FLAG, ours)}
    assert [(page, name) for page, text in PAGES.items()
            for name in re.findall(f"`({FLAG})", text) if name not in known] == []
