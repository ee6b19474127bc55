"""status, explain and plan, and the command line itself."""

import json
import re

import pytest
import yaml

from lab.objects import config, pinned_workload, profile, schedule, shared_pool
from lab.standalone import Standalone
from lab.wait import eventually_says

COMMANDS = ("agent", "operator", "status", "explain", "plan", "restore")


def test_status_groups_cpus_into_ranges(pooled):
    done = pooled.ask("status")
    assert done.returncode == 0
    assert re.search(r"2-15.*thrifty|thrifty.*2-15", done.stdout), done.stdout
    status = pooled.status()
    assert (status["running"], status["phase"], status["problems"]) == (True, "applied", [])
    assert {pool["cpus"]: (pool["pool"], pool.get("profile"), pool.get("maxKHz"))
            for pool in status["pools"]} == {"0-1": ("reserved", None, None),
                                             "2-15": ("shared", "thrifty", 1500000)}


def test_status_says_no_once_the_agent_is_gone(pooled):
    pooled.agent.kill()
    assert (pooled.ask("status").returncode, pooled.status()["running"]) == (1, False)


def test_status_shows_what_was_refused(pooled):
    pooled.apply(profile("too-fast", 3000, 9000))
    eventually_says(lambda: pooled.ask("status").stdout.splitlines(), "too-fast", "1000-4000")


@pytest.mark.parametrize("cpu, words", [
    (0, ["reserved", "everything"]),
    (4, ["pinned", "performance", "3800"]),
    (7, ["everything", "balance-power", "TimeOfDay", "2500"]),
])
def test_explain_names_the_cause(host, cpu, words):
    host.apply(config(), *shared_pool(), pinned_workload("pinned", "performance", [4]),
               schedule({"time": "0:00", "powerProfile": "balance-power"}))
    host.start()
    done = host.ask("explain", cpu)
    assert done.returncode == 0 and [word for word in words if word not in done.stdout] == []
    (pool,) = json.loads(host.ask("explain", cpu, "-o", "json").stdout)["pools"]
    assert pool["cpus"] == str(cpu) and pool["owner"]["name"] in words


def test_explain_of_a_cpu_that_does_not_exist(pooled):
    done = pooled.ask("explain", 999)
    assert done.returncode == 1 and "no such CPU" in done.stdout


def test_status_without_an_agent(host):
    done = host.ask("status")
    assert done.returncode == 2 and str(host.run_dir) in done.stderr


def test_plan_shows_the_writes_and_makes_none(bench):
    host = Standalone(bench, "xeon")
    host.apply(*shared_pool())
    written = host.machine.last_write_ns()
    done = host.plan()
    assert done.returncode == 0
    assert any("2-111" in line and "1500" in line for line in done.stdout.splitlines()), done.stdout
    writes = json.loads(host.plan("-o", "json").stdout)["writes"]
    assert {(write["cpus"], write["from"], write["to"]) for write in writes} == {
        ("2-111", "balance_performance", "power"), ("2-111", "4000000", "1500000")}
    assert host.machine.last_write_ns() == written


def test_plan_says_no_to_what_the_machine_cannot_do(host):
    host.apply(profile("too-fast", 3000, 9000))
    done = host.plan()
    assert done.returncode == 1
    assert "max 9000 MHz is outside this node's 1000-4000" in done.stdout + done.stderr


def test_plan_reads_standard_input(host):
    done = host.bench.run("plan", "-f", "-", "--host-root", host.machine.root,
                          stdin=yaml.safe_dump_all(shared_pool()))
    assert done.returncode == 0 and "2-15" in done.stdout


def test_plan_of_a_file_that_is_missing(host):
    done = host.plan("-f", host.home / "nothing.yaml")
    assert done.returncode == 2 and "nothing.yaml" in done.stderr


def test_version_and_the_list_of_commands(bench):
    version, overview = bench.run("--version"), bench.run("--help")
    assert version.returncode == overview.returncode == 0
    assert re.match(r"wattle \d+\.\d+\.\d+", version.stdout)
    assert [command for command in COMMANDS if command not in overview.stdout] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_help(bench, command):
    done = bench.run(command, "--help")
    assert (done.returncode, done.stderr) == (0, "")
    assert f"wattle {command}" in done.stdout


def test_an_unknown_command(bench):
    done = bench.run("stauts")
    assert done.returncode == 2 and "stauts" in done.stderr


@pytest.mark.parametrize("flags, culprit", [
    (["--frobnicate"], "frobnicate"),
    (["--defaults"], "unknown flag --defaults"),
    (["-o", "json"], "unknown flag -o"),
    (["-kubeconfig", "file"], "unknown flag -k"),
    (["--workers", "*,pdo=2"], "pdo"),
    (["--workers", "pod=many"], "replicas"),
    (["--workers", "hardware=2,*"], "hardware"),
    (["--workers=-hardware,*"], "hardware"),
    (["--on-exit", "maybe"], "maybe"),
    (["--log-format", "xml"], "xml"),
    (["--metrics-addr", "127.0.0.1:port"], "127.0.0.1:port"),
])
def test_a_bad_flag_is_named(host, flags, culprit):
    done = host.bench.run(*host.agent_arguments("--manifests", host.folder, *flags))
    assert done.returncode == 2 and culprit in done.stderr


def test_a_flag_of_another_command_is_not_taken_for_an_abbreviation(bench):
    done = bench.run("topology", "fit", "cpu=1", "-f", "-", "--zone", "1")
    assert done.returncode == 2 and "unknown flag --zone;" in done.stderr


def test_a_manifest_folder_that_is_missing(host):
    done = host.bench.run(*host.agent_arguments("--manifests", host.home / "nowhere"))
    assert done.returncode == 2 and "nowhere" in done.stderr


@pytest.mark.parametrize("words", [["plan"], ["topology", "fit"], ["topology"], []])
def test_help_on_a_command_is_that_command_s_help(bench, words):
    assert bench.run("help", *words).stdout == bench.run(*words, "--help").stdout != ""


@pytest.mark.parametrize("words", [["--manifest", "/nowhere"], ["--manifest=/nowhere"],
                                   ["--allow-ms"], ["--hel"]])
def test_an_abbreviated_flag_is_an_error(bench, words):
    done = bench.run("agent", *words)
    assert done.returncode == 2 and f"unknown flag {words[0]}; did you mean --" in done.stderr
