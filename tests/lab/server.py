"""A simulated server that answers the agent's writes with watts, busy time and latency.

Fitted: its power. POET's measurements of x264 on two Xeon E5-2690 (libpoet/poet, University of
Chicago; Connor Imes and Henry Hoffmann) are matched, with a mean error of 0.8% over 41 settings, by

    36.5 W + busy cores * (1.349 W * GHz + 0.1777 W * GHz ** 3)

Assumed: all else.
- The two packages have half of the idle power each, and 8 cores without SMT.
- A busy CPU runs at its ceiling, and an idle one costs nothing more.
- A package over its power limit slows all its CPUs alike, at once.
- Each CPU of a service is an M/M/1 queue, and a request takes a fixed number of cycles.

So it can show that a controller works, and never what real hardware would save.
"""

import contextlib
import http.server
import math
import os
import threading
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from lab import numa, rapl
from lab.cgroups import Cgroups
from lab.machine import Machine

MODEL = "xeon-fitted"
LOWEST_GHZ, HIGHEST_GHZ, RATED_WATTS = 1.2, 3.3, 135
STEPS_GHZ = [tenths / 10 for tenths in range(12, 34)]
IDLE_WATTS = 36.5 / 2
TICK_SECONDS = 0.01
BOUNDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 1.0)
METRIC = "request_duration_seconds"


def core_watts(ghz: float, busy: float) -> float:
    return busy * (1.349 * ghz + 0.1777 * ghz**3)


class Job:
    """Work on some CPUs. `load(seconds)` is the share of their full speed that it asks for."""

    def __init__(self, cpus: Iterable[int], load: float | Callable[[float], float],
                 pod_uid: str | None = None) -> None:
        self.cpus, self.load, self.pod_uid = list(cpus), load, pod_uid
        self.seconds = self.joules = 0.0

    def load_now(self) -> float:
        return self.load(self.seconds) if callable(self.load) else self.load

    def busy(self, ghz: float) -> float:
        return min(self.load_now() * HIGHEST_GHZ / ghz, 1)

    def run(self, ghz: float, seconds: float) -> None:
        self.joules += len(self.cpus) * core_watts(ghz, self.busy(ghz)) * seconds
        self.seconds += seconds


class Service(Job):
    """A job that serves requests, and keeps a histogram of their durations."""

    PER_GHZ = 1500  # requests a second, on one CPU

    def __init__(self, *arguments, **options) -> None:
        super().__init__(*arguments, **options)
        self.requests, self.queued = 0.0, 0.0
        self.slower = dict.fromkeys(BOUNDS, 0.0)
        self.lock = threading.Lock()

    @classmethod
    def late_share(cls, ghz: float, load: float, seconds: float) -> float:
        return math.exp(-max(cls.PER_GHZ * (ghz - load * HIGHEST_GHZ), 0) * max(seconds, 0))

    def busy(self, ghz: float) -> float:
        return 1 if self.queued > 0 else super().busy(ghz)

    def run(self, ghz: float, seconds: float) -> None:
        load, capacity = self.load_now(), self.PER_GHZ * ghz
        offered = self.queued + load * HIGHEST_GHZ * self.PER_GHZ * seconds
        served = min(offered, capacity * seconds)
        with self.lock:
            self.requests += served * len(self.cpus)
            for bound in BOUNDS:
                self.slower[bound] += served * len(self.cpus) * self.late_share(
                    ghz, load, bound - self.queued / capacity)
        super().run(ghz, seconds)
        self.queued = offered - served

    def exposition(self) -> bytes:
        with self.lock:
            within = {bound: self.requests - slower for bound, slower in self.slower.items()}
            within["+Inf"] = self.requests
        return "".join(f'{METRIC}_bucket{{le="{bound}"}} {int(count)}\n'
                       for bound, count in within.items()).encode()


