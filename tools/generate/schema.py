"""Reads config/schema/power.yaml, whose header explains its keywords."""

import json
from pathlib import Path
from typing import Any

import yaml

SOURCE = "config/schema/power.yaml"

Node = dict[str, Any]


def load(root: Path) -> Node:
    schema: Node = yaml.safe_load((root / SOURCE).read_text(encoding="utf-8"))
    return schema


def as_typed(value: object) -> str:
    """A value as it would be typed after a flag."""
    if isinstance(value, dict):
        return ",".join(f"{key}={as_typed(member)}" for key, member in value.items())
    return value if isinstance(value, str) else json.dumps(value)


def default_text(field: Node) -> str:
    if "x-default-text" in field:
        return str(field["x-default-text"])
    return f"`{as_typed(field['x-default'])}`" if "x-default" in field else ""


def range_text(field: Node) -> str:
    if "maximum" in field:
        return f"{field['minimum']} to {field['maximum']}"
    return str(field.get("x-range", ""))


def full_description(field: Node) -> str:
    """The description, with the range and the default, in Markdown."""
    facts = {"Range": range_text(field), "Default": default_text(field)}
    return " ".join([field["description"],
                     *(f"{name}: {text}." for name, text in facts.items() if text)])
