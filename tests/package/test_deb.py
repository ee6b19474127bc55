"""The .deb and `cmake --install`, installed into folders of the test's own."""

import configparser
import shutil

import pytest

from lab.standalone import Standalone
from lab.wait import eventually
from package.tools import BUILD, run, version

UNIT = "lib/systemd/system/wattle.service"
FILES = {"bin/wattle", UNIT, "share/man/man8/wattle.8", "share/doc/wattle/copyright",
         "share/bash-completion/completions/wattle", "bin/kubectl-wattle",
         *(f"share/wattle/presets/{name}.yaml" for name in ("observe", "balanced", "saver"))}


def files_in(prefix):
    return {str(path.relative_to(prefix)) for path in prefix.rglob("*")
            if path.is_file() and path.parent.name != "examples"}


def dpkg(root, *arguments):
    """The folder has no libraries and no shell: the machine's own stand in."""
    run("dpkg", f"--root={root}", f"--log={root}/log", "--force-depends",
        "--force-script-chrootless", *arguments)


@pytest.fixture(scope="module")
def deb(tmp_path_factory):
    folder = tmp_path_factory.mktemp("deb")
    run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", folder)
    (found,) = folder.glob(f"wattle_{version()}_*.deb")
    return found


@pytest.fixture
def root(deb, bench):
    root = bench.folder()
    (root / "var/lib/dpkg").mkdir(parents=True)
    # Not this machine's own filters, which in a container often leave out manuals.
    dpkg(root, "--path-include=*", "--install", deb)
    return root


def test_cmake_installs_under_any_prefix(tmp_path):
    run("cmake", "--install", BUILD, "--prefix", tmp_path)
    assert files_in(tmp_path) == FILES
    assert run(tmp_path / "bin/wattle", "--version") == f"wattle {version()}\n"


def test_the_package_names_what_it_needs(deb):
    needs = {need.split()[0] for need in run("dpkg-deb", "--field", deb, "Depends").split(",")}
    assert {"libc6", "libzmq5", "libseccomp2", "tzdata"} <= needs


@pytest.mark.root
def test_the_package_installs_and_removes_cleanly(root):
    assert files_in(root / "usr") == FILES
    dpkg(root, "--remove", "wattle")
    assert not (root / "usr").exists()


@pytest.mark.root
def test_the_unit_s_command_tunes_and_restores_with_the_unit_s_capabilities(root, bench):
    unit = configparser.ConfigParser(interpolation=None)
    unit.read(root / "usr" / UNIT)
    program, command, *flags = unit["Service"]["ExecStart"].split()
    assert (command, flags[:2], flags[-1]) == ("agent", ["--manifests", "/etc/wattle"],
                                               "$WATTLE_FLAGS")
    capabilities = unit["Service"]["CapabilityBoundingSet"].lower().replace("cap_", ",+")

    host = Standalone(bench)
    originals = host.machine.snapshot()
    for name in ("config.yaml", "shared-pool.yaml"):
        shutil.copy(root / "usr/share/doc/wattle/examples" / name, host.folder)
    # The later of two values wins, which turns the paths and the port to the test's own.
    host.agent = bench.spawn(
        ["setpriv", "--no-new-privs", f"--bounding-set=-all{capabilities.replace(' ', '')}",
         "env", f"--chdir={root}", root / "usr/bin" / program, command, *flags[:-1],
         *host.agent_arguments("--manifests", host.folder)[1:]], host.home / "agent.log")
    eventually(lambda: host.machine.mhz(*range(2, 16)), {(1000, 2000)})
    assert host.agent.stop() == 0
    assert host.machine.changes(originals) == {}
