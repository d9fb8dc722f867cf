"""Progress bars and error reporting for commands that work through many inputs."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import typer

from coopd.cli.terminal.output import complain, notices
from coopd.errors import CoopdError
from coopd.text import printable


@contextmanager
def bar() -> Iterator[Callable[[str, float | None], None]]:
    """Show a progress bar, on a terminal only. Yields `advance(title, fraction_done)`."""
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
    """Yield the items while showing a progress bar."""
    with bar() as advance:
        for count, item in enumerate(items):
            advance(title, count / total if total else None)
            yield item


class Failures:
    """Reports errors as they come: one bad input sets the exit status, but stops no others."""

    def __init__(self) -> None:
        self._any = False

    @contextmanager
    def reported(self) -> Iterator[None]:
        """Catch and report a `CoopdError` from the block."""
        try:
            yield
        except CoopdError as error:
            self.report(error)

    def report(self, error: CoopdError) -> None:
        """Print the error, and remember that one occurred."""
        complain(error)
        self._any = True

    def exit_if_any(self) -> None:
        """Exit with status 1 if any error was reported."""
        if self._any:
            raise typer.Exit(1)
