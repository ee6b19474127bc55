"""`wattle validate`."""

import json
import re
import textwrap

import pytest

from lab.bench import CHECKOUT
from lab.objects import GROUP, config, power, profile, schedule, selecting_workload, shared_workload
from lab.webhook import labelled_node, slo_config, slo_strategies, strategies

EDGE, RACK = {"matchLabels": {"tier": "edge"}}, {"matchLabels": {"rack": "7"}}
NODE = labelled_node("node-a", tier="edge", rack="7")
POWER_NODE = {**power("PowerNode", "node-a"), "status": {"hardware": {
    "core": {"minKHz": 1000000, "maxKHz": 4000000}, "idleStates": ["C1", "C6"],
    "uncore": {"minKHz": 1200000, "maxKHz": 2400000}}}}
THRIFTY = profile("thrifty", shared=True)


def problems_in(bench, text, *flags):
    done = bench.run("validate", "-f", "-", "-o", "json", *flags, stdin=text)
    report = json.loads(done.stdout)
    failed = any(problem["severity"] == "error" for problem in report["problems"])
    assert (done.returncode, report["valid"]) == (int(failed), not failed)
    return report["problems"]


def said_of(bench, *items, flags=()):
    """A line for each problem."""
    return [" ".join(problem.get(key, "-") for key in ("severity", "reason", "field", "message"))
            for problem in problems_in(bench, "\n".join(map(json.dumps, items)), *flags)]


def uncore(name, selector):
    return power("Uncore", name, nodeSelector=selector)


def pod(kind="Pod", **limits):
    spec = {"containers": [{"name": "idle"}, {"name": "app", "resources": {"limits": {
        name if name == "cpu" else f"{GROUP}/{name}": count for name, count in limits.items()}}}]}
    return {"apiVersion": "v1" if kind == "Pod" else "apps/v1", "kind": kind,
            "metadata": {"name": "app"},
            "spec": spec if kind == "Pod" else {"template": {"spec": spec}}}


def test_the_examples_have_no_problem(bench):
    done = bench.run("validate", "-f", CHECKOUT / "config/examples")
    assert (done.returncode, len(done.stdout.splitlines())) == (0, 1), done.stdout


def test_the_whole_objects_in_the_docs_are_valid(bench):
    blocks = [(page.name, block)
              for page in [*CHECKOUT.glob("*.md"), *CHECKOUT.glob("docs/*.md")]
              for block in re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.M | re.S)
              if re.search("^apiVersion:", block, re.M)]
    assert blocks
    for page, block in blocks:
        done = bench.run("validate", "-f", "-", stdin=block)
        assert done.returncode == 0, (page, done.stdout)


def test_objects_that_look_alike_have_their_own_lines_and_types(bench):
    item = "- metadata: {name: a}\n  spec:\n\n    zzz: 1\n"
    text = "".join(f"---\napiVersion: {GROUP}/v1\nkind: {kind}List\nitems:\n{item * 2}"
                   for kind in ("Uncore", "CStates"))
    assert [(problem["object"]["kind"], problem["line"]) for problem in problems_in(bench, text)
            if problem["field"] == "spec.zzz"] == [
                ("Uncore", 8), ("Uncore", 12), ("CStates", 20), ("CStates", 24)]


def test_every_problem_has_its_file_line_and_field(bench):
    folder = bench.folder()
    (folder / "a.yaml").write_text(textwrap.dedent("""\
        apiVersion: power.intel.com/v1
        kind: PowerProfile
        metadata: {name: gold, namespce: intel-power}
        spec:
          name: gold
          govenor: powersave
          min: 3000
          max: 2000
          epp: fastest
          nodeSelector:
            matchLabels:
              example.org/row: row 9
        ---
        apiVersion: power.intel.com/v1
        kind: TimeOfDay
        metadata: {name: node-a}
        spec:
          schedule:
            - time: "25:00"
              days:
                - Mon
                - Someday
            - turbo: false
        ---
        apiVersion: v1
        kind: ConfigMap
        metadata: {name: slo-controller-config}
        data:
          cpu-burst-config: |
            {"clusterStrategy": {
              "cpuBurstPrecent": 1,
              "cfsQuotaBurstPercent": 1,
              "policy": 1}}
        ---
        broken: [
        """))
    (folder / "b.json").write_text('{"apiVersion": "v1", "kind": "List", "items": []}\n{\n'
                                   '"apiVersion": "power.intel.com/v1", "x": "\\ud83d\\ude00",\n'
                                   '"kind": "Uncores"}')
    done = bench.run("validate", "-f", folder)
    burst = "ConfigMap slo-controller-config: data.cpu-burst-config.clusterStrategy"
    expected = [
        'a.yaml:3: error: PowerProfile gold: metadata.namespce: unknown field; did you mean "name',
        'a.yaml:6: error: PowerProfile gold: spec.govenor: unknown field; did you mean "governor"?',
        "a.yaml:9: error: PowerProfile gold: spec.epp:",
        "a.yaml:12: error: PowerProfile gold: spec.nodeSelector.matchLabels.example.org/row:",
        "a.yaml:4: error: PowerProfile gold: spec: min 3000 MHz is above max 2000 MHz",
        "a.yaml:22: error: TimeOfDay node-a: spec.schedule[0].days[1]:",
        "a.yaml:19: error: TimeOfDay node-a: spec.schedule[0].time:",
        "a.yaml:23: error: TimeOfDay node-a: spec.schedule[1].time: missing",
        f"a.yaml:31: warning: {burst}.cpuBurstPrecent: unknown field, which Koordinator ignores; "
        'did you mean "cpuBurstPercent"?',
        f"a.yaml:33: error: {burst}.policy: expected a string, found 1 [ParseConfigFail]",
        f"a.yaml:32: error: {burst}.cfsQuotaBurstPercent: must be 100 or greater, not 1 [Config",
        "a.yaml:36: error: did not find",
        'b.json: error: Uncores: kind: power.intel.com has no Uncores; did you mean "Uncore"?',
        "4 objects: not valid"]
    lines = done.stdout.replace(f"{folder}/", "").splitlines()
    assert [line[:len(start)] for line, start in zip(lines, expected)] == expected
    assert (done.returncode, len(lines)) == (1, len(expected))


