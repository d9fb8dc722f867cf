"""Supervision of sources, signals and systemd notification."""
