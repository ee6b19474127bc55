"""Under caps on time and memory, input at a limit works, and input past it is refused by name."""

import contextlib
import json

import pytest

from lab.caps import CAPPED, MIB, assert_within_caps, run_capped
from lab.kubelet_port import KubeletPort
from lab.nrt import k8s_nrt, listing
from lab.objects import SHARED, pinned_workload, profile, schedule, shared_pool
from lab.wait import eventually


def documents(*items):
    return "".join(f"---\n{json.dumps(item)}\n" for item in items)


# Something for each command, and the start of an object that all of them pass over.
GOOD = documents(*shared_pool(), k8s_nrt("node-a", 4))
OTHER = "---\napiVersion: example.org/v1\nkind: Other\nmetadata: {name: a}\n"


def nested(levels):
    return "[" * levels + "]" * levels


def laughs(leaf, levels):
    """Expands to 7 × 9^(levels - 1) leaves."""
    return f"a0: &a0 [{', '.join([leaf] * 7)}]\n" + "".join(
        f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, levels))


def repeated(kib):
    return f"a: &a {'x' * 1023}\nb: [{'*a,' * (kib - 1)}]\n"


def flood(value, count):
    return f"[{f'{value},' * (count - 1)}{value}]"


AT_THE_LIMIT = {
    "size": lambda: (GOOD + OTHER + "a: ").ljust(8 * MIB, "x"),
    "expanded-size": lambda: GOOD + OTHER + repeated(8180),
    "nesting": lambda: GOOD + OTHER + f"a: {nested(63)}",
    "values": lambda: GOOD + OTHER + f"a: {flood(0, 250_000 - 6)}",
    "anchors-and-then-documents": lambda: GOOD + OTHER + "a: [" + "".join(
        f"&{n:x} 0," for n in range(70_000)) + "]\n" + "---\n" * 60_000,
}

PAST_THE_LIMIT = {
    "size": (lambda: (GOOD + OTHER + "a: ").ljust(8 * MIB + 1, "x"), "limit of 8 MiB"),
    "expanded-size": (lambda: GOOD + OTHER + repeated(8193), "limit of 8 MiB"),
    "alias-bomb": (lambda: OTHER + laughs("lol", 30), "limit of 8 MiB"),
    "bomb-of-empty-mappings": (lambda: OTHER + laughs("{}", 7), "limit of 8 MiB"),
    "merge-bomb": (lambda: OTHER + "a0: &a0 {a: b}\n" + "".join(
        f"a{n}: &a{n} {{<<: [*a{n - 1}, *a{n - 1}]}}\n" for n in range(1, 30)), "limit of 8 MiB"),
    "tag-bomb": (lambda: f"%TAG ! {'a' * 4 * MIB}\n{OTHER}a: [{'!a 0,' * 500_000}]", "%TAG"),
    "many-tags": (lambda: "".join(f"%TAG !{n:x}! a\n" for n in range(500_000)) + OTHER, "%TAG"),
    "values": (lambda: OTHER + f"a: {flood('{}', 2_700_000)}", "limit of 250000 values"),
    "values-by-alias": (lambda: OTHER + f"a: &a {flood(0, 500)}\nb: {flood('*a', 500)}",
                        "limit of 250000 values"),
    "values-in-json": (lambda: f'{{"a": "\\ud83d\\ude00", "b": {flood("{}", 2_700_000)}}}',
                       "limit of 1000000 values"),
    "mappings": (lambda: (OTHER + f"a: &a {flood('{}', 400)}\nb: {flood('*a', 500)}\n") * 3,
                 "limit of 500000 mappings"),
    "nesting": (lambda: OTHER + f"a: {nested(64)}", "limit of 64"),
    "nesting-by-alias": (lambda: OTHER + f"a: &a {nested(63)}\nb: [*a]", "limit of 64"),
    "only-brackets": (lambda: "[" * 8 * MIB, "limit of 64"),
    "only-dashes": (lambda: "- " * 4 * MIB, "limit of 64"),
}


def plan(host, path):
    return run_capped("plan", "-f", path, "--host-root", host.machine.root,
                      "--node-name", host.name)


def each_command(host, path):
    return [plan(host, path), run_capped("validate", "-f", path),
            run_capped("topology", "show", "-f", path)]


def write(host, text, name="input"):
    host.save(host.folder / f"{name}.yaml", text)
    return host.folder / f"{name}.yaml"


@pytest.mark.parametrize("case", AT_THE_LIMIT)
def test_the_commands_read_a_file_at_the_limit(host, case):
    answers = each_command(host, write(host, AT_THE_LIMIT[case]()))
    assert [status for status, _ in answers] == [0, 0, 0], answers
    assert "thrifty" in answers[0][1] and "node-0" in answers[2][1]


@pytest.mark.parametrize("case", PAST_THE_LIMIT)
def test_the_commands_refuse_a_file_past_it(host, case):
    text, cause = PAST_THE_LIMIT[case]
    for status, said in each_command(host, write(host, text())):
        assert status != 0 and "input.yaml" in said and cause in said


