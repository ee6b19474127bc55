"""Tests of the image, the chart and the .deb. Run them with `scripts/test package`."""
