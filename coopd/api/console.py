"""For writing a command, so that it looks and behaves like coopd's own."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Concatenate, Protocol

from coopd.api.frame import Image
from coopd.api.messages import Event

__all__ = ["Columns", "Console", "Query", "Row", "Terminal"]

Row = Mapping[str, Any]
"""Values that JSON can hold, by field name."""
Columns = Mapping[str, str | Callable[[Row], object]]
"""Each title of a table, with the name of a field or a function of the row."""


class Terminal(Protocol):
    """Serves one run of a command. Raise `CoopdError` to end it with a message."""

    def show(self, rows: Iterable[Row], columns: Columns, empty: str = "") -> None:
        """Print as `--format` asks. JSON and CSV carry every field, and a table its columns."""

    def notice(self, message: str) -> None:
        """A line for the person at the terminal, kept out of standard output."""

    def progress[T](self, items: Iterable[T], title: str, total: int) -> Iterator[T]:
        """The items, with a bar while they last."""

    def carrying_on(self) -> AbstractContextManager[None]:
        """A `CoopdError` inside is printed and ends only the block. The exit status will be 1."""

    def read_picture(self, path: Path) -> Image:
        """RGB and upright. A damaged or oversized file is a `CoopdError`."""

    def write_picture(self, path: Path, rgb: Image) -> None:
        """As JPEG or PNG, by the name's ending."""


class Query(Terminal, Protocol):
    """A `Terminal` that can also read the store."""

    def events(self, kind: str) -> Iterator[Event]:
        """The stored events that the options select, oldest first, but for false alarms."""


class Console(Protocol):
    """Wraps functions for Typer: it fills their first parameter, and adds coopd's options."""

    def command(self, function: Callable[Concatenate[Terminal, ...], None]) -> Callable[..., None]:
        """Adds `--format`."""

    def query(self, function: Callable[Concatenate[Query, ...], None]) -> Callable[..., None]:
        """Adds `--source`, `--since`, `--until`, `--hours`, `--format` and `--config`."""
