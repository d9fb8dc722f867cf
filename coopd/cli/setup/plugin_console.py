"""Implements `coopd.api.Console`, through which plugins add commands."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, Concatenate

from coopd.api import Image
from coopd.api import console as api
from coopd.api.sinks import Event
from coopd.cli.terminal import output, selection
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, Row
from coopd.cli.terminal.progress import Failures, with_bar
from coopd.config.locate import locate
from coopd.pictures import read_picture, write_picture
from coopd.store import queries
from coopd.store.database import Connection, reading


class Terminal:
    """Implements `api.Terminal`: output, progress and pictures for a plugin's command."""

    notice = staticmethod(output.notice)
    progress = staticmethod(with_bar)

    def __init__(self, form: Format) -> None:
        self.failures = Failures()
        self._form = form

    def show(self, rows: Iterable[Row], columns: api.Columns, empty: str = "") -> None:
        numbers: set[object] = set()
        if self._form is Format.TABLE and (rows := list(rows)):
            numbers = {name for name, value in rows[0].items() if type(value) in (int, float)}
        table = [Column(title, value, value in numbers) for title, value in columns.items()]
        output.show(rows, table, self._form, empty)

    def carrying_on(self) -> AbstractContextManager[None]:
        return self.failures.reported()

    def read_picture(self, path: Path) -> Image:
        return read_picture(path)

    def write_picture(self, path: Path, rgb: Image) -> None:
        write_picture(path, rgb)


class Query(Terminal):
    """Implements `api.Query`: a `Terminal` that also reads the events that the options select."""

    def __init__(self, form: Format, db: Connection, which: queries.Filter) -> None:
        super().__init__(form)
        self._db = db
        self._which = which

    def events(self, kind: str) -> Iterator[Event]:
        for row in queries.events(self._db, replace(self._which, kinds=(kind,))):
            if not row["false_alarm"]:
                yield Event.of(row)


class Console:
    """Wraps a plugin's functions as Typer commands with coopd's standard options."""

    def command(
        self, function: Callable[Concatenate[api.Terminal, ...], None]
    ) -> Callable[..., None]:
        return _served(function, _terminal)

    def query(self, function: Callable[Concatenate[api.Query, ...], None]) -> Callable[..., None]:
        return _served(function, _query)


@contextmanager
def _terminal(*, form: FormatOption = Format.TABLE) -> Iterator[Terminal]:
    yield Terminal(form)


@contextmanager
def _query(
    *,
    sources: selection.SourcesOption = None,
    since: selection.SinceOption = None,
    until: selection.UntilOption = None,
    hours: selection.HoursOption = None,
    form: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> Iterator[Query]:
    places = locate(config)
    open_store = partial(reading, places.state_dir)
    which = selection.chosen(open_store, None, sources, since, until, hours)
    with open_store() as db:
        yield Query(form, db, which)
        selection.note_coverage(db, places, which, form)


def _served(
    function: Callable[..., None], serve: Callable[..., AbstractContextManager[Terminal]]
) -> Callable[..., None]:
    """Wrap `function` as a command that gets its first argument from the context manager `serve`.

    Typer sees the function's other parameters, followed by those of `serve`.
    """
    _, *own = inspect.signature(function, eval_str=True).parameters.values()
    options = inspect.signature(serve).parameters

    def command(**given: Any) -> None:
        with serve(**{name: given.pop(name) for name in options}) as terminal:
            function(terminal, **given)
        terminal.failures.exit_if_any()

    command.__name__, command.__doc__ = function.__name__, function.__doc__
    vars(command)["__signature__"] = inspect.Signature([*own, *options.values()])
    return command
