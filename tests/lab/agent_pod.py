"""A pod of the agents' DaemonSet, with the status that its kubelet would give it."""

from lab.api import Api, path_of
from lab.objects import Object

LABELS = {"name": "power-node-agent-pod"}


def daemon_set(image: str) -> Object:
    return {"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "power-node-agent"},
            "spec": {"selector": {"matchLabels": LABELS}, "template": {
                "metadata": {"labels": LABELS},
                "spec": {"containers": [{"name": "power-node-agent", "image": image}]}}}}


class AgentPod:
    def __init__(self, api: Api, node: str, metadata: Object | None = None,
                 placement: Object | None = None) -> None:
        self.api, self.name = api, f"agent-{node}"
        api.create({"kind": "Pod",
                    "metadata": {"name": self.name, **(metadata or {"labels": LABELS})},
                    "spec": {"containers": [{"name": "agent", "image": "wattle"}],
                             **(placement or {"nodeName": node})}})

    def set_status(self, **status: object) -> None:
        self.api.call("PATCH", path_of("Pod", self.name) + "/status", {"status": status})

    def _report(self, state: Object, ready: bool, restarts: int = 0) -> None:
        self.set_status(phase="Running", conditions=[{"type": "Ready", "status": str(ready)}],
                        containerStatuses=[{"name": "agent", "image": "wattle", "imageID": "",
                                            "ready": ready, "restartCount": restarts,
                                            "state": state}])

    def run(self, ready: bool = True) -> None:
        self._report({"running": {}}, ready)

    def wait(self, reason: str) -> None:
        self._report({"waiting": {"reason": reason}}, False)

    def crash(self) -> None:
        self._report({"terminated": {"exitCode": 1, "reason": "Error"}}, False, restarts=3)

    def delete(self, grace_seconds: int = 0) -> None:
        """With a grace period it stays Terminating, since no kubelet confirms its end."""
        self.api.call("DELETE", f"{path_of('Pod', self.name)}?gracePeriodSeconds={grace_seconds}")
