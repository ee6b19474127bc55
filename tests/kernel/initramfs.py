"""Packs the guest's whole file system."""
import lzma
import pathlib
import re
import shutil

from .host import run

HERE = pathlib.Path(__file__).parent


def install(source, root, path):
    target = root / path.lstrip("/")
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(source, target)


def install_program(source, root, path):
    """Copies a dynamically linked program, with its loader and libraries where it expects them."""
    install(source, root, path)
    for library in re.findall(r"(/\S+) \(0x", run("ldd", source)):
        install(library, root, library)


def pack(kernel, wattle, folder):
    root = folder / "root"
    install(HERE / "init", root, "/init")
    install(HERE / "container", root, "/usr/bin/container")
    install("/bin/busybox", root, "/bin/busybox")
    install_program(wattle, root, "/usr/bin/wattle")
    # Busybox's own setpriv cannot change uids or the bounding set.
    install_program("/usr/bin/setpriv", root, "/usr/bin/setpriv")

    for module in kernel.build_modules():
        install(module, root, f"/modules/{module.name}")
    governor = kernel.governor_module("powersave")
    code = governor.read_bytes()
    if governor.suffix == ".xz":
        code = lzma.decompress(code)
    (root / "modules/cpufreq_powersave.ko").write_bytes(code)

    archive = folder / "initramfs.cpio"
    names = "".join(f"{path.relative_to(root)}\n" for path in sorted(root.rglob("*")))
    run("cpio", "--create", "--format=newc", "--owner=0:0", "-O", archive, input=names, cwd=root)
    return archive
