import contextlib
import tempfile
from pathlib import Path

import pytest

from package.node import RealNode
from package.release import Release


@pytest.fixture(scope="session")
def real_node(scratch):
    with contextlib.ExitStack() as cleanup:
        yield RealNode(scratch, cleanup)


@pytest.fixture(scope="module")
def release(request, real_node, scratch):
    """Not installed yet. A module may name its machine in MODEL."""
    release = Release(real_node, Path(tempfile.mkdtemp(dir=scratch)),
                      getattr(request.module, "MODEL", "xeon-small"))
    yield release
    release.close()
