"""Shorthand for manifests. Each function returns a list of objects; frequencies are in MHz."""
NODE = "guest"


def manifest(kind, object_name, **spec):
    return [{"apiVersion": "power.intel.com/v1", "kind": kind,
             "metadata": {"name": object_name, "namespace": "intel-power"}, "spec": spec}]


def shared_pool(reserved=(), **profile):
    """A profile for every CPU that is not reserved."""
    return (manifest("PowerProfile", "shared", name="shared", shared=True, **profile)
            + manifest("PowerWorkload", "pool", name="pool", allCores=True, powerProfile="shared",
                       reservedCPUs=list(reserved)))


def workload(name, cpus, **profile):
    """A profile for just these CPUs."""
    return (manifest("PowerProfile", name, name=name, **profile)
            + manifest("PowerWorkload", f"{name}-cpus", name=f"{name}-cpus", powerProfile=name,
                       workloadNodes={"name": NODE, "cpuIds": list(cpus)}))


def idle_states(**spec):
    return manifest("CStates", NODE, **spec)


def turbo(on):
    return manifest("PowerConfig", "config", clusterStrategy={"turbo": on})


def power_limit(watts):
    return manifest("PowerConfig", "config", clusterStrategy={"packagePowerLimitWatts": watts})


def uncore(max_mhz):
    return manifest("Uncore", NODE, sysMax=max_mhz * 1000)
