"""What every black-box suite shares."""

import os
import shutil
import tempfile
from pathlib import Path

import pytest

from lab.bench import BINARY, Bench

ROOMY_BYTES = 2 << 30


def pytest_runtest_setup(item):
    if item.get_closest_marker("root") and os.geteuid() != 0:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("needs root")


@pytest.fixture(scope="session")
def scratch():
    """In memory if there is room, and open to the unprivileged workers."""
    memory = Path("/dev/shm")
    roomy = memory.is_dir() and shutil.disk_usage(memory).free > ROOMY_BYTES
    os.umask(0o022)
    with tempfile.TemporaryDirectory(prefix="wattle-", dir=memory if roomy else None) as home:
        os.chmod(home, 0o755)
        yield Path(home)


@pytest.fixture
def bench(scratch):
    assert BINARY.is_file(), f"{BINARY} is not built: use scripts/test"
    home = scratch / "test"
    home.mkdir()
    bench = Bench(home)
    yield bench
    try:
        bench.close()
    finally:
        shutil.rmtree(home)
