"""Rewrites the generated files that are stale."""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path

from . import chart, crds, field_tables, flags

ROOT = Path(__file__).resolve().parents[2]

# Each gives the wanted text of whole files, by path. One may read what those before it wrote, so
# two can each fill their own part of a page.
GENERATORS: list[Callable[[Path], dict[Path, str]]] = [
    crds.outputs,
    field_tables.outputs,
    flags.outputs,
    chart.kinds_helper,
    chart.copies,
    chart.manifests,
]


def update(check_only: bool) -> bool:
    """Returns whether any file was stale."""
    any_stale = False
    for generator in GENERATORS:
        for name, text in generator(ROOT).items():
            path = ROOT / name
            if path.exists() and path.read_text(encoding="utf-8") == text:
                continue
            any_stale = True
            if check_only:
                print(f"{path.relative_to(ROOT)} is stale; run scripts/generate", file=sys.stderr)
            else:
                path.parent.mkdir(exist_ok=True)
                path.write_text(text, encoding="utf-8")
                print(f"Wrote {path.relative_to(ROOT)}")
    return any_stale


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/generate", description=__doc__)
    parser.add_argument("--check", action="store_true",
                        help="write nothing, and exit with 1 if a file is stale")
    check_only = parser.parse_args().check
    try:
        any_stale = update(check_only)
    except (OSError, ValueError) as error:
        print(f"{parser.prog}: {error}", file=sys.stderr)
        return 2
    return 1 if check_only and any_stale else 0


if __name__ == "__main__":
    sys.exit(main())
