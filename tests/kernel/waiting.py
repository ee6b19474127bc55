"""Waits that are generous, because an emulated machine on a busy host can be very slow."""
import time

PATIENCE_S = 90
READ_BACK_S = 10  # the agent checks every control at least this often


def eventually(observe, expected=True):
    """Polls until `observe()` gives `expected`."""
    __tracebackhide__ = True
    deadline = time.monotonic() + PATIENCE_S
    while (actual := observe()) != expected and time.monotonic() < deadline:
        time.sleep(0.2)
    assert actual == expected


def outlast_read_backs(count):
    """For showing that something does not happen."""
    time.sleep(count * READ_BACK_S)
