"""How each figure of an agent is measured. The same code measures every subject.

Each step has an aftermath, for what follows the writes: the read-back, the status and the
checkpoint. A series of steps has a tail, for what an agent put off because they came so fast.
"""

import contextlib
import http.client
import json
import ssl
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from lab.api import TOKEN, Api, path_of
from lab.kubelet import container
from lab.wait import eventually
from probes import CpuMeter, Tuning, memory_mib, now_ms, unreclaimable_mib
from report import Figure, Figures
from subjects import GOLD, POOLS, Subject

POD = "pod created to tuned, ms"
POD_CPU = "CPU per pod, ms"
EDIT = "edit to retuned, ms"
BARE_EVENT = "  the same edit to a bare watch event, ms"
BEYOND_EVENT = "  retuned beyond the bare watch event, ms"
EDIT_CPU = "CPU per retune, ms"
LONE_EDIT_CPU = "CPU for a lone edit, ms"
IDLE_CPU = "idle CPU per minute, ms"
MEMORY = "memory, MiB"
UNRECLAIMABLE = "unreclaimable memory, MiB"
STRANGERS_CPU = "CPU while pods start elsewhere, ms"
STRANGERS_TIME = "  which took, s"
STRANGERS_MEMORY = "memory after that, MiB"
START = "start to tuned, ms"


def run_pod(subject: Subject, api: Api, name: str, cpus: list[int]) -> None:
    """Creates a pod, grants its CPUs and reports it as running, without a pause in between."""
    main = container("main", None, len(cpus), {f"{subject.group}/gold": len(cpus)})
    api.create({"kind": "Pod", "metadata": {"name": name, "namespace": "default"},
                "spec": {"nodeName": subject.node.name, "containers": [main]}})
    subject.node.kubelet.grants["default", name] = {"main": cpus}
    api.call("PATCH", path_of("Pod", name, "default") + "/status", {"status": {
        "phase": "Running",
        "containerStatuses": [{"name": "main", "image": "app", "imageID": "app", "ready": True,
                               "restartCount": 0, "containerID": f"containerd://{name}",
                               "state": {"running": {}}}]}})


def pods(subject: Subject, grants: Sequence[list[int]], aftermath_s: float,
         tail_s: float) -> Figures:
    """From sending a pod to the API server until its CPUs have both limits; the median.

    The stand-in kubelet acts at once, in another thread, so an agent gains little by not waiting
    for the pod to run. CPU is the mean, and includes the aftermath and the tail.
    """
    def start(cpus: list[int]) -> float:
        began_ms = now_ms()
        run_pod(subject, subject.api, f"app-{cpus[0]}", cpus)
        return began_ms

    delays, costs, meter = [], [], CpuMeter(subject.agent)
    with ThreadPoolExecutor(1) as kubelet:
        for cpus in grants:
            tuning = Tuning(subject.machine, cpus, GOLD)
            began = kubelet.submit(start, cpus)
            delays.append(tuning.wait()[0] - began.result())
            time.sleep(aftermath_s)
            costs.append(meter.lap().total())
    time.sleep(tail_s)
    meter.lap()
    return {POD: Figure.median(delays),
            POD_CPU: Figure.total(meter.total_ms, 1 / len(costs), costs)}


def _connect(subject: Subject) -> contextlib.closing[http.client.HTTPSConnection]:
    cluster = subject.site.cluster
    trust = ssl.create_default_context(cafile=cluster.authority.certificate)
    connection = http.client.HTTPSConnection("127.0.0.1", cluster.port, context=trust, timeout=60)
    connection.connect()
    return contextlib.closing(connection)


