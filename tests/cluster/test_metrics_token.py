"""With --metrics-token-file, the series that name pods need the token."""

import pytest

from lab.load import Load
from lab.scrape import get
from lab.wait import eventually


@pytest.fixture
def token_file(waiting):
    """It is missing as the agent starts, on a node with the pod `private`."""
    path, load = waiting.home / "token", Load(waiting)
    waiting.kubelet.run("private", "performance", [4])
    load.add("private", {4: 1})
    waiting.start("--energy-period=100ms", "--metrics-token-file", path)
    load.start()
    eventually(lambda: 'to="pods"' in waiting.http("/metrics")[1])
    return path


def names_pods(node, authorization):
    status, text = get(node.port, "/metrics", authorization)
    assert status == 200 and "wattle_package_energy_joules_total" in text
    return "private" in text


def test_only_the_whole_token_shows_pods_and_a_new_one_needs_no_restart(waiting, token_file):
    token_file.write_text("first\n")
    token_file.chmod(0o400)
    eventually(lambda: names_pods(waiting, "Bearer first"))
    assert names_pods(waiting, "bearer first")
    for wrong in (None, "", "Bearer", "Bearer firs", "Bearer first1", "Bearer firsT", "first",
                  "Basic first"):
        assert not names_pods(waiting, wrong), wrong
    waiting.await_ready()

    (waiting.home / "next").write_text("second")
    (waiting.home / "next").replace(token_file)
    eventually(lambda: names_pods(waiting, "Bearer second"))
    assert not names_pods(waiting, "Bearer first")


def test_a_missing_empty_or_oversized_file_hides_the_pods(waiting, token_file):
    for spoil, complaint in ((token_file.unlink, "No such file"),
                             (lambda: token_file.write_text(" \n"), "it is empty"),
                             (lambda: token_file.write_text("x" * 9000), "too large")):
        token_file.write_text("good")
        eventually(lambda: names_pods(waiting, "Bearer good"))
        spoil()
        eventually(lambda: (names_pods(waiting, "Bearer good"),
                            complaint in str(waiting.agent.lines())), (False, True))
        assert not any(names_pods(waiting, offer) for offer in (None, "Bearer ", "Bearer  "))
