"""Wattle on a real kernel: see README.md."""
