import pytest

from lab.objects import SHARED, shared_pool
from lab.standalone import Standalone


@pytest.fixture
def host(bench):
    """A 16-CPU Xeon of 1000-4000 MHz, with no manifests and no agent yet."""
    return Standalone(bench)


@pytest.fixture
def pooled(host):
    """The same with its agent running, CPUs 0 and 1 reserved, and the rest shared."""
    host.apply(*shared_pool())
    host.start()
    assert host.machine.mhz(*range(2, 16)) == {SHARED}
    return host
