"""Writes a source's zones into the configuration file, and leaves the rest of it as it was."""

import difflib
import os
import shutil
import tempfile
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from coopd.config.load import from_table
from coopd.config.locate import read_table
from coopd.errors import CoopdError

Zones = Mapping[str, Mapping[str, Any]]
"""Each zone's table, by its name."""

BYTE_ORDER_MARK = "\ufeff"


def read_zones(file: Path, source: str) -> Zones:
    zones: Zones = read_table(file).get("sources", {}).get(source, {}).get("zones", {})
    return zones


def save_zones(file: Path, source: str, zones: Zones) -> None:
    """The file changes only if the result is valid and differs in nothing but these zones."""
    wanted = read_table(file)
    if source not in wanted.get("sources", {}):
        raise CoopdError(f"{file} no longer has a source {source}")
    wanted["sources"][source]["zones"] = zones
    from_table(wanted, file)

    saved = file.read_bytes().decode()
    old = saved.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n")
    new = _keep_comments(old, _with_zones(old, source, zones))
    got = tomllib.loads(new)
    got["sources"][source].setdefault("zones", {})
    if got != wanted:
        raise CoopdError(
            f"{file} cannot be edited safely; give the source a table of its own, [sources.NAME]"
        )
    new = new.replace("\n", "\r\n") if "\r\n" in saved else new
    _replace(file.resolve(), BYTE_ORDER_MARK * saved.startswith(BYTE_ORDER_MARK) + new)


def _with_zones(text: str, source: str, zones: Zones) -> str:
    document: Any = tomlkit.parse(text)
    document["sources"][source].setdefault("zones", {})
    for name in set(document["sources"][source]["zones"]) - set(zones):
        del document["sources"][source]["zones"][name]
    for name, zone in zones.items():
        tables = document["sources"][source].setdefault("zones", {})
        if name not in tables:
            tables[name] = zone
            continue
        for key in set(tables[name]) - set(zone):
            del tables[name][key]
        for key, value in zone.items():
            if tables[name].get(key) != value:
                tables[name][key] = value
    return tomlkit.dumps(document)


def _keep_comments(old: str, new: str) -> str:
    """To TOML Kit, a comment above one table belongs to the table before, and goes with it."""
    before, after = old.splitlines(keepends=True), new.splitlines(keepends=True)
    surviving, lines = set(after), []
    for _, start, stop, new_start, new_stop in difflib.SequenceMatcher(
        None, before, after
    ).get_opcodes():
        lost = (line for line in before[start:stop] if line not in surviving)
        lines += [line.rstrip() + "\n" for line in lost if line.lstrip().startswith("#")]
        lines += after[new_start:new_stop]
    return "".join(lines)


def _replace(file: Path, text: str) -> None:
    """All at once, and with the same owner and mode: the file may hold passwords."""
    status = file.stat()
    with tempfile.TemporaryDirectory(dir=file.parent) as folder:
        fresh = Path(folder) / file.name
        with fresh.open("wb") as stream:
            stream.write(text.encode())
            stream.flush()
            os.fsync(stream.fileno())
        shutil.copymode(file, fresh)
        os.chown(fresh, status.st_uid, status.st_gid)
        fresh.replace(file)
