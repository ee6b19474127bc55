"""`wattle topology` on zones with a parent, whose figures include those of its children."""

import json

import pytest

from lab.nrt import K8S


def zone(name, kind, parent=None, **free):
    """Each has twice what is free."""
    return {"name": name, "type": kind, **({"parent": parent} if parent else {}),
            "resources": [{"name": resource, "capacity": 2 * amount, "allocatable": 2 * amount,
                           "available": amount} for resource, amount in free.items()]}


def sockets(root=12, first=6, second=6):
    """Only the root lists memory. It comes between its children."""
    return [zone("a", "Socket", "root", cpu=first), zone("root", "Machine", cpu=root, memory=100),
            zone("b", "Socket", "root", cpu=second)]


CORES = [zone("socket", "Socket", cpu=8), zone("node-0", "Node", "socket", cpu=4),
         zone("node-1", "Node", "socket", cpu=4),
         *(zone(f"core-{n}", "Core", f"node-{n // 2}", cpu=2) for n in range(4))]
ORPHANS = [zone("a", "Node", "unlisted", cpu=6), zone("b", "Node", "unlisted", cpu=6)]
BARE_PARENT = [zone("unlisted", "Socket"), *ORPHANS]
BARE_CHILD = [zone("a", "Socket", cpu=6), zone("cache", "Cache", "a")]
ONE_SIDED = [zone("root", "Machine", cpu=8, gpu=1), zone("a", "Node", "root", cpu=2, gpu=1),
             zone("b", "Node", "root", cpu=6)]


@pytest.fixture
def write(bench):
    def write(zones):
        path = bench.folder() / "nrt.json"
        path.write_text(json.dumps({"apiVersion": K8S, "kind": "NodeResourceTopology",
                                    "metadata": {"name": "tree"}, "zones": zones}))
        return path
    return write


@pytest.fixture
def report(bench):
    return lambda *arguments: json.loads(bench.run("topology", *arguments, "-o", "json").stdout)


@pytest.mark.parametrize("zones, total", [
    (sockets(), {"cpu": "12", "memory": "100"}), (CORES, {"cpu": "8"}), (ORPHANS, {"cpu": "12"}),
    (BARE_PARENT, {"cpu": "12"}), (ONE_SIDED, {"cpu": "8", "gpu": "1"}),
], ids=["sockets", "cores", "orphans", "bare parent", "one-sided"])
def test_a_nodes_total_counts_everything_once(report, write, zones, total):
    assert report("fit", "cpu=1", "--scope", "node", "-f", write(zones))["nodes"] == [
        {"name": "tree", "available": total}]


@pytest.mark.parametrize("zones, requests, names", [
    (sockets(), "cpu=10", []),
    (sockets(), "cpu=6,memory=100", ["a", "b"]),
    (sockets(), "cpu=1,memory=101", []),
    (sockets(root=3), "cpu=4", []),
    (CORES, "cpu=2", ["node-0", "node-1"]),
    (CORES, "cpu=5", []),
    (BARE_CHILD, "cpu=6", ["a"]),
    (ONE_SIDED, "cpu=4,gpu=1", []),
])
def test_a_group_of_zones_is_not_one_zone(report, write, zones, requests, names):
    assert [found["name"] for node in report("fit", requests, "-f", write(zones))["nodes"]
            for found in node["zones"]] == names


def test_zones_are_counted_measured_and_padded_without_their_group(report, write):
    path = write(sockets())
    assert report("fit", "cpu=1", "--zones", "2", "-f", path)["nodes"]
    assert report("show", "--max-allocatable", "cpu", "-f", path)["nodes"] == [
        {"name": "tree", "maxAllocatable": "12"}]
    assert [found.get("parent") for found in report("show", "-f", path)["nodes"][0]["zones"]] == [
        "root", None, "root"]
    path = write([zone("root", "Machine", cpu=12, memory=8),
                  *(zone(name, "Socket", "root", cpu=6, memory=4) for name in "ab")])
    assert report("pad", "tree", "--leave", "cpu=2", "-f", path)["zones"] == {
        "a": {"cpu": "6", "memory": "4"}, "b": {"cpu": "4"}}


def test_what_a_zone_paid_is_not_paid_again_by_its_parent(report, write):
    files = write(sockets()), write(sockets(root=8, second=2))
    assert report("diff", *files, "--consumed", "cpu=4")["paid"] == [{"node": "tree", "zone": "b"}]
    assert report("diff", *files, "--consumed", "cpu=4", "--scope", "node")["paid"]
    assert report("diff", *files, "--consumed", "cpu=5", "--scope", "node")["paid"] == []


@pytest.mark.parametrize("parents, words", [
    ([0], "within itself"), ([1, 0], "within itself"), ([1, 2, 1], "a cycle"),
    (range(1, 11), "limit of 8"),
])
def test_a_cycle_or_too_deep_a_tree_is_refused(bench, write, parents, words):
    done = bench.run("topology", "show", "-f", write(
        [zone(f"z{n}", "Node", f"z{parent}", cpu=1) for n, parent in enumerate(parents)]))
    assert done.returncode == 2 and "zone z0: parent: " in done.stderr and words in done.stderr
