"""A throwaway certificate authority."""

import subprocess
from pathlib import Path

NEW_KEY = ("-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes")


class Authority:
    def __init__(self, home: Path) -> None:
        home.mkdir()
        self.home = home
        # From 3.13 on, Python trusts no authority without a key usage.
        self.certificate, self._key = self._make("ca", "/CN=lab", "-addext",
                                                 "keyUsage=critical,keyCertSign")

    def _make(self, name: str, subject: str, *options: object) -> tuple[Path, Path]:
        certificate, key = self.home / f"{name}.crt", self.home / f"{name}.key"
        subprocess.run(["openssl", "req", "-x509", *NEW_KEY, "-subj", subject, "-out", certificate,
                        "-keyout", key, *map(str, options)], check=True, capture_output=True)
        return certificate, key

    def issue(self, name: str, subject: str) -> tuple[Path, Path]:
        """A certificate and its key, good for a client or for a server on 127.0.0.1."""
        return self._make(name, subject, "-CA", self.certificate, "-CAkey", self._key,
                          "-addext", "subjectAltName=IP:127.0.0.1",
                          "-addext", "basicConstraints=critical,CA:FALSE")
