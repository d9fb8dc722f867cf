"""Measurements of accuracy and speed. Run one with `make bench-NAME`."""