def edits(subject: Subject, shared: Sequence[int], rounds: int, aftermath_s: float,
          tail_s: float) -> Figures:
    """From sending a patch of the shared pool's profile until all its CPUs have the new ceiling.

    A client that does nothing but watch the object is timed in the same edit, up to the first
    byte of its event. No agent can be expected sooner, so the agent's own share is the median of
    the differences, edit by edit. CPU is the mean, which unlike a median includes what happens
    only now and then, and covers the aftermath and the tail.
    """
    headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/merge-patch+json"}
    delays, floors, costs, meter = [], [], [], CpuMeter(subject.agent)
    with _connect(subject) as editor, _connect(subject) as watcher:
        for _ in range(rounds):
            version = subject.api.call("GET", subject.pools)["metadata"]["resourceVersion"]
            watcher.request("GET", f"{subject.pools}?watch=1&resourceVersion={version}"
                            "&fieldSelector=metadata.name=pool", headers=headers)
            assert watcher.getresponse().status == 200
            patch = json.dumps(subject.next_pool()).encode()
            tuning = Tuning(subject.machine, shared, POOLS[subject.pool])
            time.sleep(0.02)  # the server is done with setting up the watch

            began_ms = now_ms()
            editor.request("PATCH", f"{subject.pools}/pool", patch, headers)
            tuned_ms, told_ms = tuning.wait(watcher.sock)
            delays.append(tuned_ms - began_ms)
            floors.append(told_ms - began_ms)

            editor.getresponse().read()
            time.sleep(aftermath_s)
            watcher.close()
            costs.append(meter.lap().total())
    time.sleep(tail_s)
    meter.lap()
    return {EDIT: Figure.median(delays), BARE_EVENT: Figure.median(floors),
            BEYOND_EVENT: Figure.median([delay - floor for delay, floor in zip(delays, floors)]),
            EDIT_CPU: Figure.total(meter.total_ms, 1 / rounds, costs)}


def lone_edits(subject: Subject, shared: Sequence[int], rounds: int, rest_s: float) -> Figures:
    """The same edits, so far apart that each gets its own reports."""
    return {LONE_EDIT_CPU: edits(subject, shared, rounds, rest_s, 0)[EDIT_CPU]}


def idle(subject: Subject, seconds: float) -> Figures:
    """CPU while nothing changes.

    It should last several of Wattle's read-backs (9.8 s) and checks of the connection (30 s).
    """
    meter = CpuMeter(subject.agent)
    time.sleep(seconds)
    return {IDLE_CPU: Figure.total(meter.lap(), 60 / seconds)}


def memory(subject: Subject) -> Figures:
    """PSS of all the agent's processes. In a cgroup, also what the kernel could not take back."""
    found = {MEMORY: Figure.total(memory_mib(subject.agent))}
    if subject.cgroup:
        found[UNRECLAIMABLE] = Figure.total(
            unreclaimable_mib(subject.agent, subject.cgroup, subject.node.run_dir))
    return found


def create_stranger(api: Api, number: int) -> None:
    """A pod of 20 environment variables, on one of 100 other nodes."""
    main = {"name": "main", "image": "app",
            "env": [{"name": f"OPTION_{index}", "value": "v" * 40} for index in range(20)]}
    api.create({"kind": "Pod", "metadata": {"name": f"stranger-{number}", "namespace": "other"},
                "spec": {"nodeName": f"other-{number % 100}", "containers": [main]}})


def strangers(subject: Subject, count: int, rest_s: float) -> Figures:
    """One client creates pods on other nodes, one after another.

    CPU is all that the agent uses until `rest_s` after the last, its idle work included.
    """
    meter, began_ms = CpuMeter(subject.agent), now_ms()
    for number in range(count):
        create_stranger(subject.api, number)
    time.sleep(rest_s)
    return {STRANGERS_CPU: Figure.total(meter.lap()),
            STRANGERS_TIME: Figure((now_ms() - began_ms) / 1000),
            STRANGERS_MEMORY: Figure.total(memory_mib(subject.agent))}


def _time_start(subject: Subject, shared: Sequence[int], retries: int) -> float:
    tuning = Tuning(subject.machine, shared, POOLS[subject.pool])
    began_ms = subject.start_agent()
    try:
        return tuning.wait()[0] - began_ms
    except TimeoutError:
        if not retries:
            raise
    subject.agent.kill()
    return _time_start(subject, shared, retries - 1)


def starts(subject: Subject, shared: Sequence[int], rounds: int, aftermath_s: float) -> Figures:
    """From the agent's exec until the shared pool has a profile that it got while none ran.

    The last agent was killed, and its files are still there. The binary is in the page cache.
    The figure is the quickest start, because in many of the peer's it loses a race with itself
    and waits for seconds. One in which it hangs is made again.
    """
    delays, held = [], sorted(set(subject.machine.cpus[2:]) - set(shared))
    for _ in range(rounds):
        subject.agent.kill()
        subject.api.call("PATCH", f"{subject.pools}/pool", subject.next_pool())
        delays.append(_time_start(subject, shared, retries=0 if subject.starts_reliably else 3))
        if subject.starts_reliably:
            eventually(lambda: subject.machine.mhz(*held) - {GOLD}, set())
        time.sleep(aftermath_s)
    return {START: Figure(min(delays), delays)}
