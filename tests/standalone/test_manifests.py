"""Following a folder: the ways that files change, the YAML in them, and files that are broken."""

import json
import shutil

import pytest
import yaml

from lab.objects import SHARED, STOCK, profile, shared_pool
from lab.wait import eventually, steadily

POLICY = """\
apiVersion: power.intel.com/v1
kind: PowerProfile
metadata:
  name: thrifty
spec:
  name: thrifty
  shared: true
  min: 1000
  max: 1500
---
apiVersion: power.intel.com/v1
kind: PowerWorkload
metadata:
  name: everything
spec:
  name: everything
  allCores: true
  powerProfile: thrifty
  reservedCPUs:
    - cores: [0, 1]
"""
EDITED, RAISED = POLICY.replace("1500", "2000"), (1000, 2000)
OBJECTS = list(yaml.safe_load_all(POLICY))
FOREIGN = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: a}, data: {b: c}}\n"


@pytest.fixture
def policy(host):
    path = host.folder / "policy.yaml"
    path.write_text(POLICY)
    host.start()
    assert host.machine.mhz(2, 15) == {SHARED}
    return path


def overwrite(path, text):
    path.write_text(text)


def rename_over(path, text):
    draft = path.with_name("sedAb12Cd")
    draft.write_text(text)
    draft.replace(path)


def back_up_and_write(path, text):
    backup = path.with_name(path.name + "~")
    path.replace(backup)
    path.write_text(text)
    backup.unlink()


@pytest.mark.parametrize("save", [overwrite, rename_over, back_up_and_write])
def test_an_edit_applies_without_passing_through_the_originals(host, policy, save):
    seen = set()

    def limits():
        seen.add(now := host.machine.limits(15))
        return now

    for text, expected in ((EDITED, RAISED), (POLICY, SHARED)):
        save(policy, text)
        eventually(limits, expected)
    assert STOCK not in seen


def test_configmap_symlink_swaps(host):
    def project(version, text):
        (host.folder / version).mkdir()
        (host.folder / version / "policy.yaml").write_text(text)
        (host.folder / "..data_tmp").symlink_to(version)
        (host.folder / "..data_tmp").replace(host.folder / "..data")

    project("..1", POLICY)
    (host.folder / "policy.yaml").symlink_to("..data/policy.yaml")
    host.start()
    assert host.machine.mhz(2, 15) == {SHARED}
    for old, new, text, limits in (("..1", "..2", EDITED, RAISED), ("..2", "..3", POLICY, SHARED)):
        project(new, text)
        shutil.rmtree(host.folder / old)
        eventually(lambda: host.machine.mhz(2, 15), {limits})


def test_the_items_of_a_list_may_leave_their_type_to_it(host):
    profile, workload = OBJECTS
    host.apply(workload)
    host.save(host.folder / "list.yaml", yaml.safe_dump({
        "apiVersion": profile["apiVersion"], "kind": "PowerProfileList",
        "items": [{"metadata": profile["metadata"], "spec": profile["spec"]}]}))
    done = host.plan()
    assert done.returncode == 0 and "1500 MHz" in done.stdout


def test_files_come_and_go(host):
    before = host.machine.snapshot()
    host.start()
    assert host.machine.changes(before) == {}
    host.apply(*shared_pool())
    eventually(lambda: host.machine.each(1, 2, 15), [STOCK, SHARED, SHARED])
    host.delete(*shared_pool())
    eventually(lambda: host.machine.changes(before), {})


def test_only_visible_manifests_at_the_top_are_read(host):
    (host.folder / "nested").mkdir()
    for name in (".policy.yaml", "policy.yaml.swp", "policy.yaml~", "nested/policy.yaml"):
        (host.folder / name).write_text(POLICY)
    host.start()
    steadily(lambda: host.machine.mhz(2, 15), {STOCK}, 0.3)


FORMS = {
    "windows.yaml": "\ufeff" + POLICY.replace("\n", "\r\n"),
    "empty-documents.yaml": "# Größe\n---\n" + POLICY + "---\n",
    "old-booleans.yaml": POLICY.replace("true", "yes"),
    "anchors.yaml": POLICY.replace("name: thrifty\nspec:\n  name: thrifty",
                                   "name: &n thrifty\nspec:\n  name: *n"),
    "merge-keys.yaml": POLICY.replace("  min: 1000\n", "  <<: {min: 1000, max: 3000}\n"),
    "foreign-kinds.yaml": POLICY + FOREIGN,
    "short-suffix.yml": POLICY,
    "list.json": json.dumps({"apiVersion": "v1", "kind": "List", "items": OBJECTS}, indent="\t"),
    "stream.json": "\n".join(map(json.dumps, OBJECTS)),
    "exported.yaml": yaml.safe_dump_all(
        {**item, "status": {"errors": []},
         "metadata": {**item["metadata"], "namespace": "intel-power", "resourceVersion": "7",
                      "creationTimestamp": "2024-01-01T00:00:00Z"}} for item in OBJECTS),
}


