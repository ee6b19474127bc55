"""Refuses an #include that points the wrong way. docs/architecture.md has the rules."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

# The folders of common/ and include/wattle/. Each may include itself and those before it.
LAYERS = ("base", "json", "kube", "table", "machine", "model", "plan", "admission", "cgroup",
          "worker", "client")

# The rows name controls, so table/ takes their enumeration from the layer above it.
EXCEPTIONS = {("table", Path("include/wattle/machine/controls.def"))}


def module_of(path: Path) -> tuple[str, str]:
    """The top-level folder, with include/ counted as common/, and the module within it."""
    if path.parts[:2] == ("include", "wattle"):
        return "common", path.parts[2]
    return path.parts[0], Path(path.parts[1]).stem


def objection(source: Path, header: Path) -> str | None:
    (top, module), (header_top, header_module) = module_of(source), module_of(header)
    if top == "manager" or (top, module) == (header_top, header_module):
        return None
    if header_top != "common":
        return f"{top}/{module} may not include {header_top}/{header_module}"
    if top == "workers" or (module, header) in EXCEPTIONS:
        return None
    if LAYERS.index(header_module) > LAYERS.index(module):
        return f"the layer {module} is below {header_module}, and may not include it"
    return None


def resolve(root: Path, source: Path, name: str) -> Path | None:
    """As the compiler would. None for a header from outside the project."""
    candidates = (Path(os.path.normpath(folder / name))
                  for folder in (source.parent, Path("include"), Path()))
    return next((header for header in candidates if (root / header).is_file()), None)


def check(root: Path, source: Path) -> Iterator[str]:
    top, module = module_of(source)
    if top == "common" and module not in LAYERS:
        yield f"{source}: {module} is none of the layers"
        return
    for number, line in enumerate((root / source).read_text().splitlines(), 1):
        named = re.match(r'\s*#\s*include\s*["<](.+)[">]', line)
        header = resolve(root, source, named[1]) if named else None
        if header and (cause := objection(source, header)):
            yield f"{source}:{number}: {cause}"


def main(root: Path) -> int:
    sources = [path.relative_to(root) for top in ("common", "include", "workers", "manager")
               for path in sorted((root / top).rglob("*")) if path.is_file()]
    findings = [finding for source in sources for finding in check(root, source)]
    for finding in findings:
        print(finding, file=sys.stderr)
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).resolve().parents[1]))