def overlapping(*settings):
    """A PowerConfig whose strategies all select the same nodes."""
    return config(nodeStrategies=[{"nodeSelector": EDGE, **setting} for setting in settings])


OVERLAP, CONFLICT, INVALID = (f"error {reason} " for reason in (
    "NodeStrategiesOverlap", "ExistNodeConfict", "ConfigParamInvalid"))
LEFT_RIGHT = strategies(left={"tier": "edge"}, right={"rack": "7"})
FINDINGS = {
    "strategies-overlap": ([config(nodeStrategies=strategies(a={"x": "1"}, b={"x": "1", "y": ""}))],
                           OVERLAP + "spec.nodeStrategies[1].nodeSelector", '"a" and "b"'),
    "strategies-on-node": ([config(nodeStrategies=LEFT_RIGHT), NODE], CONFLICT, "node node-a"),
    "strategies-may-overlap": ([config(nodeStrategies=LEFT_RIGHT)], "warning", "tier=edge,rack=7"),
    "strategies-merge": ([NODE, overlapping(
        {"turbo": False, "packagePowerLimitWatts": None, "reclaim": {}},
        {"packagePowerLimitWatts": 90, "reclaim": {}, "topology": {"pinning": None}},
        {"topology": {"pinning": True}}, {"topology": {"publish": []}}, {})],),
    "strategies-share-a-field": ([overlapping(
        {"topology": {"publish": []}}, {"turbo": True}, {"topology": {"publish": ["k8s"]}})],
        OVERLAP + "spec.nodeStrategies[2]", "[0] and [2], which set topology.publish,"),
    "strategies-share-a-list": ([overlapping(*(
        {"reclaim": {"reservedResourceForReport": {name: "1"}}} for name in ("cpu", "memory")))],
        OVERLAP, "set reclaim.reservedResourceForReport,"),
    "koordinator-merges-none": ([slo_config(system={"nodeStrategies": [
        {"nodeSelector": EDGE, "minFreeKbytesFactor": 100}, {"nodeSelector": EDGE}]})], OVERLAP),
    "strategy-for-all": ([config(nodeStrategies=[{"nodeSelector": {}}])], INVALID, "needs a label"),
    "uncores-overlap": ([uncore("a", EDGE), uncore("b", {})], OVERLAP, 'Uncores "a" and "b"'),
    "uncores-on-node": ([uncore("a", EDGE), uncore("b", RACK), NODE], CONFLICT),
    "cstates": ([power("CStates", name, nodeSelector=EDGE) for name in "ab"], OVERLAP),
    "schedules": ([schedule({"time": "9:00", "until": "10:00", "turbo": False}, name=name,
                            nodeSelector=EDGE) for name in "ab"], OVERLAP),
    "schedules-of-two-settings": ([
        schedule({"time": "9:00", "until": "10:00", **setting}, name=name, nodeSelector=EDGE)
        for name, setting in (("a", {"turbo": False}), ("b", {"packagePowerLimitWatts": 90}))],),
    "until-at-once": ([schedule({"time": "9:00", "until": "09:00:00", "turbo": False})], "error",
                      "spec.schedule[0].until", "HH:MM"),
    "priorities": ([power("CStates", name, nodeSelector=EDGE, priority=priority)
                    for priority, name in enumerate("ab")],),
    "shared-by-priority": ([THRIFTY, shared_workload(name="a", priority=-1),
                            shared_workload(name="b")],),
    "second-config-by-priority": ([config("a"), config("b", priority=1)],),
    "no-share": ([power("CStates", "a", nodeSelector=EDGE, nodePercent=0)], "error", "1 to 100"),
    "named-overrides": ([uncore("a", EDGE), uncore("node-a", None), NODE],),
    "applied-twice": ([uncore("a", EDGE), uncore("a", EDGE)], "warning", "replaces the one at"),
    "shared-twice": ([THRIFTY, shared_workload(name="a"), shared_workload(name="b")], OVERLAP),
    "shared-by-name": ([THRIFTY, NODE, shared_workload(name="a", workloadNodes={"name": "node-a"}),
                        shared_workload(name="b", powerNodeSelector={"rack": "7"})], CONFLICT),
    "shared-apart": ([THRIFTY, *(shared_workload(name=name, workloadNodes={"name": name})
                                 for name in "ab")],),
    "reserved": ([THRIFTY, shared_workload(reservedCPUs=[{"cores": [0, 1]}, {"cores": [1]}])],
                 INVALID + "spec.reservedCPUs[1]", "CPU 1"),
    "zone": ([schedule(timeZone="Mars/Olympus")], INVALID + "spec.timeZone"),
    "resource-name": ([profile("a", name="a b")], INVALID + "spec.name"),
    "257-profiles": ([profile(f"p{number}") for number in range(257)], INVALID, "limit of 256"),
    "khz": ([profile("a", 2000, 3000000)], "warning - spec.max", "kHz", "3000?"),
    "too-many-cpus": ([THRIFTY, shared_workload(reservedCPUs=[5000])], "warning", "CPU 5000"),
    "mhz": ([power("Uncore", "a", sysMax=2400)], "warning - spec.sysMax", "kHz, not MHz"),
    "percent": ([profile("a", 80)], "warning - spec.min", '"80%"'),
    "no-profile": ([THRIFTY, shared_workload("thirfty")], "warning", 'did you mean "thrifty"'),
    "base-profile": ([config(), schedule({"time": "9:00", "powerProfile": "performance"})],),
    "epp": ([profile("a", governor="performance", epp="power")], "warning - spec.epp"),
    "frequency": ([NODE, POWER_NODE, profile("a", 1000, 4100)], "warning - spec.max", "1000-4000"),
    "frequency-elsewhere": ([NODE, POWER_NODE, profile("a", 1000, 4100, nodeSelector={
        "matchLabels": {"tier": "core"}})],),
    "uncore-range": ([NODE, POWER_NODE, power("Uncore", "node-a", sysMax=2500000)], "1200-2400"),
    "idle-state": ([NODE, POWER_NODE, schedule({"time": "9:00", "cState": {
        "sharedPoolCStates": {"C1": True, "C7": False}}})], "warning", ".C7", "C1, C6"),
    "no-such-node": ([NODE, uncore("sample", None)], "warning - metadata.name", "no node is named"),
    "namespace": ([{**THRIFTY, "metadata": {"name": "a", "namespace": "other"}}],
                  "warning - metadata.namespace", "intel-power"),
    "second-config": ([config("a"), config("b")], "warning", "one PowerConfig"),
    "pod": ([config(), pod(cpu=2, performance=1)], "warning - spec.containers[1].resources"),
    "template": ([config(), pod("Deployment", cpu="500m", performance=1)], "0.5 CPUs"),
    "good-pod": ([config(), pod(cpu="2000m", performance=2)],),
    "other-config-map": ([slo_config("elsewhere", system="{")],),
    "only-text": (["kind:\u00a0Node"], "error", "plain space"),
    "not-text": ([{**slo_config(), "data": {"system-config": {}}}], "error", "expected text"),
}