@pytest.mark.parametrize("name", FORMS)
def test_reads_what_kubectl_reads(host, name):
    host.save(host.folder / name, FORMS[name])
    host.start()
    assert host.machine.each(1, 2, 15) == [STOCK, SHARED, SHARED]
    assert host.status()["problems"] == []


BROKEN = {
    "syntax": EDITED.replace("[0, 1]", "[0, 1"),
    "binary": b"\x00\xff\xfe" * 100,
    "unknown-alias": EDITED.replace("2000", "*nowhere"),
    "too-deep": EDITED + "  deep: " + "[" * 100 + "]" * 100,
    "too-large": EDITED + "#" * (9 << 20),
    "alias-bomb": EDITED + "---\na0: &a0 [lol, lol]\n" + "".join(
        f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12)),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_file_is_named_and_its_last_content_stays(host, policy, fault):
    host.save(policy, BROKEN[fault])
    host.await_log("policy.yaml", "level=error")
    steadily(lambda: host.machine.mhz(2, 15), {SHARED}, 0.5)
    host.save(policy, EDITED)
    eventually(lambda: host.machine.mhz(2, 15), {RAISED})


def test_a_broken_file_does_not_hold_up_the_others(pooled):
    pooled.save(pooled.folder / "broken.yaml", "{")
    pooled.await_log("broken.yaml")
    pooled.apply(profile("thrifty", *RAISED, shared=True))
    eventually(lambda: pooled.machine.mhz(2, 15), {RAISED})


def test_a_misspelt_field_is_named_and_the_last_good_spec_stays(host, policy):
    host.save(policy, EDITED.replace("min:", "minimum:"))
    host.await_log("thrifty", "minimum")
    steadily(lambda: host.machine.mhz(2, 15), {SHARED}, 0.5)


BLANK = {"no-bytes": b"", "whitespace": b" \r\n\n", "byte-order-mark": b"\xef\xbb\xbf\n",
         "utf-16": b"\xff\xfe\r\0\n\0"}


@pytest.mark.parametrize("form", BLANK)
def test_a_blank_file_keeps_its_last_content_until_it_is_deleted(host, policy, form):
    host.save(policy, BLANK[form])
    host.await_log("policy.yaml", "is empty", "last good content stays")
    assert host.agent.stop() == 0
    host.start()
    assert host.machine.mhz(2, 15) == {SHARED}
    assert "is empty" in host.ask("status").stdout
    policy.unlink()
    eventually(lambda: host.machine.mhz(2, 15), {STOCK})


def test_objects_that_are_commented_out_are_removed(host, policy):
    host.save(policy, "".join(f"# {line}\n" for line in POLICY.splitlines()))
    eventually(lambda: (host.machine.mhz(2, 15), host.status()["problems"]), ({STOCK}, []))


def test_a_file_that_was_always_blank_is_only_a_warning(host):
    host.save(host.folder / "new.yaml", "")
    done = host.plan()
    assert done.returncode == 0 and "new.yaml: the file is empty" in done.stdout
    host.start("--config-skip-failed-dynamic-update=false")
    host.await_log("level=warning", "new.yaml: the file is empty")


def test_a_link_that_dangles_keeps_its_last_content(host):
    target = host.home / "elsewhere.yaml"
    target.write_text(POLICY)
    (host.folder / "policy.yaml").symlink_to(target)
    host.start()
    target.unlink()
    host.await_log("policy.yaml", "No such file", "last good content stays")
    assert host.machine.mhz(2, 15) == {SHARED}
    assert host.plan().returncode == 2


def test_a_folder_that_is_gone_keeps_its_content_across_a_restart(host, policy):
    host.folder.rename(host.home / "away")
    eventually(lambda: "what was last read stays" in host.ask("status").stdout)
    assert host.agent.stop() == 0
    host.start()
    assert host.machine.mhz(2, 15) == {SHARED}
    (host.home / "away/policy.yaml").write_text(EDITED)
    (host.home / "away").rename(host.folder)
    eventually(lambda: (host.machine.mhz(2, 15), host.status()["problems"]), ({RAISED}, []))


def test_a_folder_that_is_made_anew_has_time_to_fill(host, policy):
    fresh = host.home / "fresh"
    fresh.mkdir()
    (fresh / "first.yaml").write_text("{")
    host.folder.rename(host.home / "away")
    fresh.rename(host.folder)
    host.await_log("first.yaml")
    steadily(lambda: host.machine.mhz(2, 15), {SHARED}, 0.5)
    eventually(lambda: host.machine.mhz(2, 15), {STOCK})
