"""Reads the files that ship with coopd: the example configuration and the systemd files."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent.parent


def shipped_text(name: str) -> str:
    """A file such as `etc/coopd.toml`: inside the package in a wheel, beside it in a checkout."""
    in_wheel = PACKAGE / "share"
    return ((in_wheel if in_wheel.is_dir() else PACKAGE.parent) / name).read_text("utf-8")
