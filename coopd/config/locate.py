"""Finds the configuration file and the folders, without validating the configuration.

Queries need no more than this, so it imports little.
"""

import os
import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from coopd.errors import CoopdError

SYSTEM_FILE = Path("/etc/coopd/coopd.toml")
SYSTEM_STATE = Path("/var/lib/coopd")
SYSTEM_MODELS = Path("/opt/coopd/models")
MAX_BYTES = 1 << 20


@dataclass(frozen=True)
class Places:
    """The paths of the configuration file, the state folder and the models folder."""

    config_file: Path | None
    state_dir: Path
    models_dir: Path


def find_file(given: Path | None) -> Path | None:
    """The file to read: `--config`, else `COOPD_CONFIG`, else the user's, else the system's."""
    if named := given or os.environ.get("COOPD_CONFIG"):
        return Path(named).expanduser().absolute()
    usual = platformdirs.user_config_path("coopd") / "coopd.toml", SYSTEM_FILE
    return next((path for path in usual if os.path.lexists(path)), None)


def read_table(file: Path | None) -> dict[str, Any]:
    """Parse the file as TOML, without validating it. No file gives an empty table."""
    if file is None:
        return {}
    try:
        with file.open(encoding="utf-8-sig") as stream:
            text = stream.read(MAX_BYTES + 1)
        if len(text) > MAX_BYTES:
            raise CoopdError(f"{file}: larger than 1 MiB, so not a configuration file")
        return tomllib.loads(text)
    except OSError as error:
        closed = file == SYSTEM_FILE and isinstance(error, PermissionError)
        fix = "; join the group coopd, then log in again" if closed else ""
        raise CoopdError(f"cannot read the configuration {file}: {error.strerror}{fix}") from error
    except UnicodeDecodeError as error:
        raise CoopdError(f"{file}: not UTF-8 text; save it again as UTF-8") from error
    except tomllib.TOMLDecodeError as error:
        raise CoopdError(f"{file}: not valid TOML: {error}") from error
    except RecursionError as error:
        raise CoopdError(f"{file}: values are nested too deeply") from error


def places_in(file: Path | None, table: dict[str, Any]) -> Places:
    """Choose each folder: from the environment, else from the file's key, else the default."""

    def folder(key: str, default: Path) -> Path:
        if override := os.environ.get(f"COOPD_{key.upper()}"):
            return Path(override).expanduser().absolute()
        if file is None or key not in table:
            return default
        if not isinstance(table[key], str):
            raise CoopdError(f"{file}: {key} should be a path in quotes")
        return file.parent / Path(table[key]).expanduser()

    # With the system's file, the daemon and every user who queries must agree on the folders.
    state, models = SYSTEM_STATE, SYSTEM_MODELS
    if file != SYSTEM_FILE:
        state = platformdirs.user_state_path("coopd")
        models = platformdirs.user_cache_path("coopd") / "models"
    return Places(file, folder("state_dir", state), folder("models_dir", models))


def locate(given: Path | None = None) -> Places:
    """Find the configuration file, and the folders that go with it."""
    file = find_file(given)
    return places_in(file, read_table(file))
