"""The power managers that can be measured, each with its operator, its agent and the same policy.

CPUs 0 and 1 are reserved, pods ask for the profile `gold`, and the shared pool has one of POOLS.
"""

import base64
import os
import re
import shutil
import signal
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path

from lab.api import read_manifests
from lab.bench import BINARY
from lab.objects import GROUP, NAMESPACE, SELECTED, Object, config, profile, shared_workload
from lab.process import Process, free_port
from lab.site import Node, Site
from lab.wait import eventually
from probes import now_ms

# (min, max) in MHz
GOLD = (3600, 3800)
POOLS = {"slow": (1000, 1500), "brisk": (1000, 2500)}
PROFILES = {"gold": GOLD, **POOLS}
PSTATE = {"epp": "power", "governor": "powersave"}

# The shell stops itself just before the exec, so that preparations are not timed.
GATE = 'kill -STOP $$ && exec "$@"'


class Subject(ABC):
    name: str
    group: str
    pools: str  # the collection that holds the object `pool`
    pool_field: str  # of its spec, which names the shared pool's profile
    starts_reliably = True
    cgroup: Path | None = None  # in which the agent is to run
    agent: Process
    operator: Process

    def __init__(self, site: Site, node: Node) -> None:
        self.site, self.api, self.node, self.machine = site, site.api, node, node.machine
        self.pool = "slow"

    @abstractmethod
    def _install(self) -> None:
        """Creates the config and the profiles, and starts the operator."""

    @abstractmethod
    def _create_pool(self) -> None:
        """Creates the object `pool`."""

    @abstractmethod
    def _spawn_agent(self) -> Process:
        """Up to the GATE."""

    def start_agent(self) -> float:
        """Returns the time of its exec, as now_ms()."""
        self.agent = self.node.agent = self._spawn_agent()
        state = os.waitid(os.P_PID, self.agent.child.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        assert state.si_code == os.CLD_STOPPED, self.agent.lines()[-5:]
        if self.cgroup:
            (self.cgroup / "cgroup.procs").write_text(str(self.agent.child.pid))
        began_ms = now_ms()
        self.agent.child.send_signal(signal.SIGCONT)
        return began_ms

    def end_agent(self) -> None:
        """By SIGKILL, since the peer's does not always stop cleanly."""
        if hasattr(self, "agent"):
            self.agent.kill()

    def bring_up(self) -> None:
        self._install()
        self.start_agent()
        eventually(lambda: f"{self.group}/gold" in
                   self.api.status("Node", self.node.name)["capacity"])
        self._create_pool()
        eventually(lambda: self.machine.mhz(*self.machine.cpus[2:]), {POOLS[self.pool]})

    def next_pool(self) -> Object:
        """The patch that gives the shared pool the other profile, which `pool` then names."""
        (self.pool,) = set(POOLS) - {self.pool}
        return {"spec": {self.pool_field: self.pool}}


class Wattle(Subject):
    """Each daemon has its own copy of the binary and the libraries, as it has on its own node.

    Otherwise its PSS would be lowered by the other, and by whatever else maps those files.
    """

    name, group, pool_field = "Wattle", GROUP, "powerProfile"
    pools = f"/apis/{GROUP}/v1/namespaces/{NAMESPACE}/powerworkloads"

    def __init__(self, site: Site, node: Node, *flags: object, kubeconfig: Path | None = None,
                 **config_spec: object) -> None:
        super().__init__(site, node)
        self._flags = "--kubeconfig", kubeconfig or site.cluster.kubeconfig, *flags
        self._config = config(**{"powerProfiles": None, **config_spec})
        self._image = self._new_image()

    def _new_image(self) -> Path:
        image = self.site.bench.folder()
        linked = subprocess.run(["ldd", BINARY], capture_output=True, text=True).stdout
        for library in re.findall(r"=> (/\S+)", linked):
            shutil.copy(library, image)
        shutil.copy(BINARY, image / "wattle")
        return image

    def _install(self) -> None:
        self.api.create(self._config, *(profile(name, *limits, shared=name in POOLS, **PSTATE)
                                        for name, limits in PROFILES.items()))
        image = self._new_image()
        self.operator = self.site.bench.spawn(
            [image / "wattle", "operator", "--kubeconfig", self.site.cluster.kubeconfig,
             "--run-dir", image / "run", "--metrics-addr", f"127.0.0.1:{free_port()}"],
            image / "operator.log", {"LD_LIBRARY_PATH": str(image)})

    def _create_pool(self) -> None:
        self.api.create(shared_workload(self.pool, "pool"))

    def _spawn_agent(self) -> Process:
        self.node.launch(*self._flags, program=("sh", "-c", GATE, "sh", self._image / "wattle"),
                         env={"LD_LIBRARY_PATH": str(self._image)})
        return self.node.agent


class Peer(Subject):
    """Cluster Power Manager, from a checkout with static bin/manager and bin/nodeagent.

    Its paths are fixed. So its agent gets a mount namespace in which /sys, /proc and /var/lib are
    the simulated machine's, and its operator a root directory that has none of them. It logs only
    errors, which is less than its own manifest asks for.
    """

    name, group, pool_field = "peer", "power.cluster-power-manager.github.io", "sharedPowerProfile"
    NEEDS = ("bin/manager", "bin/nodeagent", "config/crd/bases", "build/manifests")
    _objects = f"/apis/{group}/v1alpha1/namespaces/power-manager"
    pools = f"{_objects}/powernodeconfigs"
    starts_reliably = False  # it may hang, or leave running pods' CPUs in the shared pool

    def __init__(self, site: Site, node: Node, checkout: Path) -> None:
        super().__init__(site, node)
        self._checkout, self._image = checkout, site.bench.folder()
        for program in ("manager", "nodeagent"):
            shutil.copy(checkout / "bin" / program, self._image)
        shutil.copytree(checkout / "build/manifests", self._image / "power-manifests")
        authority = base64.b64encode(site.cluster.authority.certificate.read_bytes()).decode()
        site.cluster.write_kubeconfig(self._image / "kubeconfig",
                                      trust={"certificate-authority-data": authority})
        (self.machine.root / "proc/modules").write_text("intel_uncore_frequency\n")

    def _create(self, kind: str, name: str, **spec: object) -> None:
        path = f"{self._objects}/{kind.lower()}s"
        eventually(lambda: self.api.attempt("GET", path)[0], 200)
        self.api.call("POST", path, {"apiVersion": f"{self.group}/v1alpha1", "kind": kind,
                                     "metadata": {"name": name}, "spec": spec})

    def _install(self) -> None:
        self.api.create({"kind": "Namespace", "metadata": {"name": "power-manager"}},
                        *read_manifests(self._checkout / "config/crd/bases"))
        self._create("PowerConfig", "power-config", powerNodeSelector=SELECTED)
        for name, (low, high) in PROFILES.items():
            self._create("PowerProfile", name, shared=name in POOLS,
                         pstates={"min": low, "max": high, **PSTATE})
        self.operator = self.site.bench.spawn(
            [shutil.which("chroot") or "/usr/sbin/chroot", self._image, "/manager",
             "--kubeconfig=/kubeconfig", "--metrics-addr=0", "--enable-leader-election=false",
             "--enable-webhooks=false", "--zap-log-level=error"], self._image / "operator.log")
        eventually(lambda: bool(self.api.attempt(
            "GET", f"{self._objects}/powernodestates")[1].get("items")))

    def _create_pool(self) -> None:
        self._create("PowerNodeConfig", "pool", sharedPowerProfile=self.pool,
                     reservedCPUs=[{"cores": [0, 1], "powerProfile": "gold"}])

    def _spawn_agent(self) -> Process:
        mounts = 'for top in sys var/lib proc; do mount -n --bind "$0/$top" "/$top" || exit; done'
        return self.site.bench.spawn(
            ["unshare", "--mount", "--propagation=private", "sh", "-c", f"{mounts}; {GATE}",
             self.machine.root, self._image / "nodeagent", "--zap-log-level=error",
             f"--kubeconfig={self._image}/kubeconfig", f"--metrics-addr=127.0.0.1:{free_port()}"],
            self.node.home / "agent.log", {"NODE_NAME": self.node.name})
