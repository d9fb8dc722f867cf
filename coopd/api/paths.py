"""Paths in the configuration file."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, BeforeValidator, Strict, ValidationInfo


def _not_a_url(value: object) -> object:
    """A path is shown and stored as it is, and a URL may hold a password."""
    if isinstance(value, str) and "://" in value:
        raise ValueError("should be a path, not a URL; a camera's address goes in `camera`")
    return value


def _from_the_file(path: Path, info: ValidationInfo) -> Path:
    base: Path = (info.context or {}).get("base", Path.cwd())
    return base / path.expanduser()


ConfigPath = Annotated[
    Path, Strict(False), BeforeValidator(_not_a_url), AfterValidator(_from_the_file)
]
"""A path setting. A relative one starts at the configuration file's folder."""
