"""Prints YAML for people to read."""

import yaml

WIDTH = 90
FOLD_ABOVE = 70


class Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: object) -> bool:
        return True


def represent_text(dumper: Dumper, text: str) -> yaml.Node:
    style = ">" if len(text) > FOLD_ABOVE else None
    return dumper.represent_scalar("tag:yaml.org,2002:str", text, style)


def represent_list(dumper: Dumper, items: list[object]) -> yaml.Node:
    on_one_line = all(isinstance(item, str) for item in items) and len(str(items)) <= FOLD_ABOVE
    return dumper.represent_sequence("tag:yaml.org,2002:seq", items, on_one_line)


Dumper.add_representer(str, represent_text)
Dumper.add_representer(list, represent_list)


def generated_yaml(document: object, source: str) -> str:
    body: str = yaml.dump(document, Dumper=Dumper, sort_keys=False, width=WIDTH)
    return f"# Generated from {source} by scripts/generate; do not edit.\n{body}"
