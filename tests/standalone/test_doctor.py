"""`wattle doctor`: its report, and its capture of a machine."""

import json
import struct
import subprocess
import tarfile

import pytest

from lab import hwmon, rapl
from lab.bench import BINARY
from lab.models import MODELS
from lab.objects import power, profile, shared_workload
from lab.standalone import Standalone


def doctor(host, *flags):
    return host.ask("doctor", "--host-root", host.machine.root, *flags)


def report(host):
    return json.loads(doctor(host, "-o", "json").stdout)


def put(host, path, content):
    file = host.machine.root / path
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else f"{content}\n".encode())


def test_it_says_what_a_machine_can_do_and_how_to_get_the_rest_and_writes_nothing(host):
    rapl.add_packages(host.machine.root, 0, 1)
    written = host.machine.last_write_ns()
    abilities = {each["name"]: each for each in report(host)["abilities"]}
    assert "C6" in abilities["idle states"]["detail"]
    assert abilities["power limit"]["detail"] == "through RAPL; the firmware's is 205 W"
    assert all(each["available"] != ("advice" in each) for each in abilities.values())

    done = doctor(host)
    assert done.returncode == 0 and "No platform meter.\n  If the firmware has one" in done.stdout
    assert host.machine.last_write_ns() == written and not host.run_dir.exists()


def test_a_machine_without_cpufreq_is_told_where_to_look(bench):
    done = doctor(Standalone(bench, "no-cpufreq"))
    assert done.returncode == 0 and "No frequency limits.\n  In the firmware" in done.stdout


@pytest.mark.parametrize("path, content, severity, named", [
    ("etc/tuned/active_profile", "network-latency\x1b[2J", "warning", "network-latency?[2J"),
    ("proc/77/comm", "thermald", "warning", "thermald is running"),
    ("sys/devices/system/cpu/intel_pstate/min_perf_pct", 100, "warning", "min_perf_pct is 100"),
    ("sys/devices/system/cpu/intel_pstate/max_perf_pct", 60, "warning", "max_perf_pct is 60"),
    ("dev/cpu_dma_latency", struct.pack("i", 5), "warning", "cpu_dma_latency at 5 us"),
    ("sys/devices/system/cpu/cpufreq/policy3/bios_limit", 2_000_000, "warning", "2000 MHz"),
    ("sys/devices/system/cpu/intel_pstate/no_turbo", 1, "note", "Turbo is off"),
    ("sys/fs/selinux/enforce", 1, "note", "SELinux"),
    ("var/lib/kubelet/cpu_manager_state", '{"policyName":"none"}', "note", "CPU policy is none"),
], ids=lambda value: str(value).rsplit("/", 1)[-1][:12])
def test_what_would_defeat_a_policy_is_named_with_a_remedy(host, path, content, severity, named):
    put(host, "etc/hostname", "a")
    assert report(host)["obstacles"] == []
    put(host, path, content)
    found = report(host)["obstacles"]
    assert found and all(each["severity"] == severity and named in each["message"]
                         and each["advice"] for each in found)
    assert doctor(host).returncode == (severity == "warning")


@pytest.mark.parametrize("model", MODELS)
def test_a_capture_gives_the_same_plan_and_holds_nothing_private(bench, model):
    host = Standalone(bench, model)
    root, copy = host.machine.root, bench.folder()
    rapl.add_zone(root, 0, "package-0").add_child(0, "dram")
    rapl.add_zone(root, 0, "package-0", control_type="intel-rapl-mmio").write(
        "constraint_1_power_limit_uw", 100 * 10**6)
    hwmon.add_hsmp_socket(root, 4, 0)
    meter = hwmon.Device(root, 2, "pci0000:00/" + "0000:00:1f.0/" * 8 + "ACPI000D:00", True,
                         name="power_meter", power1_average=1, power1_serial_number="PRIVATE")
    put(host, "sys/devices/system/cpu/cpu1/topology/ppin", "PRIVATE")
    put(host, "proc/sys/kernel/hostname", "PRIVATE")
    host.apply(profile("calm", "10%", "base", shared=True, epp="power",
                       cstates={"maxLatencyUs": 20}),
               shared_workload("calm"), power("Uncore", "node-a", sysMax=2_000_000),
               power("PowerConfig", "config", clusterStrategy={
                   "turbo": False, "packagePowerLimitWatts": 150, "packageBurstLimitWatts": 180}))

    assert doctor(host, "--capture", copy / "m.tar.gz").returncode == 0
    subprocess.run(["tar", "xzf", "m.tar.gz"], cwd=copy, check=True)

    assert host.planned("--host-root", copy) == host.planned()
    assert (copy / meter.link.relative_to(root) / "device/power1_average").exists()
    with tarfile.open(copy / "m.tar.gz") as archive:
        assert not any(b"PRIVATE" in archive.extractfile(entry).read()
                       for entry in archive if entry.isfile())


def test_a_capture_can_go_to_standard_output_and_a_failure_is_named(host, bench):
    file = bench.folder() / "m.tar.gz"
    doctor(host, "--capture", file)
    assert subprocess.run([BINARY, "doctor", "--host-root", host.machine.root, "--capture", "-"],
                          capture_output=True, check=True).stdout == file.read_bytes()
    failed = doctor(host, "--capture", "/dev/full")
    assert failed.returncode == 2 and "No space left" in failed.stderr
