"""The linter for includes, on trees of two files."""

import subprocess
import sys

import pytest

from lab.bench import CHECKOUT


@pytest.mark.parametrize("source, header, spelling, allowed", [
    ("common/plan/a.c", "include/wattle/model/b.h", "wattle/model/b.h", True),
    ("common/model/a.c", "include/wattle/plan/b.h", "wattle/plan/b.h", False),
    ("include/wattle/base/a.h", "common/json/b.h", "../../../common/json/b.h", False),
    ("common/client/a.c", "workers/api/b.h", "workers/api/b.h", False),
    ("workers/hardware/backends/a.c", "workers/hardware/b.h", "../b.h", True),
    ("workers/pod.c", "workers/hardware/b.h", "hardware/b.h", False),
    ("workers/api/a.c", "manager/b.h", "manager/b.h", False),
    ("manager/cli/a.c", "workers/hardware/b.h", "workers/hardware/b.h", True),
])
def test_an_include_points_one_way(tmp_path, source, header, spelling, allowed):
    for name, text in (source, f'#include <stdio.h>\n#include "{spelling}"\n'), (header, ""):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    done = subprocess.run([sys.executable, CHECKOUT / "tools/check_includes.py", tmp_path],
                          capture_output=True, text=True)
    assert (done.returncode == 0, f"{source}:2: " not in done.stderr) == (allowed, allowed)