@pytest.mark.parametrize("name", FINDINGS)
def test_the_findings(bench, name):
    items, *fragments = FINDINGS[name]
    said = said_of(bench, *items)
    assert len(said) == bool(fragments) and all(part in said[0] for part in fragments), said


def test_flags_move_the_config_map_and_ask_for_names(bench):
    twins = [{**strategy, "name": "twin"}
             for strategy in slo_strategies(a={"x": "1"}, b={"x": "2"})]
    moved = slo_config("mine", system={"nodeStrategies": twins})
    moved["metadata"]["name"] = "slo"
    flags = ["--config-namespace=mine", "--slo-config-name=slo"]
    assert said_of(bench, moved, config(nodeStrategies=twins), flags=flags) == []
    said = said_of(bench, moved, config(nodeStrategies=twins),
                   flags=[*flags, "--node-strategy-name-need-check=true"])
    assert len(said) == 2 and all(INVALID in line and "twin" in line for line in said)


def test_selectors_with_astronomically_many_probes_get_an_answer(bench):
    def said(counts, other):
        wide = [{"key": f"k{index}", "operator": "In", "values": list(map(str, range(count)))}
                for index, count in enumerate(counts)]
        return said_of(bench, slo_config(system={"nodeStrategies": [
            {"nodeSelector": {"matchExpressions": wide}},
            {"nodeSelector": {"matchLabels": other}}]}))

    primes = [2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59]
    assert said(primes, {"k0": "none"}) == []
    assert said([10] * 40, {"k0": "0", "k1": "1"})[0].startswith("warning")
    assert OVERLAP in said(primes, {f"k{i}": str(count - 1) for i, count in enumerate(primes)})[0]