class Endpoint(http.server.ThreadingHTTPServer):
    """A pod's metrics port. Set `answer` to a function of the handler to answer otherwise."""

    request_queue_size = 128

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        wbufsize = -1  # one segment for each answer

        def reply(self, body: bytes, status: int = 200, **headers: str) -> None:
            self.send_response(status)
            for name, value in {"Content-Length": len(body), **headers}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

        def do_GET(self) -> None:
            self.server.calls += 1
            self.server.answer(self)

        def log_message(self, *_: object) -> None:
            pass

    def __init__(self, exposition: Callable[[], bytes], address: str = "127.0.0.1",
                 port: int = 0) -> None:
        super().__init__((address, port), self.Handler)
        self.answer = self.honest_answer = lambda handler: handler.reply(exposition())
        self.calls = 0
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()

    def handle_error(self, *_: object) -> None:
        """The agent hangs up on an answer that it refuses."""

    def close(self) -> None:
        self.shutdown()
        self.server_close()


class Server:
    """Brings a machine of MODEL to life. Make it before the agent starts, and close it."""

    def __init__(self, machine: Machine) -> None:
        self.machine, self.jobs = machine, []
        self.ghz = dict.fromkeys(machine.cpus, HIGHEST_GHZ)  # of the CPUs that have a job
        self.watts, self.joules = [IDLE_WATTS] * 2, [0.0] * 2
        self.zones = [rapl.add_zone(machine.root, package, f"package-{package}", ("long_term",),
                                    rated_watts=RATED_WATTS) for package in (0, 1)]
        self.cgroups = Cgroups(machine.root, machine.cpus)
        self.cgroups.in_place = True
        numa.add_cores(machine, len(machine.cpus))
        machine.write_policies(scaling_cur_freq=round(HIGHEST_GHZ * 1e6))
        self._last_read: dict[Path, int] = {}
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._live)
        self._thread.start()

    def _read(self, path: Path) -> int:
        with contextlib.suppress(ValueError):  # a writer may be between truncating and writing
            self._last_read[path] = int(path.read_text().split("\n")[0])
        return self._last_read[path]

    def limit_watts(self, package: int) -> float:
        return self._read(self.zones[package].path / "constraint_0_power_limit_uw") / 1e6

    def ceiling_ghz(self, cpu: int) -> float:
        khz = self._read(self.machine.base / f"cpu{cpu}/cpufreq/scaling_max_freq")
        return min(khz / 1e6, HIGHEST_GHZ)

    def _set_speed(self, cpu: int, ghz: float) -> None:
        if self.ghz[cpu] != ghz:
            self.ghz[cpu] = ghz
            file = os.open(self.machine.base / f"cpu{cpu}/cpufreq/scaling_cur_freq", os.O_WRONLY)
            os.write(file, b"%d\n" % round(ghz * 1e6))
            os.close(file)

    def _run_package(self, package: int, jobs: list[Job], seconds: float) -> None:
        ceilings = [(job, cpu, self.ceiling_ghz(cpu))
                    for job in jobs for cpu in job.cpus if cpu % 2 == package]
        limit = self.limit_watts(package)
        for most in reversed(STEPS_GHZ):
            speeds = [(job, cpu, min(ceiling, most)) for job, cpu, ceiling in ceilings]
            watts = IDLE_WATTS + sum(core_watts(ghz, job.busy(ghz)) for job, _, ghz in speeds)
            if watts <= limit:
                break
        for _, cpu, ghz in speeds:
            self._set_speed(cpu, ghz)
        # Between two steps, a package alternates so as to use all of its limit.
        self.watts[package] = watts if most == HIGHEST_GHZ else max(watts, limit)
        self.joules[package] += self.watts[package] * seconds
        self.zones[package].use(self.watts[package] * seconds)

    def _live(self) -> None:
        last = time.monotonic()
        while not self._stopping.wait(TICK_SECONDS):
            now, jobs = time.monotonic(), list(self.jobs)
            for package in (0, 1):
                self._run_package(package, jobs, now - last)
            for job in jobs:
                ghz = min(self.ghz[cpu] for cpu in job.cpus)
                self.cgroups.run(job.pod_uid, dict.fromkeys(job.cpus, job.busy(ghz) * (now - last)))
                job.run(ghz, now - last)
            last = now

    def close(self) -> None:
        self._stopping.set()
        self._thread.join()
