"""Measurements of Agent Lab itself: `make bench` and `make mutation`."""
