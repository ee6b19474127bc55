"""The end of scripts/demo: a latency target and an experiment, on the simulated server."""

import contextlib
import io
import math
import os
import tempfile
import time
from pathlib import Path

from lab import server
from lab.bench import Bench
from lab.objects import config, power, selecting_workload
from lab.powered import PoweredStandalone, latency_profile
from lab.wait import eventually


def follow_load(host: PoweredStandalone, service: server.Service) -> None:
    print("  LOAD   CEILING   P99     PACKAGES")
    service.seconds = 0
    service.load = lambda seconds: 0.4 - 0.2 * math.cos(2 * math.pi * min(seconds / 20, 1))
    for _ in range(10):
        time.sleep(2)
        (pod,) = host.status()["latency"]
        print(f"  {service.load_now():4.0%}  {host.ceiling_mhz(service.cpus[0])} MHz  "
              f"{pod['measuredMicroseconds'] / 1000:4.1f} ms  {sum(host.server.watts):6.1f} W")


def prove_saving(host: PoweredStandalone, port: int) -> None:
    print("\n  A PowerExperiment alternates that policy with the original settings for 24 s.")
    host.apply(power("PowerExperiment", "trial", workload="api", block="2s", washout="1s",
                     duration="24s", work={"port": port, "metric": server.METRIC}))
    eventually(lambda: "result" in (host.status()["experiment"] or {}), seconds=40)
    print("  $ wattle status")
    for line in host.ask("status").stdout.splitlines():
        print(f"  {line}".rstrip())
    print("\n  These watts are simulated. They say nothing about any real server.")


def main() -> None:
    with tempfile.TemporaryDirectory() as home:
        os.chmod(home, 0o755)
        bench = Bench(Path(home))
        try:
            host = PoweredStandalone(bench)
            service, endpoint = host.add_service(range(2, 14), 0.2)
            host.add_pod("api", None, service)
            host.apply(config(powerProfiles=[]), latency_profile("elastic", endpoint.server_port),
                       selecting_workload("api", "elastic", {"max": 0}, namespaces=["default"]))
            host.start()
            follow_load(host, service)
            prove_saving(host, endpoint.server_port)
        finally:
            with contextlib.redirect_stdout(io.StringIO()):
                bench.close()


if __name__ == "__main__":
    main()
