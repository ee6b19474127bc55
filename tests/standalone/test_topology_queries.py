"""`wattle topology` on files."""

import json

import pytest
import yaml

from lab.nrt import CRANE, K8S, OLD_K8S, crane_nrt, k8s_nrt, listing

SINGLE_NODE = [{"name": "topologyManagerPolicy", "value": "single-numa-node"}]
CONFIG_MAP = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "other"}}


@pytest.fixture
def write(bench):
    def write(*documents):
        path = bench.folder() / "nrt.yaml"
        path.write_text(yaml.safe_dump_all(documents))
        return path
    return write


@pytest.fixture
def ask(bench):
    def ask(*arguments, **options):
        """The exit status and the lines of the answer."""
        done = bench.run("topology", *arguments, **options)
        return done.returncode, done.stdout.splitlines()
    return ask


@pytest.fixture
def report(bench):
    return lambda *arguments: json.loads(bench.run("topology", *arguments, "-o", "json").stdout)


@pytest.fixture
def refusal(bench):
    def refusal(*arguments):
        done = bench.run("topology", *arguments)
        assert (done.returncode, done.stdout) == (2, "")
        return done.stderr
    return refusal


@pytest.fixture
def fleet(write):
    return write(listing(k8s_nrt("even", 4, "4000m", attributes=SINGLE_NODE), CONFIG_MAP),
                 k8s_nrt("old", 1, 7, 0, api_version=OLD_K8S,
                         topologyPolicies=["RestrictedPodLevel"]),
                 crane_nrt("even", 16, 16), crane_nrt("bird", "6500m", 2))


def test_show_draws_the_free_cpus(ask, write):
    assert ask("show", "-f", write(k8s_nrt("a", "1m", 8, "15999m"))) == (0, [
        f"a: {K8S}, policy none, scope container",
        "",
        "ZONE    RESOURCE  CAPACITY  ALLOCATABLE  AVAILABLE  FREE CPUS",
        "node-0  cpu       16        16           1m         #...................",
        "node-0  memory    32Gi      32Gi         16Gi       -",
        "node-1  cpu       16        16           8          ##########..........",
        "node-1  memory    32Gi      32Gi         16Gi       -",
        "node-2  cpu       16        16           15999m     ###################.",
        "node-2  memory    32Gi      32Gi         16Gi       -"])


def test_show_has_one_object_for_each_node(report, fleet):
    def nodes(*arguments):
        return [(node["name"], node["apiVersion"], node["policy"], node["scope"])
                for node in report("show", *arguments, "-f", fleet)["nodes"]]
    assert nodes() == [("even", K8S, "single-numa-node", "container"),
                       ("old", OLD_K8S, "restricted", "pod"),
                       ("bird", CRANE, "single-numa-node", "pod")]
    assert nodes("even", "--group=crane") == [("even", CRANE, "single-numa-node", "pod")]


def test_the_most_allocatable(ask, report, fleet):
    assert ask("show", "--max-allocatable=cpu", "-f", fleet) == \
        (0, ["even 16", "old 16", "bird 6500m"])
    assert ask("show", "bird", "--max-allocatable=memory", "-f", fleet) == (0, ["31Gi"])
    assert report("show", "old", "--max-allocatable=nic", "-f", fleet) == \
        {"nodes": [{"name": "old", "maxAllocatable": "0"}]}


@pytest.mark.parametrize("arguments, nodes", [
    ("cpu=4,ephemeral-storage=1Ti", "even old bird"),
    ("cpu=6501m", "old"),
    ("cpu=8001m --scope node", "bird"),
    ("cpu=1 --zones 2", "even bird"),
    ("cpu=1 --zones 0", ""),
    ("cpu=1 --policy single-numa-node --policy SingleNUMANodePodLevel", "even bird"),
    ("cpu=1 --policy RestrictedPodLevel --policy SingleNUMANodePodLevel", "old bird"),
    ("cpu=16 --group crane", "even"),
    ("example.org/nic=0", ""),
])
def test_fit(ask, fleet, arguments, nodes):
    assert ask("fit", *arguments.split(), "-f", fleet) == (0 if nodes else 1, nodes.split())


def test_fit_names_the_zones_in_json(report, fleet):
    assert report("fit", "cpu=7", "-f", fleet) == {"nodes": [{"name": "old", "zones": [
        {"name": "node-1", "available": {"cpu": "7", "memory": "16Gi"}}]}]}


def test_crane_s_figures_come_with_a_warning(bench, fleet):
    assert "what pods hold" in bench.run("topology", "fit", "cpu=1", "-f", fleet).stderr
    assert bench.run("topology", "fit", "cpu=1", "--group=k8s", "-f", fleet).stderr == ""


def test_input_from_a_pipe_a_folder_and_several_files(ask, write):
    assert ask("fit", "cpu=1", "-f", "-", "-f", write(k8s_nrt("b", 1)).parent,
               "-f", write(k8s_nrt("c", 1)), stdin=json.dumps(k8s_nrt("a", 1))) == (0, list("abc"))
    assert ask("show", "-f", write(listing())) == (1, [])


