"""Finds Debian's kernels, unpacks them without installing them, and builds our modules."""
import contextlib
import dataclasses
import fcntl
import hashlib
import lzma
import os
import pathlib
import platform
import re
import shutil
import tempfile

from .host import run

MODULE_SOURCE = pathlib.Path(__file__).parent / "module"
USER_CACHE = os.environ.get("XDG_CACHE_HOME") or pathlib.Path.home() / ".cache"
CACHE = pathlib.Path(USER_CACHE, "wattle", "kernels")

# Those of Debian's modules that a guest loads, each after the ones that it needs.
GOVERNOR_MODULES = ["cpufreq_powersave"]
NODE_MODULES = ["netfs", "9pnet", "9pnet_virtio", "9p", "failover", "net_failover", "virtio_net",
                "overlay", "llc", "stp", "bridge", "veth"]
KEPT_MODULES = GOVERNOR_MODULES + NODE_MODULES


def digest(parts):
    return hashlib.sha256(b"".join(parts)).hexdigest()[:16]


@contextlib.contextmanager
def locked_cache():
    """Two suites may want one kernel at the same time."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def is_host():
    return platform.freedesktop_os_release()["ID"] == "debian" and platform.machine() == "x86_64"


def dependencies(package):
    return re.findall(r"Depends: (\S+)", run("apt-cache", "depends", package))


def current_kernels():
    """The release's own series and any newer one, at the versions that apt offers today."""
    found = run("apt-cache", "search", "--names-only", r"^linux-headers-([0-9]+\.[0-9]+-)?amd64$")
    metapackages = [line.split()[0] for line in found.splitlines()]
    releases = {name.removeprefix("linux-headers-")
                for metapackage in metapackages for name in dependencies(metapackage)
                if name.startswith("linux-headers-")}
    return [Kernel(release) for release in sorted(releases)]


def newest_kernel():
    return max(current_kernels(), key=lambda kernel: tuple(map(int, kernel.series.split("."))))


@dataclasses.dataclass(frozen=True)
class Kernel:
    release: str  # as `uname -r` prints it

    @property
    def series(self):
        return re.match(r"\d+\.\d+", self.release).group()

    @property
    def root(self):
        return CACHE / f"{self.release}-{digest(map(str.encode, KEPT_MODULES))}"

    @property
    def image(self):
        return self.root / "boot" / f"vmlinuz-{self.release}"

    @locked_cache()
    def unpack(self):
        """Fills the cache in one rename, so that an interrupted download leaves nothing behind."""
        if self.root.exists():
            return
        headers = f"linux-headers-{self.release}"
        support = [name for name in dependencies(headers)
                   if name.startswith(("linux-headers-", "linux-kbuild-"))]
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            staged = pathlib.Path(scratch, "root")
            image = f"linux-image-{self.release}"
            run("apt-get", "download", image, headers, *support, cwd=scratch)
            for package in pathlib.Path(scratch).glob("*.deb"):
                run("dpkg", "-x", package, staged)
            self._drop_unused_modules(staged)
            makefile = staged / "usr/src" / headers / "Makefile"
            relocated = makefile.read_text().replace(" /usr/src/", f" {self.root}/usr/src/")
            makefile.write_text(relocated)
            staged.rename(self.root)

    @staticmethod
    def _drop_unused_modules(root):
        for module in list(root.glob("**/modules/*/kernel/**/*.ko*")):
            if module.name.partition(".")[0] not in KEPT_MODULES:
                module.unlink()

    def module(self, name):
        """The content of one of KEPT_MODULES. Newer kernels compress it."""
        path = next(self.root.glob(f"**/modules/*/kernel/**/{name}.ko*"))
        return lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()

    @locked_cache()
    def build_modules(self):
        """Returns our .ko files, built once for each version of their source."""
        sources = sorted(MODULE_SOURCE.iterdir())
        built = self.root / f"built-{digest(source.read_bytes() for source in sources)}"
        if not built.exists():
            with tempfile.TemporaryDirectory(dir=self.root) as scratch:
                staged = shutil.copytree(MODULE_SOURCE, pathlib.Path(scratch, "module"))
                headers = self.root / "usr/src" / f"linux-headers-{self.release}"
                run("make", f"-j{os.cpu_count()}", "-C", headers,
                    f"M={staged}", "CONFIG_DEBUG_INFO_BTF_MODULES=", "modules")
                staged.rename(built)
        return sorted(built.glob("*.ko"))
