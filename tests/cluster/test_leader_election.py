"""Several operators, of which one writes."""

import pytest

from lab.objects import BASE_PROFILES, config
from lab.wait import eventually, eventually_says, steadily

LEASE = "power-operator-6846766c"


def holder(api):
    return api.spec("Lease", LEASE).get("holderIdentity", "")


@pytest.mark.parametrize("end", ["kill", "stop"])
def test_a_standby_takes_over_from_the_leader(site, api, proxy, via_proxy, end):
    leader = site.operator("--enable-leader-election")
    eventually_says(leader.lines, "now the leader")
    first = holder(api)

    standby = site.operator("--enable-leader-election", kubeconfig=via_proxy)
    eventually(lambda: len(proxy.watches("powerconfigs")), 1)
    api.create(config())
    eventually(lambda: api.names("PowerProfile"), set(BASE_PROFILES))
    steadily(proxy.writes, [])

    getattr(leader, end)()
    if end == "stop":
        assert holder(api) != first, "a leader that stops hands the lease back"
    api.edit("PowerConfig", "power-config", powerProfiles=["power"])
    eventually(lambda: api.names("PowerProfile"), {"power"}, 60)
    eventually_says(standby.lines, "now the leader")
    assert holder(api) not in ("", first)
    assert api.spec("Lease", LEASE)["leaseTransitions"] == 1


def test_a_restarted_worker_keeps_its_supervisors_lease(site, api):
    operator = site.operator("--enable-leader-election")
    eventually_says(operator.lines, "now the leader")
    first = holder(api)
    operator.signal_worker("api")
    api.create(config())
    eventually(lambda: api.names("PowerProfile"), set(BASE_PROFILES))
    assert (holder(api), api.spec("Lease", LEASE)["leaseTransitions"]) == (first, 0)


def test_a_lease_that_kpm_holds_is_respected(site, api, proxy, via_proxy):
    api.create(config(), {"kind": "Lease", "metadata": {"name": LEASE},
                          "spec": {"holderIdentity": "kpm", "leaseDurationSeconds": 3600}})
    site.operator("--enable-leader-election", kubeconfig=via_proxy)
    eventually(lambda: len(proxy.lists(LEASE)) >= 2)
    assert proxy.writes() == []
    api.delete("Lease", LEASE)
    eventually(lambda: api.names("PowerProfile"), set(BASE_PROFILES))
