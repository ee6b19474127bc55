"""The flags in docs/commands.md and in the man page, from the table in manager/cli/flags.def."""

import re
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROW = re.compile(r"""
    (?: ^/\* (?P<note> (?:(?!\*/).)* ) \*/\n )?
    ^FLAG\( "(?P<name>[\w-]+)", \s+ (?P<commands>[\w\s|]+), \s+ (?P<type>\w+), \s+ \w+, \s+
    (?: "(?P<value>[^"]*)" | NULL ), \s+ (?: "(?P<help>[^"]*)" | NULL )
    (?P<attributes> (?: ,\s+ \.\w+\ =\ (?: "[^"]*" (?:\ WATTLE_VERSION)? | '\w' ) )* ) \)$
""", re.MULTILINE | re.DOTALL | re.VERBOSE)


@dataclass
class Flag:
    names: list[str]  # as typed, with their dashes
    commands: list[str]
    value: str  # what the help calls the value; empty for a switch
    default: str  # Markdown; empty if there is none
    sentences: list[str]  # Markdown


def read_command_sets(header: str) -> dict[str, list[str]]:
    """The commands that each constant of enum command_id stands for."""
    sets: dict[str, list[str]] = {}
    for constant, value in re.findall(r"^    (\w+) = (.*),$", header, re.MULTILINE):
        if "<<" in value:
            sets[constant] = [constant.removeprefix("COMMAND_").lower().replace("_", " ")]
        else:
            sets[constant] = commands_in(value, sets)
    return sets


def commands_in(expression: str, sets: dict[str, list[str]]) -> list[str]:
    """The commands of an expression such as `DAEMONS | COMMAND_PLAN`, in the order of the enum."""
    named = {command for constant in expression.split("|") for command in sets[constant.strip()]}
    return [commands[0] for commands in sets.values()
            if len(commands) == 1 and commands[0] in named]


def as_markdown(help_text: str) -> str:
    """Sets flags, variables and wildcards as code."""
    return re.sub(r"(?<![\w-])(--[a-z-]+|\$[A-Z_]+|\*)", r"`\1`", help_text)


def describe_default(attributes: dict[str, str], flag_type: str) -> str:
    if "operator_preset" in attributes:
        return f"`{attributes['preset']}`, and `{attributes['operator_preset']}` for the operator"
    if "preset" in attributes:
        return f"`{attributes['preset']}`"
    if "host_preset" in attributes:
        return f"`{attributes['host_preset']}` below `--host-root`"
    if "computed" in attributes:
        return as_markdown(attributes["computed"])
    return "`false`" if flag_type == "SWITCH" else ""


def read_flag(row: re.Match[str], sets: dict[str, list[str]]) -> Flag:
    attributes = {key: text + "VERSION" * bool(version) for key, _, text, version in re.findall(
        r"""\.(\w+) = (["'])(.*?)\2( WATTLE_VERSION)?""", row["attributes"])}
    letter = [f"-{attributes['letter']}"] if "letter" in attributes else []
    sentences = [as_markdown(row["help"][0].upper() + row["help"][1:]) + "."]
    if row["type"] == "LIST":
        sentences.append("May be repeated.")
    if row["note"]:
        sentences += re.split(r"(?<=\.) ", " ".join(row["note"].replace("\n *", " ").split()))
    return Flag([*letter, f"--{row['name']}"], commands_in(row["commands"], sets),
                row["value"] or "", describe_default(attributes, row["type"]), sentences)


def read_flags(root: Path) -> list[Flag]:
    sets = read_command_sets((root / "manager/cli/command_line.h").read_text())
    table = (root / "manager/cli/flags.def").read_text()
    rows = list(ROW.finditer(table))
    if unread := set(re.findall(r'FLAG\(\s*"(.*?)"', table)) - {row["name"] for row in rows}:
        raise ValueError(f"flags.def: cannot read the rows of {', '.join(sorted(unread))}")

    flags: list[Flag] = []
    for row in rows:
        if row["help"]:
            flags.append(read_flag(row, sets))
        else:
            flags[-1].names.append(f"--{row['name']}")
    return flags


def markdown_table(flags: list[Flag]) -> str:
    lines = ["| Flag | Commands | Default | Meaning |", "|---|---|---|---|"]
    for flag in flags:
        names = ", ".join(f"`{name} {flag.value}`" if flag.value and name.startswith("--")
                          else f"`{name}`" for name in flag.names)
        cells = names, ", ".join(flag.commands), flag.default, " ".join(flag.sentences)
        lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
    return "\n".join(lines)


def mdoc_names(names: list[str]) -> str:
    """The arguments of .Fl, which adds one dash itself."""
    return " , ".join(name[1:] for name in names)


def mdoc_list(flags: list[Flag], command: str) -> str:
    names = [name for flag in flags if command in flag.commands
             for name in flag.names if name.startswith("--")]
    lines = textwrap.wrap(", ".join(name[1:] for name in names), 85, break_on_hyphens=False)
    return "\n".join(".Fl " + line.replace(",", " ,") for line in lines) + " ."


def mdoc_entry(flag: Flag) -> str:
    value = (f" Cm {flag.value.replace('|', ' | ')}" if "|" in flag.value
             else f" Ar {flag.value}" if flag.value else "")
    lines = [f".It Fl {mdoc_names(flag.names)}{value}"]
    for sentence in flag.sentences + [f"The default is {flag.default}."] * bool(flag.default):
        lines += textwrap.wrap(sentence.replace("`", ""), 78, break_on_hyphens=False)
    return "\n".join(lines).replace("--", r"\-\-")


def fill(page: str, comment: str, subject: str, text: str) -> str:
    """Replaces what lies between two markers. `comment` formats a comment of the page's kind."""
    begin = comment.format(f"BEGIN generated from flags.def: {subject}") + "\n"
    end = comment.format("END generated")
    start = page.index(begin) + len(begin)
    return f"{page[:start]}{text}\n{page[page.index(end, start):]}"


def outputs(root: Path) -> dict[Path, str]:
    flags = read_flags(root)
    docs_path, manual_path = root / "docs/commands.md", root / "packaging/wattle.8"

    docs = fill(docs_path.read_text(), "<!-- {} -->", "flags", markdown_table(flags))
    manual = fill(manual_path.read_text(), r'.\" {}', "options", "\n".join(map(mdoc_entry, flags)))
    for command in {command for flag in flags for command in flag.commands}:
        manual = fill(manual, r'.\" {}', command, mdoc_list(flags, command))
    return {docs_path: docs, manual_path: manual}
