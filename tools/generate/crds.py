"""config/crd/*.yaml, from the schema."""

import re
from pathlib import Path

from . import schema
from .schema import Node
from .yaml_text import generated_yaml

GROUP = "power.intel.com"
VERSION = "v1"

# Any other keyword is taken for a typing error. A CRD has these in this order.
OPENAPI_KEYWORDS = [
    "description", "type", "format", "x-kubernetes-int-or-string",
    "x-kubernetes-preserve-unknown-fields", "x-kubernetes-map-type", "x-kubernetes-list-type",
    "x-kubernetes-list-map-keys", "enum", "minimum", "maximum", "pattern", "maxLength", "maxItems",
    "minProperties", "maxProperties", "x-kubernetes-validations", "anyOf", "required",
    "example", "properties", "additionalProperties", "items",
]
OWN_KEYWORDS = [
    "x-addition", "x-default", "x-default-text", "x-range", "x-flag", "x-optional-in-files",
    "x-see", "x-page", "x-type", "x-collapse", "x-same-as",
]


def plain_text(markdown: str) -> str:
    """For `kubectl explain`. Code with spaces in it gets quotes, unless it is in braces."""
    text = re.sub(r"\[([^]]*)\]\([^)]*\)", r"\1", markdown)
    text = re.sub(r"`([^`]*)`",
                  lambda code: f'"{code[1]}"' if re.match(r"[^{].* ", code[1]) else code[1], text)
    return text.replace("**", "").replace(" †", "")


def openapi(field: Node, path: str) -> Node:
    if unknown := sorted(field.keys() - {*OPENAPI_KEYWORDS, *OWN_KEYWORDS}):
        raise ValueError(f"{schema.SOURCE}: {path}: unknown keyword {unknown[0]}")
    out = {keyword: field[keyword] for keyword in OPENAPI_KEYWORDS if keyword in field}
    if "description" in field:
        out["description"] = plain_text(schema.full_description(field))
    for keyword in field.keys() & {"items", "additionalProperties"}:
        out[keyword] = openapi(field[keyword], f"{path}[]")
    if "properties" in field:
        out["properties"] = {}
        for name, member in field["properties"].items():
            if "description" not in member:
                raise ValueError(f"{schema.SOURCE}: {path}.{name}: no description")
            out["properties"][name] = openapi(member, f"{path}.{name}")
    return out


def crd(name: str, kind: Node) -> Node:
    properties = {
        "apiVersion": {"description": f"The group and version: {GROUP}/{VERSION}.",
                       "type": "string"},
        "kind": {"description": f"The kind of object: {name}.", "type": "string"},
        "metadata": {"type": "object"},
        "spec": openapi(kind["spec"], f"{name}.spec"),
        "status": openapi(kind["status"], f"{name}.status"),
    }
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{kind['plural']}.{GROUP}"},
        "spec": {
            "group": GROUP,
            "scope": "Namespaced",
            "names": {"kind": name, "listKind": f"{name}List", "plural": kind["plural"],
                      "singular": name.lower(), "shortNames": [kind["shortName"]],
                      "categories": ["power"]},
            "versions": [{
                "name": VERSION,
                "served": True,
                "storage": True,
                "subresources": {"status": {}},
                "additionalPrinterColumns": kind["columns"],
                "schema": {"openAPIV3Schema": {"description": plain_text(kind["description"]),
                                               "type": "object", "properties": properties}},
            }],
        },
    }


def outputs(root: Path) -> dict[Path, str]:
    folder = root / "config/crd"
    files = {folder / f"{kind['plural']}.yaml": generated_yaml(crd(name, kind), schema.SOURCE)
             for name, kind in schema.load(root)["kinds"].items()}
    if strays := sorted(set(folder.glob("*.yaml")) - files.keys()):
        raise ValueError(f"{strays[0]} is of no kind in {schema.SOURCE}; delete it")
    return files