def test_pad(ask, report, fleet):
    assert ask("pad", "even", "--leave", "cpu=1500m,memory=16Gi", "-f", fleet) == \
        (0, ["node-0 cpu=4,memory=16Gi", "node-1 cpu=2500m,memory=0"])
    assert report("pad", "bird", "--leave", "cpu=1", "--zone", "0", "-f", fleet) == \
        {"node": "bird", "zones": {"node0": {"cpu": "5500m"}}}
    assert ask("pad", "old", "--leave", "cpu=1", "-f", fleet) == (1, [])


def test_diff_lists_every_change(ask, report, write):
    before = write(k8s_nrt("a", 8, 8), k8s_nrt("b", 2))
    after = write(k8s_nrt("new", 1), k8s_nrt("b", 3), k8s_nrt("a", "8000m", 4))
    assert ask("diff", before, before) == (0, ["What is available is equal."])
    status, lines = ask("diff", before, after)
    assert (status, [line.split() for line in lines[3:]]) == \
        (1, [["a", "node-1", "cpu", "8", "4"], ["b", "node-0", "cpu", "2", "3"]])
    assert report("diff", after, after) == {"equal": True, "changes": []}


def test_diff_finds_who_paid(ask, report, write):
    files = (write(k8s_nrt("a", 8, 8), k8s_nrt("b", 8)), write(k8s_nrt("a", 7, 4), k8s_nrt("b", 8)))
    assert ask("diff", *files, "--consumed=cpu=4") == (0, ["a node-1"])
    assert ask("diff", *files, "--consumed=cpu=5") == (1, [])
    assert report("diff", *files, "--consumed=cpu=5", "--scope=node") == {"paid": [{"node": "a"}]}
    assert ask("diff", *files, "--consumed=cpu=5", "--qos=burstable") == \
        (0, ["a node-0", "b node-0"])


def test_diff_names_what_is_missing(refusal, write):
    before, after = write(k8s_nrt("a", 8, 8)), write(k8s_nrt("a", 8))
    assert f"{after}: NodeResourceTopology a: zone node-1 is missing" in \
        refusal("diff", before, after)
    assert "a is missing" in refusal("diff", before, write(k8s_nrt("b", 8)))
    assert "no zone lists cpus" in refusal("diff", before, before, "--consumed=cpus=1")


@pytest.mark.parametrize("arguments, culprit", [
    ("fit cpu=4,memory=8GB -f F", 'memory: "8GB"'),
    ("fit cpu=1 --zones many -f F", "many"),
    ("fit cpu=1 --policy Strict -f F", "Strict"),
    ("fit cpu=1 --leave cpu=1 -f F", "--leave"),
    ("fit cpu=1 --kubeconfig F -f F", "exclude each other"),
    ("fit -f F", "REQUESTS"),
    ("show nobody -f F", "nobody"),
    ("show -f nowhere.yaml", "nowhere.yaml"),
    ("pad even -f F", "--leave"),
    ("pad even --leave cpu=-1 -f F", '"-1"'),
    ("pad even --leave nic=1 -f F", "zone node-1 lists no nic"),
    ("pad even --leave cpu=1 --zone node0 -f F", '"node0"; it has node-0, node-1'),
    ("diff F F --qos Burstable", "--qos needs --consumed"),
    ("diff F F --consumed cpu=1 --qos Gold", "Gold"),
    ("wait F --timeout soon", "soon"),
    ("shwo", "shwo"),
])
def test_a_bad_argument_is_named(refusal, fleet, arguments, culprit):
    assert culprit in refusal(*(fleet if word == "F" else word for word in arguments.split()))


def test_a_bad_file_is_named(refusal, write):
    path = write(CONFIG_MAP, listing(k8s_nrt("good", 1), k8s_nrt("bad", 1, "lots")))
    assert (f"{path}: document 2: items[1]: NodeResourceTopology bad: zone node-1: "
            'zones[1].resources[0].available: "lots" is not a quantity') in \
        refusal("show", "-f", path)
    assert "holds no NodeResourceTopology" in refusal("show", "-f", write(listing(CONFIG_MAP)))
    assert "v9" in refusal("show", "-f", write(k8s_nrt("a", api_version="topology.crane.io/v9")))


def test_names_cannot_drive_the_terminal(bench, write):
    odd = "x\x1b[2J\x9b\n%s"

    def file(cpus):
        item = k8s_nrt(odd, cpus)
        item["zones"][0]["name"] = item["zones"][0]["resources"][0]["name"] = odd
        return write(item)
    one, two = file(2), file(1)
    for arguments in (["show", "-f", one], ["fit", "memory=1", "-f", one], ["diff", one, two],
                      ["pad", odd, "--leave", f"{odd}=1", "-f", one],
                      ["diff", one, two, "--consumed", f"{odd}=1"]):
        for output, shown in (("text", "x?[2J???%s"), ("json", r"x\u001B[2J\u009B\n%s")):
            text = bench.run("topology", *arguments, "-o", output).stdout
            assert shown in text and text.replace("\n", "").isprintable(), text


def test_each_command_has_its_own_help(ask):
    status, lines = ask("--help")
    names = [line.split()[1] for line in lines if line.startswith("  ")]
    assert (status, names) == (0, ["show", "fit", "pad", "diff", "wait"])
    for name in names:
        assert ask(name, "--help")[1][0].startswith(f"Usage: wattle topology {name} ")
    assert ask() == (2, [])
