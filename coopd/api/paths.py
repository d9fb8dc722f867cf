"""Paths in the configuration file."""

from pathlib import Path
from typing import Annotated

from pydantic import AfterValidator, Strict, ValidationInfo


def _from_the_file(path: Path, info: ValidationInfo) -> Path:
    base: Path = (info.context or {}).get("base", Path.cwd())
    return base / path.expanduser()


ConfigPath = Annotated[Path, Strict(False), AfterValidator(_from_the_file)]
"""A path setting. A relative one starts at the configuration file's folder."""
