import os
import subprocess
from pathlib import Path

import pytest

from lab.api import Api


@pytest.fixture(scope="session")
def real_node():
    assert "REAL_NODE" in os.environ, "not inside tests/node/real-node: use scripts/test node"
    return Path(os.environ["REAL_NODE"])


@pytest.fixture(scope="session")
def api(real_node):
    api = Api("192.0.2.1", 443, real_node / "apiserver.crt")
    api.install()
    return api


@pytest.fixture
def share_kubelet(bench):
    """Shows a simulated machine the real kubelet's socket and configuration."""
    def share(host):
        directory = host.machine.root / "var/lib/kubelet"
        directory.mkdir(parents=True)
        subprocess.run(["mount", "--bind", "/var/lib/kubelet", directory], check=True)
        bench.cleanup.callback(subprocess.run, ["umount", "--recursive", directory], check=True)
    return share
