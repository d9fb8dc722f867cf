"""Working through many inputs: a bar for the wait, and one message for each that fails."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import typer

from coopd.cli.terminal.output import complain, notices
from coopd.errors import CoopdError
from coopd.text import printable


@contextmanager
def bar() -> Iterator[Callable[[str, float | None], None]]:
    """Yields a function of a title and the share done. It shows only on a terminal, and goes."""
    if not notices.is_terminal:
        yield lambda title, share: None
        return
    from rich import progress

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.TaskProgressColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(
        *columns, console=notices, transient=True, redirect_stdout=False
    ) as shown:
        task = shown.add_task("", total=None)
        yield lambda title, share: shown.update(
            task, description=printable(title), completed=share, total=None if share is None else 1
        )


def with_bar[T](items: Iterable[T], title: str, total: float | None) -> Iterator[T]:
    with bar() as advance:
        for count, item in enumerate(items):
            advance(title, count / total if total else None)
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
