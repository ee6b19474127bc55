"""Pods on the virtual node that note, as their first action, where and how fast they run."""

from lab import cpulist
from lab.api import path_of
from package.control_plane import BUSYBOX
from vm.node import NAME, soon

# Only the shell's own commands, so that nothing comes before the reads.
NOTE = """
while read -r key value; do [ $key = Cpus_allowed_list: ] && cpus=$value; done </proc/self/status
read -r low </sys/devices/system/cpu/cpu${cpus%%[-,]*}/cpufreq/scaling_min_freq
read -r high </sys/devices/system/cpu/cpu${cpus%%[-,]*}/cpufreq/scaling_max_freq
echo $cpus $low $high >/notes/$0
"""
IDLE = "trap exit TERM; sleep 999999 & wait"
BUSY = "trap exit TERM; while :; do :; done"
BURSTABLE = {"name": "main", "resources": {"requests": {"cpu": "20m"}}}


class Pods:
    def __init__(self, node):
        self.node, self.api, self.notes = node, node.api, node.share / "notes"
        self.notes.mkdir(exist_ok=True)

    @staticmethod
    def _container(note, script, fields):
        return {**fields, "image": BUSYBOX, "command": ["/bin/sh", "-c", NOTE + script, note],
                "volumeMounts": [{"name": "notes", "mountPath": "/notes"}]}

    def create(self, name, container=BURSTABLE, script=IDLE, app="none", init=None,
               annotations=None, **spec):
        """The note of an init container is called NAME.init."""
        self.api.create({
            "kind": "Pod",
            "metadata": {"name": name, "namespace": "default", "labels": {"app": app},
                         "annotations": annotations},
            "spec": {"nodeName": NAME, "hostNetwork": True,  # which starts sooner
                     "automountServiceAccountToken": False, "terminationGracePeriodSeconds": 1,
                     "containers": [self._container(name, script, container)],
                     "initContainers": [self._container(f"{name}.init", "", init)] if init else [],
                     "volumes": [{"name": "notes", "hostPath": {"path": "/share/notes"}}], **spec}})

    def start(self, name, *arguments, **options):
        """Returns what the pod first saw, once cpus() knows the pod."""
        self.create(name, *arguments, **options)
        self.await_status(name)
        return self.first_saw(name)

    def await_status(self, name):
        """The kubelet reports a container some time after its first instruction."""
        soon(lambda: self.api.status("Pod", name, "default")["phase"], "Running")

    def first_saw(self, note):
        """The CPUs on which a container began, and the first one's (min, max) in MHz."""
        path = self.notes / note
        soon(lambda: path.exists() and path.read_text().endswith("\n"))
        cpus, low_khz, high_khz = path.read_text().split()
        return set(cpulist.parse(cpus)), (int(low_khz) // 1000, int(high_khz) // 1000)

    def cpus(self, prefix=""):
        """Where the pods that the kubelet has reported as running are now, by name."""
        cpusets = self.node.cpusets()
        found = {pod["metadata"]["name"]: cpusets.get(status.get("containerID", "").split("/")[-1])
                 for pod in self.api.items("Pod", "default")
                 for status in pod["status"].get("containerStatuses", [])}
        return {name: cpus for name, cpus in found.items() if cpus and name.startswith(prefix)}

    def delete(self, *names):
        for name in names:
            self.api.delete("Pod", name, "default")
        soon(lambda: [name for name in names if self.api.get("Pod", name, "default")], [])

    def delete_all(self):
        self.api.call("DELETE", path_of("Pod", namespace="default"))
        soon(lambda: self.api.items("Pod", "default"), [])
        for note in self.notes.iterdir():
            note.unlink()
