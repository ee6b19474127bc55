import contextlib

import pytest

from lab.cluster import Cluster
from lab.objects import BASE_PROFILES, SHARED, config, shared_pool
from lab.proxy import Proxy
from lab.site import Site
from lab.wait import eventually


@pytest.fixture(scope="session")
def cluster(scratch):
    with contextlib.ExitStack() as cleanup:
        yield Cluster(scratch / "cluster", cleanup)


@pytest.fixture
def api(site):
    return site.api


@pytest.fixture
def site(cluster, bench):
    return Site(bench, cluster)


@pytest.fixture
def proxy(site):
    return site.bench.cleanup.enter_context(contextlib.closing(Proxy(site.cluster)))


@pytest.fixture
def via_proxy(site, proxy):
    """A kubeconfig that leads through the proxy."""
    return site.cluster.write_kubeconfig(site.bench.folder() / "kubeconfig", proxy.port)


@pytest.fixture
def bare(site, api):
    """node-a, a 16-CPU Xeon of 1000-4000 MHz, with its agent, an operator and the base profiles."""
    node = site.node()
    api.create(config())
    site.operator()
    node.start()
    eventually(lambda: set(node.capacity()), set(BASE_PROFILES))
    return node


@pytest.fixture
def node(api, bare):
    """The same with CPUs 0 and 1 reserved, and the rest shared."""
    api.create(*shared_pool())
    eventually(lambda: (bare.machine.mhz(*range(2, 16)), bare.machine.epp(15)), ({SHARED}, "power"))
    return bare


@pytest.fixture
def waiting(site, api):
    """node-a with the same objects, but with no operator, and no agent yet."""
    api.create(config(), *shared_pool())
    return site.node()
