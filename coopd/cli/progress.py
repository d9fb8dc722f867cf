"""Working through many inputs: a bar for the wait, and one message for each that fails."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import typer

from coopd.cli.output import complain, notices
from coopd.errors import CoopdError
from coopd.text import printable

T = TypeVar("T")


def with_bar(
    items: Iterable[T], title: str, total: float | None, place: Callable[[T], int] | None = None
) -> Iterator[T]:
    """The bar shows only on a terminal, and leaves no trace. `place` is for items with gaps."""
    if not notices.is_terminal:
        yield from items
        return
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=notices, transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(printable(title), total=total)
        for count, item in enumerate(items):
            bar.update(task, completed=place(item) if place else count)
            yield item


class Failures:
    """One bad input does not stop the rest, but it does decide the exit status."""

    def __init__(self) -> None:
        self._any = False

    @contextmanager
    def reported(self) -> Iterator[None]:
        try:
            yield
        except CoopdError as error:
            self.report(error)

    def report(self, error: CoopdError) -> None:
        complain(error)
        self._any = True

    def exit_if_any(self) -> None:
        if self._any:
            raise typer.Exit(1)
