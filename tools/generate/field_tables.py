"""The docs' tables of fields, from the schema. A page asks for one with a pair of comments:

    <!-- fields of PowerProfile.spec.cpuScalingPolicy: Field, Default, Range, Meaning -->
    <!-- end of fields -->

The subject is a kind, a field of one, or `status` for the fields that all kinds share. The names
after the colon are the columns.
"""

import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from . import schema
from .schema import Node

START, END = "<!-- fields of ", "<!-- end of fields -->"
TABLE = re.compile(rf"^({START}(\S+): (.*) -->\n)(?:\|.*\n|\n)*{END}$", re.MULTILINE)
SCALARS = {"string": "string", "integer": "int", "number": "number", "boolean": "bool"}

Row = dict[str, str]


def element(field: Node) -> Node:
    """The schema of a list's items, or else the field itself."""
    items: Node = field.get("items", field)
    return items


def type_text(field: Node) -> str:
    item = element(field)
    if "x-type" in field:
        return str(field["x-type"])
    if field.get("x-collapse"):
        names = ", ".join(name + "*" * (name in item.get("required", []))
                          for name in item["properties"])
        return f"`{{{names}}}`" if item is field else f"list of `{{{names}}}`"
    if field.get("x-kubernetes-int-or-string"):
        return "int or string"
    if field.get("format") == "date-time":
        return "RFC 3339"
    if field["type"] == "array":
        return f"{SCALARS[item['type']]}s" if item["type"] in SCALARS else "list"
    return SCALARS.get(field["type"], "map" if "additionalProperties" in field else "object")


def link(field: Node, page: str) -> str:
    """To where the field is explained further, unless that is this page."""
    target = field.get("x-see", field.get("x-page", page))
    other_page = target.partition("#")[0]
    return "" if other_page == page else f"[{other_page}]({target})"


def has_rows_inside(field: Node, page: str) -> bool:
    return ("properties" in element(field) and not field.keys() & {"x-type", "x-collapse"}
            and field.get("x-page", page).partition("#")[0] == page)


def meaning(field: Node, page: str, columns: list[str]) -> str:
    """The description, and whatever has no column of its own."""
    text: str = field["description"] if "Default" in columns else schema.full_description(field)
    return f"{text} See {link(field, page)}." if link(field, page) else text


def rows(parent: Node, prefix: str, in_addition: bool, page: str,
         columns: list[str]) -> Iterator[Row]:
    fields = parent.get("properties", {})
    same_as = parent.get("x-same-as", {"fields": []})

    def is_addition(name: str) -> bool:
        return in_addition or "x-addition" in fields[name]

    def label(name: str, shown_prefix: str) -> str:
        return (f"`{shown_prefix}{name}`" + " †" * is_addition(name)
                + r" \*" * (name in parent.get("required", [])))

    for name, field in fields.items():
        if name in same_as["fields"]:
            continue
        expanded = has_rows_inside(field, page)
        if not expanded or "Meaning" in columns:
            yield {
                "Field": label(name, prefix),
                "Type": type_text(field),
                "Flag": f"`{field['x-flag']}`" if "x-flag" in field else "",
                "Default": schema.default_text(field),
                "Range": schema.range_text(field),
                "Meaning": meaning(field, page, columns),
                "See": link(field, page),
            }
        if expanded:
            inner_prefix = prefix + name + ("[]." if "items" in field else ".")
            yield from rows(element(field), inner_prefix, is_addition(name), page, columns)
    if same_as["fields"]:
        first, *others = same_as["fields"]
        labels = [label(first, prefix), *(label(name, "." * bool(prefix)) for name in others)]
        yield {**dict.fromkeys(columns, ""), "Field": ", ".join(labels),
               "Meaning": f"As in {same_as['where']}."}


def sections(api: Node, subject: str) -> list[tuple[Node, str]]:
    """The objects whose fields a table lists, each with the prefix of their names."""
    if subject == "status":
        return [(api["status"], "")]
    name, *path = subject.split(".")
    kind = api["kinds"][name]
    if not path:
        own_status = {key: field for key, field in kind["status"]["properties"].items()
                      if key not in api["status"]["properties"]}
        return [(kind["spec"], ""), ({"properties": own_status}, "status.")]
    parent = kind[path[0]]
    for key in path[1:]:
        parent = element(parent["properties"][key])
    return [(parent, "")]


def line(cells: list[str]) -> str:
    return "|" + "".join(" " + cell.replace("|", r"\|") + " |" if cell else " |" for cell in cells)


def table(api: Node, page: str, marker: re.Match[str]) -> str:
    subject, columns = marker[2], marker[3].split(", ")
    try:
        body = [line([row[column] for column in columns])
                for parent, prefix in sections(api, subject)
                for row in rows(parent, prefix, False, page, columns)]
    except KeyError as error:
        raise ValueError(f"docs/{page}: fields of {subject}: there is no {error}") from error
    return "\n".join([marker[1], line(columns), "|---" * len(columns) + "|", *body, "", END])


def outputs(root: Path) -> dict[Path, str]:
    api = schema.load(root)
    pages = {}
    for path in sorted(root.glob("docs/*.md")):
        text, count = TABLE.subn(partial(table, api, path.name), path.read_text(encoding="utf-8"))
        if count != len(re.findall(f"^{START}", text, re.MULTILINE)):
            raise ValueError(f"docs/{path.name}: only a table may be between {START}... and {END}")
        if count:
            pages[path] = text
    return pages
