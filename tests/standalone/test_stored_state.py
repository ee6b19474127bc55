"""The state directory as releases have written it. Every later release must read these files."""

from lab.objects import SHARED, STOCK, profile, shared_workload

FORMAT_1 = {
    "profile.0.json": """{"version":1,"entries":{"PowerProfile/thrifty":{"uid":"",
        "spec":{"name":"thrifty","shared":true,"min":1000,"max":1500}}}}""",
    "api.0.json": """{"version":1,"entries":{"pool.yaml":[{"kind":"PowerWorkload",
        "metadata":{"name":"everything"},"file":"pool.yaml",
        "spec":{"allCores":true,"powerProfile":"thrifty","reservedCPUs":[0,1]}}]}}""",
}


def store(host, files):
    host.state_dir.mkdir()
    for name, text in files.items():
        (host.state_dir / name).write_text(text)


def test_format_1_stands_in_for_a_bad_profile_and_a_broken_file(host):
    store(host, FORMAT_1)
    host.apply(profile("thrifty", 1000, 9000, shared=True))
    host.save(host.folder / "pool.yaml", "{")
    host.start()
    assert host.machine.each(1, 2) == [STOCK, SHARED]


def test_damaged_and_later_files_are_reported_and_do_not_stop_the_agent(host):
    later = FORMAT_1["profile.0.json"].replace('"version":1', '"version":2')
    store(host, {"api.0.json": FORMAT_1["api.0.json"][:50], "profile.0.json": later})
    host.apply(profile("thrifty", *SHARED, shared=True), shared_workload())
    host.start()
    assert host.machine.limits(2) == SHARED
    for worker in ("api", "profile"):
        host.await_log(f"worker={worker}", "damaged or from a later release")
