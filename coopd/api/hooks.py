"""The pluggy hooks. They only register things; the engine calls analyzers itself."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import pluggy

from coopd.api.analyzer import Analyzer
from coopd.api.backends import Backend
from coopd.api.console import Console
from coopd.api.sink import BaseSink

if TYPE_CHECKING:
    import typer

API_VERSION = 1
"""A plugin module states the version that it was written for as `COOPD_API = 1`."""

hookimpl = pluggy.HookimplMarker("coopd")
"""Marks a function as one of the hooks, such as `coopd_analyzers`."""
hookspec = pluggy.HookspecMarker("coopd")


@hookspec
def coopd_analyzers() -> Iterable[type[Analyzer[Any]]]:
    """The plugin's analyzer classes."""
    return ()


@hookspec
def coopd_backends() -> Iterable[Backend]:
    """The plugin's detectors."""
    return ()


@hookspec
def coopd_sinks() -> Iterable[type[BaseSink[Any]]]:
    """The plugin's sink classes."""
    return ()


@hookspec
def coopd_commands(console: Console) -> Iterable[typer.Typer]:
    """The plugin's console commands: each Typer becomes `coopd NAME`.

    Only the command line calls this. An implementation may leave `console` out.
    """
    return ()
