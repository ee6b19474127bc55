"""Assertions about things that take time. The deadlines catch hangs; they measure nothing."""

import time
from collections.abc import Callable

PATIENCE_SECONDS = 30


def eventually(probe: Callable[[], object], expected: object = True,
               seconds: float = PATIENCE_SECONDS, longest_pause: float = 0.2) -> None:
    """Waits until probe() equals `expected`."""
    __tracebackhide__ = True
    deadline, pause = time.monotonic() + seconds, 0.01
    while (seen := probe()) != expected and time.monotonic() < deadline:
        time.sleep(pause)
        pause = min(pause * 1.3, longest_pause)
    assert seen == expected, f"after {seconds} s saw {seen!r:.2000}, expected {expected!r:.2000}"


def steadily(probe: Callable[[], object], expected: object, seconds: float = 1,
             pause: float = 0.02) -> None:
    """Fails if probe() ever differs from `expected`."""
    __tracebackhide__ = True
    deadline = time.monotonic() + seconds
    while True:
        seen = probe()
        assert seen == expected, f"saw {seen!r:.2000}, expected {expected!r:.2000} throughout"
        if time.monotonic() > deadline:
            return
        time.sleep(pause)


def comes_to_rest(probe: Callable[[], object], seconds: float) -> None:
    """Waits until the probe has given one value for so long."""
    __tracebackhide__ = True
    value, since = probe(), time.monotonic()

    def is_at_rest() -> bool:
        nonlocal value, since
        if (latest := probe()) != value:
            value, since = latest, time.monotonic()
        return time.monotonic() - since >= seconds

    eventually(is_at_rest, seconds=2 * PATIENCE_SECONDS)


def eventually_says(probe: Callable[[], list[str]], *fragments: str) -> str:
    """Waits until one of the lines from probe() holds every fragment, and returns that line."""
    __tracebackhide__ = True
    found: list[str] = []

    def search() -> object:
        lines = probe()
        found.extend(line for line in lines if all(fragment in line for fragment in fragments))
        return fragments if found else lines[-10:]

    eventually(search, fragments)
    return found[0]
