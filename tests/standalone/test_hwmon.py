"""AMD's cap on a socket, and the power sensors of machines without RAPL."""

import json
import shutil

import pytest

from lab import hwmon, rapl
from lab.objects import power
from lab.wait import eventually, steadily

QUICKLY = ("--energy-period", "50ms")


def limit(**watts):
    return power("PowerConfig", "config", clusterStrategy=watts)


def caps(sockets):
    return [socket.cap_watts() for socket in sockets]


def socket_watts(host):
    sockets = json.loads(host.ask("top", "-o", "json").stdout)["sockets"]
    return {each["socket"]: round(each.get("milliwatts", 0) / 1000) for each in sockets}


def platform_joules(host):
    return sum(value for _, value in host.series("wattle_platform_energy_joules_total"))


def test_an_epyc_is_limited_through_hsmp_and_metered_by_rapl_alone(host):
    root = host.machine.root
    zones = [rapl.add_zone(root, package, f"package-{package}", ()) for package in (0, 1)]
    sockets = [hwmon.add_hsmp_socket(root, 7, 0), hwmon.add_hsmp_socket(root, 3, 1, cap_watts=220)]
    gpu = hwmon.Device(root, 0, "pci0000:00/gpu", name="amdgpu", power1_cap=300 * 10**6)
    host.apply(limit(packagePowerLimitWatts=150))
    host.start(*QUICKLY)
    assert (caps(sockets), gpu.cap_watts(), zones[0].read("enabled")) == ([150, 150], 300, 0)
    steadily(lambda: {value for _, value in host.series("wattle_package_energy_joules_total")}
             - {0}, set(), 0.3)

    sockets[1].write("power1_cap", 240 * 10**6)
    eventually(lambda: caps(sockets), [150, 150])

    host.apply(limit(packagePowerLimitWatts=241, packageBurstLimitWatts=200))
    host.await_log("241 W is outside the 60-240 W that package 0 allows")
    host.await_log("packageBurstLimitWatts: package 0 has no short_term power constraint")
    assert caps(sockets) == [150, 150]

    host.agent.kill()
    assert host.restore().returncode == 0
    assert caps(sockets) == [200, 220]


def test_a_socket_gets_its_original_back_after_its_driver_was_loaded_anew(host):
    root = host.machine.root
    first = hwmon.add_hsmp_socket(root, 1, 0)
    host.apply(limit(packagePowerLimitWatts=150))
    host.start()
    host.agent.kill()

    first.link.unlink()
    shutil.rmtree(first.path)
    other = hwmon.Device(root, 1, "pci0000:00/gpu", name="amdgpu", power1_cap=300 * 10**6)
    again = hwmon.add_hsmp_socket(root, 2, 0, cap_watts=150)
    assert host.restore().returncode == 0
    assert caps([again, other]) == [200, 300]


def test_hsmp_is_used_when_its_driver_is_loaded_late(host):
    hwmon.Device(host.machine.root, 0, "platform/coretemp.0", name="coretemp")
    host.apply(limit(packagePowerLimitWatts=150))
    host.start(*QUICKLY)
    sockets = [hwmon.add_hsmp_socket(host.machine.root, 1 + each, each) for each in (0, 1)]
    eventually(lambda: (caps(sockets), socket_watts(host)), ([150, 150], {0: 80, 1: 90}))
    host.agent.log.write_text("")  # `hardware` has exited, to be let in by its sandbox


def test_amperes_two_rails_make_one_package(host):
    for socket, cpu_watts in enumerate((60, 100)):
        hwmon.Device(host.machine.root, 5 - socket, f"platform/APMC0D29:0{socket}",
                     name="apm_xgene", power1_input=cpu_watts * 10**6, power2_input=15 * 10**6)
    host.start(*QUICKLY)
    eventually(lambda: socket_watts(host), {0: 75, 1: 115})
    assert host.series("wattle_platform_energy_joules_total") == []


@pytest.mark.parametrize("in_parent", [False, True], ids=["7.3", "6.12"])
def test_graces_overlapping_meters_are_never_added(host, in_parent):
    meters = {"Module Power Socket 0": 500, "CPU Power Socket 0": 70, "SysIO Power Socket 0": 5,
              "Grace Power Socket 0": 100, "CPU Power Socket 1": 60}
    for number, (label, watts) in enumerate(meters.items()):
        hwmon.add_acpi_meter(host.machine.root, number, label, watts, in_parent)
    host.start(*QUICKLY)
    eventually(lambda: socket_watts(host), {0: 100, 1: 60})
    assert host.series("wattle_platform_energy_joules_total") == []


@pytest.mark.parametrize("packages", [(), (0, 1)], ids=["alone", "beside-rapl"])
def test_the_platform_has_a_series_of_its_own_and_a_bad_reading_books_nothing(host, packages):
    rapl.add_packages(host.machine.root, *packages)
    meter = hwmon.add_acpi_meter(host.machine.root, 0, "Meter measures total domain", 300)
    host.start(*QUICKLY)
    eventually(lambda: platform_joules(host) > 30)
    assert [value for _, value in host.series("wattle_package_energy_joules_total")] == [
        0 for _ in packages]

    meter.write("power1_average", (2**32 - 1) * 1000)
    steadily(lambda: platform_joules(host) < 100_000, True, 0.5)
