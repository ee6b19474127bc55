"""The packaged unit under a real systemd, before the node runs any pod."""

import pytest

from vm.node import CPUS, STOCK, soon

pytestmark = pytest.mark.root

EXAMPLES = "/usr/local/share/doc/wattle/examples"
POOL, CAPPED = CPUS - {0, 1}, (1000, 2000)


def test_the_unit_tunes_outlives_a_crash_and_restores(node):
    node.run(f"mkdir /etc/wattle; cd {EXAMPLES}; cp config.yaml shared-pool.yaml /etc/wattle")
    node.run("systemctl start wattle")
    soon(lambda: node.limits_of(POOL), {CAPPED})

    node.run("systemctl kill --signal=KILL wattle")
    soon(lambda: node.run("systemctl show --value -p NRestarts wattle"), "1")
    soon(lambda: node.guest.attempt("busybox wget -qO- http://127.0.0.1:10001/readyz")[0], 0)

    node.run("systemctl stop wattle")
    assert node.limits_of(CPUS) == {STOCK}
    assert node.run("systemctl show --value -p Result wattle") == "success"