def test_a_flood_of_warnings_hides_no_error(bench):
    noise = {f"x{number}": 1 for number in range(3000)}
    said = said_of(bench, slo_config(colocation={**noise, "degradeTimeMinutes": 0}))
    assert len(said) < 1010 and "too many" in said[-2] and INVALID in said[-1]


def test_past_the_limit_on_problems_an_error_still_counts(bench):
    noisy = [power("CStates", f"c{number}", exclusivePoolCStates={f"p{i}": {} for i in range(250)})
             for number in range(45)]
    said = said_of(bench, *noisy, profile("a", 3000, 2000), profile("b", 3000, 2000))
    assert len(said) < 10300 and "too many" in said[-2] and INVALID in said[-1]


def test_text_from_the_input_cannot_steer_a_terminal(bench):
    item = profile("a\x1b[2J", **{"\x1b[2J": 1})
    done = bench.run("validate", "-f", "-", stdin=json.dumps(item))
    assert done.returncode == 1 and "[2J" in done.stdout and "\x1b" not in done.stdout


def test_it_cannot_run_without_its_input(bench):
    assert bench.run("validate").returncode == 2
    done = bench.run("validate", "-f", bench.home / "missing")
    assert done.returncode == 2 and "missing" in done.stderr


def test_two_lists_may_have_the_same_names(bench):
    names = [f"p{number}" for number in range(60)]
    lists = ([power("PowerProfile", name, min=1000, max=2000) for name in names],
             [power("PowerWorkload", name, powerProfile="p0",
                    workloadNodes={"name": f"node-{name}", "cpuIds": [1]}) for name in names])
    text = "\n---\n".join(json.dumps({"apiVersion": "v1", "kind": "List", "items": items})
                          for items in lists)
    assert bench.run("validate", "-f", "-", stdin=text).stdout.endswith("120 objects: valid\n")


def selecting(name, pods, **spec):
    workload = selecting_workload(name, "thrifty", **pods)
    workload["spec"].update(spec)
    return workload


@pytest.mark.parametrize("pods, spec, field, cause", [
    ({}, {}, "spec.pods", "needs `namespaces` or `labels`"),
    ({"namespaces": []}, {}, "spec.pods", "needs `namespaces` or `labels`"),
    ({"namespaces": ["Shop"]}, {}, "spec.pods.namespaces[0]", "cannot name a namespace"),
    ({"labels": {"app": "web"}}, {}, "spec.pods.labels", "app"),
    ({"namespaces": [f"team-{n}" for n in range(900)]}, {}, "spec.pods", "limit of 8191 bytes"),
    ({"labels": {}}, {"allCores": True}, "spec.pods", "cannot be combined with allCores"),
    ({"labels": {}}, {"cpus": {"min": 4, "max": 2}}, "spec.cpus.min", "4 is above max, 2"),
])
def test_a_bad_pod_selector_is_refused(bench, pods, spec, field, cause):
    (line,) = said_of(bench, THRIFTY, selecting("web", pods, **spec))
    assert line.startswith("error") and field in line and cause in line


@pytest.mark.parametrize("pods, spec, are_rivals", [
    ({"labels": RACK}, {}, True),
    ({"namespaces": ["lab", "shop"]}, {}, True),
    ({"namespaces": ["lab"]}, {}, False),
    ({"labels": {"matchLabels": {"tier": "core"}}}, {}, False),
    ({"labels": RACK}, {"priority": 1}, False),
    ({"labels": RACK}, {"powerNodeSelector": {"rack": "8"}}, False),
])
def test_workloads_of_one_priority_that_can_select_one_pod_get_a_warning(bench, pods, spec,
                                                                         are_rivals):
    first = selecting("first", {"namespaces": ["shop"], "labels": EDGE}, nodeSelector=RACK)
    lines = said_of(bench, THRIFTY, first, selecting("second", pods, **spec))
    assert len(lines) == 2 * are_rivals
    assert all(line.startswith("warning") and "a pod can match both" in line for line in lines)
