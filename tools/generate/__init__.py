"""Writes the files that follow from other files. Run it as scripts/generate."""