@pytest.mark.parametrize("case", ["size", "alias-bomb", "nesting"])
def test_standard_input_has_the_same_limits(case):
    text, cause = PAST_THE_LIMIT[case]
    for command in ["validate"], ["topology", "show"]:
        status, said = run_capped(*command, "-f", "-", stdin=text())
        assert status != 0 and "standard input" in said and cause in said


def test_the_commands_stop_reading_a_file_that_never_ends(host):
    for status, said in each_command(host, "/dev/zero"):
        assert status != 0 and "limit of 8 MiB" in said


def test_the_agent_refuses_each_such_file_and_follows_one_at_the_limit(host):
    for case, (text, _) in PAST_THE_LIMIT.items():
        write(host, text(), case)
    write(host, AT_THE_LIMIT["size"]())
    host.start(program=CAPPED)
    assert host.machine.mhz(2, 15) == {SHARED}
    for case, (_, cause) in PAST_THE_LIMIT.items():
        host.await_log(f'"{case}.yaml', cause)
    assert_within_caps(host.agent)


def test_a_long_list_of_small_objects_fits_within_the_caps(host):
    pod = {"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"resources": {}}] * 40}}
    pods = listing(*({**pod, "metadata": {"name": f"pod-{n}"}} for n in range(3000)))
    assert run_capped("validate", "-f", write(host, documents(pods))) == (
        0, "3000 objects: valid\n")


def test_problems_past_those_that_are_listed_take_no_memory(host):
    typos = {f"k{n}": 1 for n in range(1500)}
    path = write(host, documents(*({**profile(f"p{n}"), **typos} for n in range(100))))
    status, said = run_capped("validate", "-f", path)
    assert status == 1 and "too many problems to list those of later objects" in said


COUNTED = {
    "profiles": lambda count: [profile(f"p{n}", *SHARED) for n in range(count)],
    "entries": lambda count: [schedule(*({"time": f"{n // 60}:{n % 60:02}", "turbo": False}
                                         for n in range(count)))],
}


@pytest.mark.parametrize("case", COUNTED)
def test_256_profiles_or_schedule_entries_and_no_more(host, case):
    for count, expected in ((256, 0), (257, 1)):
        path = write(host, documents(*COUNTED[case](count)))
        for status, said in plan(host, path), run_capped("validate", "-f", path):
            assert status == expected and ("limit of 256" in said) == bool(expected), said[-500:]


def test_the_agent_refuses_the_257th_of_each(host):
    write(host, documents(*COUNTED["profiles"](257), *COUNTED["entries"](257)))
    host.start(program=CAPPED)
    host.await_log("PowerProfile", "limit of 256")
    host.await_log("TimeOfDay", "limit of 256")
    assert_within_caps(host.agent)


def test_cpu_ids_end_at_4095(host):
    path = write(host, documents(profile("p", *SHARED), pinned_workload("db", "p", [4095])))
    base = host.machine.base
    (base / "cpu15").rename(base / "cpu4095")
    for name in ("online", "present", "possible"):
        host.machine.write(name, "0-14,4095")
    status, said = plan(host, path)
    assert status == 0 and "4095" in said and "1500 MHz" in said

    host.machine.write("online", "0-4096")
    assert plan(host, path) == (2, "wattle: this machine has CPUs beyond the limit of 4096\n")
    host.launch("--manifests", host.folder, program=CAPPED)
    host.await_log("limit of 4096")
    host.agent.kill()


def test_only_the_pod_after_the_1024th_is_refused(host):
    with contextlib.closing(KubeletPort()) as kubelet:
        for number in range(1025):
            kubelet.add(f"app-{number:04}", "performance", 1)
        host.launch("--manifests", host.folder, "--kubelet-read-only-port", kubelet.port,
                    program=CAPPED)
        refusal = host.await_log("app-1024", "more than 1024 pods")
        assert [line for line in host.agent.lines() if "more than 1024" in line] == [refusal]
        assert_within_caps(host.agent)


def test_huge_pods_do_not_close_the_kubelet_s_port(host):
    with contextlib.closing(KubeletPort()) as kubelet:
        for number in range(4):
            kubelet.add(f"app-{number}", "missing", 1)
            kubelet.pods[f"app-{number}"]["spec"]["containers"][0]["args"] = ["x" * 9 * MIB]
        kubelet.pods["app-3"]["spec"]["containers"][0]["resources"]["claims"] = ["x" * 9 * MIB]
        kubelet.reply = json.dumps({"items": list(kubelet.pods.values())}).encode()
        host.launch("--manifests", host.folder, "--kubelet-read-only-port", kubelet.port,
                    "--kubelet-pod-cache-sync-max-rate", 1, program=CAPPED)
        host.await_log("app-3", "too large to be read whole")
        eventually(lambda: host.status()["phase"], "holding")
        assert_within_caps(host.agent)
