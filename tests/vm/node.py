"""A virtual machine that joins the control plane of tests/node/real-node as its only node."""

import json
import os
import re
import shutil
from pathlib import Path

from kernel import debian, initramfs
from kernel.guest import Guest
from lab import cpulist
from lab.wait import eventually
from package import tools

NAME, ADDRESS, POD_NETWORK = "vm", "192.0.2.2", "203.0.113.0/24"
ZONES = [{0, 1, 2, 3}, {4, 5, 6, 7}]  # two sockets, each of two cores with two threads
CPUS, RESERVED = ZONES[0] | ZONES[1], {0}
STOCK = (800, 3600)  # the stand-in driver's range, in MHz
PATIENCE_SECONDS = 180
CGROUPS = "/sys/fs/cgroup/kubepods.slice"

KUBELET = {
    "apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration",
    "authentication": {"anonymous": {"enabled": True}, "webhook": {"enabled": False}},
    "authorization": {"mode": "AlwaysAllow"}, "cgroupDriver": "systemd",
    "reservedSystemCPUs": "0", "makeIPTablesUtilChains": False,
    "evictionHard": {"memory.available": "1Mi"}, "imageGCHighThresholdPercent": 100,
}


def soon(probe, expected=True):
    """eventually(), at the emulator's pace."""
    __tracebackhide__ = True
    eventually(probe, expected, PATIENCE_SECONDS, longest_pause=1)


def pack(kernel, root):
    shutil.copytree(Path(__file__).parent / "root", root)
    initramfs.install_base(kernel, debian.NODE_MODULES, root)
    (root / "modules/order").write_text("".join(f"{name}\n" for name in debian.NODE_MODULES))
    return initramfs.archive(root)


def install_programs(prefix):
    """Fills what the guest sees as /usr/local."""
    tools.run("cmake", "--install", tools.BUILD, "--prefix", prefix)
    shutil.copy(initramfs.HERE / "serial-shell", prefix / "bin")
    shutil.copy(shutil.which("kubelet"), prefix / "bin")
    for program in ("containerd", "containerd-shim-runc-v2", "ctr"):
        shutil.copy(Path(os.environ["NRI_CONTAINERD"], program), prefix / "bin")


def qemu_options(local, share):
    options = ["-m", "3G", "-nic", "tap,ifname=vm0,script=no,downscript=no,model=virtio-net-pci"]
    for zone, cpus in enumerate(ZONES):
        options += ["-object", f"memory-backend-ram,id=zone{zone},size=1536M",
                    "-numa", f"node,memdev=zone{zone},cpus={min(cpus)}-{max(cpus)}"]
    for tag, path, readonly in (("usr", "/usr", "on"), ("local", local, "on"),
                                ("share", share, "off")):
        options += ["-virtfs", f"local,mount_tag={tag},path={path},readonly={readonly},"
                               "security_model=none,multidevs=remap"]
    return options


class VirtualNode:
    def __init__(self, cluster, home):
        self.cluster, self.api = cluster, cluster.api
        self.share = home / "share"  # the guest's /share, with its logs
        self.policy = None
        kernel = debian.newest_kernel()
        install_programs(home / "local")
        self._fill_share(kernel)

        tools.run("ip", "tuntap", "add", "vm0", "mode", "tap")
        tools.run("ip", "link", "set", "vm0", "master", "lab0", "up")
        tools.run("ip", "route", "add", POD_NETWORK, "via", ADDRESS)
        self.guest = Guest(kernel.image, pack(kernel, home / "root"), self.share / "console.log",
                           qemu_options(home / "local", self.share), "")
        self.run = self.guest.run
        self.run("busybox insmod /share/standin.ko flavour=intel")
        self.run("systemctl start containerd")
        for image in ("busybox", "wattle"):
            self.run(f"ctr --namespace k8s.io images import --local /share/{image}.tar")

    def _fill_share(self, kernel):
        self.share.mkdir()
        for module in kernel.build_modules():
            shutil.copy(module, self.share)
        shutil.copy(self.cluster.home / "image.tar", self.share / "busybox.tar")
        shutil.copy(os.environ["WATTLE_IMAGE"], self.share / "wattle.tar")
        shutil.copy(self.cluster.home / "apiserver.crt", self.share)
        (self.share / "kubeconfig").write_text(
            self.cluster.kubeconfig.read_text().replace(str(self.cluster.home), "/share"))

    def use_cpu_policy(self, policy):
        """Starts the kubelet, or changes its CPU manager's policy."""
        if policy != self.policy:
            (self.share / "kubelet.json").write_text(
                json.dumps({**KUBELET, "cpuManagerPolicy": policy}))
            self.run("systemctl stop kubelet; rm -f /var/lib/kubelet/cpu_manager_state; "
                     "cat /share/kubelet.json >/var/lib/kubelet/config.yaml")
            self.restart("kubelet")
            self.policy = policy

    def restart(self, service):
        self.run(f"systemctl restart {service}")
        soon(lambda: self.api.attempt("GET", f"/api/v1/nodes/{NAME}/proxy/healthz")[0], 200)

    def limits(self):
        """Each CPU's (min, max) in MHz, from the kernel's cpufreq core."""
        khz = self.run("cat /sys/devices/system/cpu/cpu?/cpufreq/scaling_m??_freq").split()
        return {cpu: (int(low) // 1000, int(high) // 1000)
                for cpu, (high, low) in enumerate(zip(khz[::2], khz[1::2]))}

    def limits_of(self, cpus):
        return {limits for cpu, limits in self.limits().items() if cpu in cpus}

    def cpusets(self):
        """The CPUs that the kernel gives each container, by its id."""
        _, lines = self.guest.attempt(
            f"grep -sH . {CGROUPS}/*/*.scope/cpuset.cpus.effective "
            f"{CGROUPS}/*/*/*.scope/cpuset.cpus.effective")
        return {container: set(cpulist.parse(cpus))
                for container, cpus in re.findall(r"-(\w+)\.scope/.*:(.*)", lines)}

    def print_logs(self):
        print(self.run("tail -n 40 /var/log/pods/intel-power_*/*/*.log || true"))
        for log in sorted(self.share.glob("*.log")):
            print(f"--- {log.name}", *log.read_text(errors="replace").splitlines()[-15:], sep="\n")
