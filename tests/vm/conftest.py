"""The node boots once. Each module starts the agent with objects of its own."""

import contextlib

import pytest

from package.control_plane import ControlPlane
from vm.node import VirtualNode
from vm.release import Release


@pytest.fixture(scope="session")
def node(tmp_path_factory):
    with contextlib.ExitStack() as cleanup:
        node = VirtualNode(ControlPlane(cleanup), tmp_path_factory.mktemp("vm"))
        cleanup.callback(node.guest.close)
        yield node


@pytest.fixture(scope="session")
def release(node):
    return Release(node)


@pytest.fixture
def pods(release):
    return release.pods
