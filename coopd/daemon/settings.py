"""The configuration that the daemon runs: the file, and any sources from the command line."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import tomlkit

from coopd.config.load import from_table
from coopd.config.locate import find_file, read_table
from coopd.config.schema import Config
from coopd.daemon.workers.forks import Forks
from coopd.daemon.workers.messages import Setup
from coopd.errors import CoopdError
from coopd.sources.address import Address
from coopd.text import printable


@dataclass(frozen=True)
class RunSettings:
    """One reading of the configuration, with the cameras' addresses and the folders resolved."""

    config: Config
    cameras: dict[str, Address]
    folders: dict[str, Path]
    table: dict[str, Any] = field(repr=False)
    forks: Forks = field(init=False, compare=False)
    """Each reading of the configuration has its own, which sees the packages installed since."""

    def __post_init__(self) -> None:
        object.__setattr__(self, "forks", Forks(Setup(*self.of([]))))

    def of(self, sources: Sequence[str]) -> tuple[str, str | None]:
        """The TOML and the file name for a worker's `Setup`, with only these sources.

        So a change to another source does not restart that worker.
        """
        table = self.table | {"sources": {name: self.table["sources"][name] for name in sources}}
        if linked := self.config.tracking.linked:
            own = [[name] for name in sources if name in linked]
            table["tracking"] = table["tracking"] | {"linked_sources": own}
        file = self.config.places.config_file
        return tomlkit.dumps(table), str(file) if file else None

    def masked(self, text: str) -> str:
        """The text with the cameras' passwords hidden."""
        for address in self.cameras.values():
            text = address.masked(text)
        return text


def read_settings(
    given: Path | None, watch: Sequence[Path] = (), cameras: Sequence[str] = ()
) -> RunSettings:
    """Read the configuration, and add the command line's folders and cameras as sources."""
    file = find_file(given)
    table = read_table(file)
    configured = from_table(table, file)
    sources = table["sources"] = dict(table.get("sources", {}))
    watched = set(_folders(configured).values())
    for folder in dict.fromkeys(map(_tidy, watch)):
        if folder not in watched:
            sources[_free_name(folder.name or "folder", sources)] = {"folder": str(folder)}
    known = {s.camera.get_secret_value() for s in configured.sources.values() if s.camera}
    for camera in cameras:
        if camera not in known:
            sources[_free_name("camera", sources)] = {"camera": camera}
    if not sources:
        raise CoopdError(
            "there is nothing to watch; give --watch DIR or --camera URL, "
            "or add a [sources.NAME] table to the configuration"
        )
    config = from_table(table, file)
    addresses = {name: Address.of(each) for name, each in config.sources.items() if each.camera}
    return RunSettings(config, addresses, _folders(config), table)


def _folders(config: Config) -> dict[str, Path]:
    return {name: _tidy(each.folder) for name, each in config.sources.items() if each.folder}


def _tidy(folder: Path) -> Path:
    """An absolute path, made without asking the file system, which may be a dead mount."""
    return Path(os.path.normpath(folder.absolute()))


def _free_name(wanted: str, taken: dict[str, Any]) -> str:
    names = (f"{printable(wanted)}-{n}".removesuffix("-1") for n in itertools.count(1))
    return next(name for name in names if name not in taken)
