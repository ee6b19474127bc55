"""What scripts/image built."""

import json
import tarfile

import pytest

from package.tools import IMAGE_ARCHIVE, run, version

pytestmark = pytest.mark.root

MAX_UNPACKED_BYTES = 35 << 20


@pytest.fixture(scope="module")
def image(tmp_path_factory):
    """Its configuration, its unpacked root, and the size of its one layer."""
    root = tmp_path_factory.mktemp("image")
    with tarfile.open(IMAGE_ARCHIVE) as archive:
        (manifest,) = json.load(archive.extractfile("manifest.json"))
        (layer,) = manifest["Layers"]
        with tarfile.open(fileobj=archive.extractfile(layer), mode="r:") as files:
            files.extractall(root)
        root.chmod(0o755)
        return (json.load(archive.extractfile(manifest["Config"]))["config"], root,
                archive.getmember(layer).size)


def test_it_is_small_and_holds_no_other_program(image):
    _, root, size = image
    print(f"\nthe image is {size / 2**20:.1f} MiB unpacked")
    assert size <= MAX_UNPACKED_BYTES
    assert {path.name for path in root.rglob("*") if path.is_file() and path.stat().st_mode & 0o111
            and ".so" not in path.name} == {"wattle", "manager", "nodeagent"}


def test_it_answers_to_kpm_s_names(image):
    config, root, _ = image

    def inside(*argv):
        return run("chroot", f"--userspec={config['User']}", root, *argv)

    assert inside("/wattle", "--version") == f"wattle {version()}\n"
    assert inside("/manager", "--help").startswith("Usage: wattle operator ")
    assert inside(*config["Entrypoint"], "--zap-log-level", "3", "--help").startswith(
        "Usage: wattle agent ")


def test_each_library_s_package_and_licence_are_on_record(image):
    _, root, _ = image
    packages = {path.name for path in (root / "var/lib/dpkg/status.d").iterdir()}
    assert {"libc6", "libzmq5", "tzdata"} <= packages
    assert {path.parent.name for path in root.glob("usr/share/doc/*/copyright")} == \
        packages | {"wattle"}
