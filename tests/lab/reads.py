"""Sees which files any process reads, through inotify."""

import ctypes
import os
import struct
from collections.abc import Iterable
from pathlib import Path

IN_ACCESS = 1
EVENT = struct.Struct("iIII")


class Reads:
    def __init__(self, files: Iterable[Path]) -> None:
        libc = ctypes.CDLL(None)
        self._fd = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        self._files = {libc.inotify_add_watch(self._fd, bytes(file), IN_ACCESS): file
                       for file in files}
        assert -1 not in self._files
        self._seen: list[Path] = []

    def so_far(self) -> list[Path]:
        """A file is listed again if another was read in between, or this was called."""
        try:
            events = os.read(self._fd, 1 << 20)
        except BlockingIOError:
            events = b""
        self._seen += [self._files[watch] for watch, *_ in EVENT.iter_unpack(events)]
        return self._seen

    def close(self) -> None:
        os.close(self._fd)
