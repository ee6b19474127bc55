"""Packs the guest's whole file system."""
import pathlib
import re
import shutil

from .debian import GOVERNOR_MODULES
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


def install_base(kernel, modules, root):
    """What every guest has: busybox, the shell that the tests talk to, and modules."""
    install("/bin/busybox", root, "/bin/busybox")
    install(HERE / "serial-shell", root, "/bin/serial-shell")
    for module in kernel.build_modules():
        install(module, root, f"/modules/{module.name}")
    for name in modules:
        (root / f"modules/{name}.ko").write_bytes(kernel.module(name))


def archive(root):
    path = root.with_suffix(".cpio")
    names = "".join(f"{entry.relative_to(root)}\n" for entry in sorted(root.rglob("*")))
    run("cpio", "--create", "--format=newc", "--owner=0:0", "-O", path, input=names, cwd=root)
    return path


def pack(kernel, wattle, folder):
    root = folder / "root"
    install_base(kernel, GOVERNOR_MODULES, root)
    install(HERE / "init", root, "/init")
    install(HERE / "container", root, "/usr/bin/container")
    install_program(wattle, root, "/usr/bin/wattle")
    # Busybox's own setpriv cannot change uids or the bounding set.
    install_program("/usr/bin/setpriv", root, "/usr/bin/setpriv")
    return archive(root)
