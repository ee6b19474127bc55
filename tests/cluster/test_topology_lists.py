"""`wattle topology` and the NodeResourceTopology CRDs on a real API server."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from lab.nrt import (CRANE, K8S, OLD_K8S, collection, crane_nrt, crd, k8s_nrt, listing,
                     serve)
from lab.wait import eventually

PLURAL = "noderesourcetopologies"


@pytest.fixture(autouse=True)
def restore_crds(api):
    """These tests decide what is served, on a cluster that others use after them."""
    yield
    serve(api, crd("k8s"), crd("crane"))


@pytest.fixture
def topology(bench, via_proxy):
    return lambda *arguments: bench.run("topology", *arguments, "--kubeconfig", via_proxy)


def create(api, *items):
    for item in items:
        api.call("POST", collection(item["apiVersion"]), item)


def test_whichever_group_is_served_is_read(api, topology):
    serve(api)
    done = topology("show")
    assert done.returncode == 2 and "serves no NodeResourceTopology" in done.stderr

    serve(api, crd("crane"))
    create(api, crane_nrt("bird", 2, 8))
    assert topology("fit", "cpu=8", "--policy=SingleNUMANodePodLevel").stdout == "bird\n"
    assert "in topology.node.k8s.io" in topology("show", "--group=k8s").stderr

    serve(api, crd("k8s", only_version="v1alpha1"))
    create(api, k8s_nrt("old", 3, api_version=OLD_K8S, topologyPolicies=["None"]))
    assert topology("pad", "old", "--leave=cpu=1").stdout == "node-0 cpu=2\n"


def test_lists_are_paged_and_a_group_may_be_forbidden(api, proxy, topology):
    serve(api, crd("k8s"), crd("crane"))
    names = [f"n{n:03}" for n in range(102)]
    create(api, *(k8s_nrt(name, 4) for name in names), crane_nrt("n000", 1), crane_nrt("bird", 4))
    assert topology("fit", "cpu=4").stdout.split() == [*names, "bird"]
    assert ["continue" in request.query for request in proxy.lists(PLURAL)] == [False, True, False]
    assert topology("show", "n101", "--max-allocatable=cpu").stdout == "16\n"
    assert proxy.lists(PLURAL)[-1].query["fieldSelector"] == "metadata.name=n101"

    proxy.refuse(lambda request: "continue" in request.query, 500)
    done = topology("fit", "cpu=4")
    assert (done.returncode, done.stdout) == (2, "") and "HTTP 500" in done.stderr

    proxy.refuse(lambda request: CRANE in request.path, 403, times=2)
    assert topology("fit", "cpu=4").stdout.split() == names
    assert "HTTP 403" in topology("fit", "cpu=4", "--group=crane").stderr
    api.call("DELETE", collection(K8S))


def test_wait(cluster, api, bench, proxy, topology):
    serve(api, crd("k8s"))
    create(api, k8s_nrt("a", 8, 8), k8s_nrt("b", 8))
    whole, only_a = bench.home / "whole.yaml", bench.home / "a.json"
    whole.write_text(cluster.kubectl("get", "node-res-topo", "-o", "yaml"))
    only_a.write_text(json.dumps(k8s_nrt("a", "8000m", "8")))

    api.call("PATCH", f"{collection(K8S)}/a", {"metadata": {"labels": {"not": "a-zone"}}})
    for before in (whole, only_a):
        done = topology("wait", before, "--timeout=50ms")
        assert (done.returncode, done.stdout) == (1, "") and "timed out" in done.stderr

    proxy.requests.clear()
    with ThreadPoolExecutor() as pool:
        waiting = pool.submit(topology, "wait", whole, "--timeout=1m")
        eventually(lambda: len(proxy.lists(PLURAL)) > 1)
        api.call("PATCH", f"{collection(K8S)}/b", {"zones": k8s_nrt("b", 6)["zones"]})
    assert (waiting.result().returncode, waiting.result().stdout) == (0, "b\n")

    create(api, k8s_nrt("c", 1))
    assert json.loads(topology("wait", whole, "-o", "json").stdout) == {"changed": ["b", "c"]}
    assert topology("wait", only_a, "--timeout=1ms").returncode == 1

    api.call("DELETE", f"{collection(K8S)}/a")
    done = topology("wait", whole)
    assert done.returncode == 2 and "a has gone" in done.stderr
    whole.write_text(json.dumps(listing()))
    assert topology("wait", whole).stdout == "b\nc\n"


def test_the_crds_keep_every_field_and_refuse_a_bad_quantity(api):
    serve(api, crd("k8s"), crd("crane"))
    pairs = [{"name": "key", "value": "text"}]
    shared = {"parent": "socket0", "costs": [{"name": "other", "value": 21}]}
    k8s = k8s_nrt("a", 4, topologyPolicies=["None"], attributes=pairs)
    k8s["zones"][0] |= shared | {"attributes": pairs}
    crane = crane_nrt("a", "6500m", topologyManagerPolicy="None")
    crane |= {"reserved": {"cpu": "1500m"}, "attributes": {"key": ""}}
    crane["zones"][0] |= shared | {"attributes": {"key": "text"}}
    crane["zones"][0]["resources"]["reservedCPUNums"] = 2

    for item in (k8s, crane):
        stored = api.call("POST", collection(item["apiVersion"]), item)
        assert stored | {"metadata": item["metadata"]} == item
    assert api.call("GET", f"{collection(OLD_K8S)}/a")["zones"] == k8s["zones"]
    for item in (k8s_nrt("b", "4GB"), crane_nrt("b", "4GB")):
        assert api.attempt("POST", collection(item["apiVersion"]), item)[0] == 422
