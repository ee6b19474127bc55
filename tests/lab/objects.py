"""Builders of power.intel.com/v1 objects, and the limits that they lead to on the Xeon models."""

import datetime
from collections.abc import Iterable
from typing import Any

Object = dict[str, Any]

GROUP, NAMESPACE = "power.intel.com", "intel-power"
PLURALS = {
    "PowerConfig": "powerconfigs", "PowerProfile": "powerprofiles",
    "PowerWorkload": "powerworkloads", "PowerNode": "powernodes", "PowerPod": "powerpods",
    "CStates": "cstates", "Uncore": "uncores", "TimeOfDay": "timeofdays",
    "TimeOfDayCronJob": "timeofdaycronjobs", "PowerExperiment": "powerexperiments",
    "PowerBudget": "powerbudgets", "PowerShare": "powershares",
}
SELECTED = {"feature.node.kubernetes.io/power-node": "true"}
BASE_PROFILES = ["performance", "balance-performance", "balance-power"]

# (min, max) in MHz
STOCK, SHARED, STOCK_UNCORE = (1000, 4000), (1000, 1500), (1200, 2400)
PERFORMANCE, BALANCE_PERFORMANCE, BALANCE_POWER = (3800, 4000), (3050, 3250), (2300, 2500)


def power(kind: str, name: str, /, **spec: Any) -> Object:
    """Fields given as None are left out."""
    return {"apiVersion": f"{GROUP}/v1", "kind": kind, "metadata": {"name": name},
            "spec": {field: value for field, value in spec.items() if value is not None}}


def config(name: str = "power-config", **spec: Any) -> Object:
    return power("PowerConfig", name,
                 **{"powerNodeSelector": SELECTED, "powerProfiles": BASE_PROFILES, **spec})


def profile(name: str, low: int | str | None = None, high: int | str | None = None, /,
            **spec: Any) -> Object:
    return power("PowerProfile", name, **{"name": name, "min": low, "max": high, **spec})


def shared_workload(profile_name: str = "thrifty", name: str = "everything", **spec: Any) -> Object:
    return power("PowerWorkload", name, **{"name": name, "allCores": True,
                                           "powerProfile": profile_name,
                                           "reservedCPUs": [{"cores": [0, 1]}], **spec})


def pinned_workload(name: str, profile_name: str, cpus: Iterable[int],
                    node: str = "node-a") -> Object:
    return power("PowerWorkload", name, name=name, powerProfile=profile_name,
                 workloadNodes={"name": node, "cpuIds": list(cpus)})


def selecting_workload(name: str, profile_name: str, cpus: Object | None = None,
                       **pods: Any) -> Object:
    return power("PowerWorkload", name, name=name, powerProfile=profile_name, pods=pods, cpus=cpus)


def shared_pool() -> list[Object]:
    """CPUs 0 and 1 reserved, and the rest at SHARED."""
    return [profile("thrifty", *SHARED, shared=True, epp="power"), shared_workload()]


def schedule(*entries: Object, name: str = "node-a", **spec: Any) -> Object:
    return power("TimeOfDay", name, **{"timeZone": "UTC", "schedule": list(entries), **spec})


def from_now(seconds: float) -> datetime.datetime:
    return datetime.datetime.now(datetime.timezone.utc) + datetime.timedelta(seconds=seconds)


def clock(seconds: float) -> str:
    """The UTC time of day that many seconds from now."""
    return from_now(seconds).strftime("%H:%M:%S")
