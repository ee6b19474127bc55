"""What the CRDs refuse by themselves, with no webhook."""

import copy

from lab.api import CRDS, path_of
from lab.objects import GROUP, PLURALS, config, pinned_workload, power, profile, schedule
from lab.wait import eventually


def job(**spec):
    return power("TimeOfDayCronJob", "job",
                 **{"hour": 0, "minute": 0, "timeZone": "", "profile": "", **spec})


def where(**requirement):
    return {"matchExpressions": [{"key": "rack", **requirement}]}


REFUSED = [
    (profile("crossed", 3000, 2000), "min is above max"),
    (profile("epp", epp="fastest"), "spec.epp"),
    (profile("unit", "2 THz"), "spec.min"),
    (profile("capacity", cpuCapacity="half"), "spec.cpuCapacity"),
    (profile("both", cstates={"names": {"C6": False}, "maxLatencyUs": 5}), "not both"),
    (power("Uncore", "crossed", sysMin=2000000, sysMax=1500000), "sysMin is above sysMax"),
    (power("Uncore", "die", dieSelector=[{"package": 0, "min": 2000000, "max": 1500000}]), "above"),
    (power("Uncore", "in", nodeSelector=where(operator="In")), "values"),
    (power("CStates", "range", individualCoreCStates={"2-5": {}}), "one CPU's number"),
    (config(nodeStrategies=[{"nodeSelector": where(operator="Exists", values=["7"])}]), "anyOf"),
    (pinned_workload("negative", "performance", [-1]), "cpuIds"),
    (schedule({"time": "24:00"}, name="time"), "time"),
    (schedule({"time": "9:00", "days": ["T"]}, name="day"), "days"),
    (schedule(name="zone", timeZone="../UTC"), "timeZone"),
    (job(minute=60), "minute"),
]
ACCEPTED = [
    profile("open", 3000, 0), profile("units", "2.4 ghz", "100%", epp="", cpuCapacity="7.5%"),
    profile("mixed", 3000, "4GHz"), profile("khz", 2000000, 3000000),
    power("Uncore", "rounded", sysMin=1290000, sysMax=1210000),
    power("Uncore", "exists", nodeSelector=where(operator="Exists", values=[])),
    schedule({"time": "9:00:59", "days": ["sat", "Tues"]}, timeZone="Etc/GMT+1"), job(hour=23),
]


def trial(api, item):
    return api.attempt("POST", path_of(item["kind"]) + "?dryRun=All", item)


def test_the_schemas_refuse_only_what_a_node_would(api):
    for item, fragment in REFUSED:
        status, reply = trial(api, item)
        assert status == 422 and fragment in reply["message"], (item, reply)
    assert [item for item in ACCEPTED if trial(api, item)[0] != 201] == []


def test_objects_stored_under_a_looser_schema_stay_editable(api):
    def set_versions(kind, versions, status):
        api.call("PATCH", f"{CRDS}/{PLURALS[kind]}.{GROUP}", {"spec": {"versions": versions}})
        sample = next(item for item, _ in REFUSED if item["kind"] == kind)
        eventually(lambda: trial(api, {**sample, "metadata": {"name": "trial"}})[0], status)

    for kind in {item["kind"] for item, _ in REFUSED}:
        strict = api.call("GET", f"{CRDS}/{PLURALS[kind]}.{GROUP}")["spec"]["versions"]
        loose = copy.deepcopy(strict)
        loose[0]["schema"]["openAPIV3Schema"]["properties"]["spec"] = {
            "type": "object", "x-kubernetes-preserve-unknown-fields": True}
        try:
            set_versions(kind, loose, 201)
            api.create(*(item for item, _ in REFUSED if item["kind"] == kind))
        finally:
            set_versions(kind, strict, 422)

    for item, _ in REFUSED:
        kind, name = item["kind"], item["metadata"]["name"]
        api.label(kind, name, {"seen": "yes"})
        api.call("PATCH", path_of(kind, f"{name}/status"), {"status": {"errors": ["bad"]}})
    api.edit("PowerProfile", "crossed", governor="powersave")
    worse = {"spec": {"min": 3100}}
    assert api.attempt("PATCH", path_of("PowerProfile", "crossed"), worse)[0] == 422
