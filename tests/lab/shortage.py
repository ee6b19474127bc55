"""Makes a daemon run out of memory or descriptors at a chosen call. See shortage.c."""

import contextlib
import os
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path

CONTROL = struct.Struct("32sI")


class Shortage:
    def __init__(self, home: Path) -> None:
        library, self._control = home / "shortage.so", home / "shortage"
        subprocess.run(["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library,
                        Path(__file__).with_suffix(".c"), "-ldl"], check=True)
        self._control.write_bytes(bytes(CONTROL.size))
        self.env = {
            "LD_PRELOAD": str(library), "SHORTAGE_FILE": str(self._control),
            "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0"}

    def _name(self, fault: str) -> None:
        with self._control.open("r+b") as control:
            control.write(CONTROL.pack(fault.encode(), 0))

    @contextlib.contextmanager
    def of(self, fault: str) -> Iterator[None]:
        self._name(fault)
        try:
            yield
        finally:
            self._name("")

    def strikes(self) -> int:
        """How often the present fault has struck."""
        return CONTROL.unpack(self._control.read_bytes())[1]
