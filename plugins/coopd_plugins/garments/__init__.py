"""Reports the garments that a shop's customers handle, and for how long."""

from typing import TYPE_CHECKING

from coopd.api import hookimpl
from coopd.api.console import Console
from coopd_plugins.garments.analyzer import Garments

if TYPE_CHECKING:
    import typer

COOPD_API = 1
ENABLED_BY_DEFAULT = False


@hookimpl
def coopd_analyzers() -> list[type[Garments]]:
    return [Garments]


@hookimpl
def coopd_commands(console: Console) -> list[typer.Typer]:
    from coopd_plugins.garments.summary import app

    return [app(console)]
