"""`wattle uninstall` where no agent is left. tests/package has it with running ones."""

from lab.objects import power, profile


def test_generated_objects_go_and_a_refusal_is_reported(api, bench, proxy, via_proxy):
    api.create(profile("mine", 1000, 2000), *(power("PowerNode", f"n{n}") for n in range(101)))
    refusal = proxy.refuse(lambda request: request.method == "DELETE", 403)
    done = bench.run("uninstall", "--kubeconfig", via_proxy, "--timeout=0")
    assert (done.returncode, refusal.times) == (2, 0) and "HTTP 403" in done.stderr

    assert bench.run("uninstall", "--kubeconfig", via_proxy).returncode == 0
    assert (api.names("PowerNode"), api.names("PowerProfile")) == (set(), {"mine"})
