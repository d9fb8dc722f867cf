"""Checks of the box. They change nothing, and one that fails does not stop the others."""

from collections.abc import Callable, Collection, Iterator
from pathlib import Path

from coopd.config.load import load, suggest
from coopd.config.schema import Config
from coopd.errors import CoopdError
from coopd.service.doctor import box, permissions, pictures, software, sources
from coopd.service.doctor.finding import Finding

CHECKS: dict[str, Callable[[Config], Iterator[Finding]]] = {
    "configuration": software.configuration,
    "models": software.models,
    "permissions": permissions.permissions,
    "database": software.database,
    "daemon": sources.daemon,
    "cameras": sources.cameras,
    "pictures": pictures.pictures,
    "disk": box.disk,
    "clock": box.clock,
}


def examine(file: Path | None, only: Collection[str] = ()) -> Iterator[tuple[str, Finding]]:
    """Run the checks, and yield each finding with its check's name.

    An invalid configuration gives a single failure, and no check runs.
    """
    for name in only:
        if name not in CHECKS:
            raise CoopdError(f"there is no check {name}{suggest(name, CHECKS)}")
    try:
        config = load(file)
    except CoopdError as error:
        yield "configuration", Finding("failure", "", str(error))
        return
    for name, check in CHECKS.items():
        if name in only or not only:
            try:
                yield from ((name, finding) for finding in check(config))
            except (CoopdError, OSError) as error:
                yield name, Finding("failure", "", str(error))
