"""The plain manifest on a real node, with the one feature that needs further mounts."""

import pytest

from lab.bench import BINARY, CHECKOUT
from lab.objects import config, power
from lab.wait import eventually
from package.node import NAME
from package.tools import run

pytestmark = pytest.mark.root

MODEL = "xeon-msr"


def test_the_manifest_sets_the_uncore_by_msr_and_is_removed_by_hand(release):
    machine, originals = release.machine, release.machine.snapshot()
    manifest = run(CHECKOUT / "scripts/manifest", "--values", release.values,
                   "--set=agent.allowMsr=true")
    release.prepare_cluster()
    release.api.create(config(), power("Uncore", NAME, sysMin=1400000, sysMax=2000000))
    mine = release.power_objects()

    release.kubectl("apply", "-f", "-", stdin=manifest)
    release.await_agent()
    eventually(lambda: machine.uncore_msr(0) & 0x7F7F, 14 << 8 | 20)

    release.node.run(BINARY, "uninstall", "--operator", "wattle-operator")
    release.kubectl("delete", "--ignore-not-found", "-f", "-", stdin=manifest)
    assert machine.changes(originals) == {}
    assert release.power_objects() == mine
    eventually(release.remains, [])
