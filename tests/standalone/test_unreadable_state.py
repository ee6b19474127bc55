"""State that this release cannot read, as after a rollback, is never overwritten."""

import json

import pytest

from lab.objects import SHARED, shared_pool
from lab.wait import eventually


@pytest.mark.parametrize("worker", ["api", "profile"])
@pytest.mark.parametrize("text", ['{"version":2,"entries":{"a":1}}', '{"version":1,"entr'],
                         ids=["later", "damaged"])
def test_the_file_is_set_aside_and_a_new_one_is_kept(host, worker, text):
    file = host.state_dir / f"{worker}.0.json"
    host.state_dir.mkdir()
    file.write_text(text)
    host.apply(*shared_pool())
    host.start()
    assert host.machine.limits(2) == SHARED
    host.await_log(str(file), "set aside")
    eventually(file.exists)
    assert json.loads(file.read_text())["version"] == 1
    assert file.with_suffix(".json.damaged").read_text() == text
