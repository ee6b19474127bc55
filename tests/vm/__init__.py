"""Wattle on a whole node under QEMU."""
