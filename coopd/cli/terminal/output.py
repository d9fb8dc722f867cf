"""Prints rows as a table, JSON lines or CSV.

Users' text is never taken as markup, terminal escapes or a spreadsheet formula.
"""

import csv
import json
import os
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from coopd.text import printable

Row = Mapping[str, Any]

GAP = 2
"""Between a table's columns."""
MIN_NAME_WIDTH = 10

console = Console(markup=False, highlight=False, emoji=False)
notices = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)


class Format(StrEnum):
    """The values of `--format`."""

    TABLE = "table"
    JSON = "json"
    CSV = "csv"


@dataclass(frozen=True)
class Column:
    """A column of the table for people. JSON and CSV carry every field of the row."""

    title: str
    value: str | Callable[[Row], object]
    """A field's name, or a function of the row."""
    numeric: bool = False
    whole: bool = False
    """Never broken over lines: the other columns give way."""
    is_name: bool = False
    """Holds file names, which lose their middle before another column's words are broken."""
    from_width: int = 0
    """Left out on a terminal narrower than this."""


def show(
    rows: Iterable[Row],
    columns: Sequence[Column],
    form: Format,
    empty: str = "",
    fields: Sequence[str] = (),
) -> None:
    """Print rows. With none, a table is the sentence `empty`, and CSV is a header of `fields`."""
    match form:
        case Format.JSON:
            for row in rows:
                print(json.dumps(row), flush=True)
        case Format.CSV:
            _show_csv(rows, fields)
        case Format.TABLE:
            _show_table(list(rows), columns, empty)


def conclude(row: Row, sentence: str, form: Format) -> None:
    """Report what a command did: a sentence for people, or one row for programs."""
    if form is Format.TABLE:
        say(sentence)
    else:
        show([row], (), form)


def say(message: str, style: str | None = None) -> None:
    """Print a line to standard output, never wrapped, so that a path in it can be copied."""
    console.print(printable(message), style=style, soft_wrap=True)


def show_fields(fields: Row) -> None:
    """Print one row for people, a field to a line."""
    from rich.table import Table

    table = Table.grid(padding=(0, 2))
    table.add_column(style="bold", overflow="fold")
    table.add_column(overflow="fold")
    for name, value in fields.items():
        table.add_row(_cell(name), _cell(value))
    console.print(table)


def notice(message: str) -> None:
    """Print a line to standard error, where it does not mix with piped results."""
    notices.print(printable(message))


def complain(error: object) -> None:
    """Print an error message to standard error."""
    lines = "\n".join(printable(line) for line in str(error).split("\n"))
    notices.print(Text.assemble(("error: ", "bold red"), lines))


def _show_table(rows: Sequence[Row], columns: Sequence[Column], empty: str) -> None:
    if not rows:
        console.print(printable(empty))
    elif console.is_terminal or "COLUMNS" in os.environ:
        _fit_table(rows, [column for column in columns if column.from_width <= console.width])
    else:
        _print_table(rows, columns)


def _fit_table(rows: Sequence[Row], columns: Sequence[Column]) -> None:
    from rich import box
    from rich.table import Table

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    lines = [_cells(row, columns) for row in rows]
    room = _room_for_names(lines, columns)
    for index, column in enumerate(columns):
        width = None
        if column.is_name:
            for line in lines:
                line[index] = Text(
                    " ".join(_shortened(w, room) for w in line[index].plain.split(" "))
                )
            width = min(room, max(len(column.title), *(line[index].cell_len for line in lines)))
        table.add_column(
            _cell(column.title),
            justify="right" if column.numeric else "left",
            overflow="fold",
            no_wrap=column.whole or column.numeric,
            width=width,
        )
    for line in lines:
        table.add_row(*line)
    console.print(table)


def _room_for_names(lines: Sequence[Sequence[Text]], columns: Sequence[Column]) -> int:
    """What the other columns leave when they are as narrow as their words allow."""
    taken = GAP * (len(columns) - 1)
    for column, *cells in zip(columns, *lines, strict=True):
        texts = [column.title, *(cell.plain for cell in cells)]
        if not (column.whole or column.numeric):
            texts = " ".join(texts).split(" ")
        taken += 0 if column.is_name else max(map(cell_len, texts))
    return max(console.width - taken, MIN_NAME_WIDTH)


def _shortened(word: str, width: int) -> str:
    """Cut the middle out of a long word. The end stays, since a recorder's names differ there."""
    if len(word) <= width:
        return word
    head = (width - 1) // 2
    return f"{word[:head]}…{word[head + 1 - width :]}"


def _print_table(rows: Sequence[Row], columns: Sequence[Column]) -> None:
    """For a pipe: every column, and each row on one line, as `grep` wants it."""
    lines = [[_cell(column.title) for column in columns], *(_cells(row, columns) for row in rows)]
    widths = [max(cell.cell_len for cell in cells) for cells in zip(*lines, strict=True)]
    for line in lines:
        for cell, column, width in zip(line, columns, widths, strict=True):
            (cell.pad_left if column.numeric else cell.pad_right)(width - cell.cell_len)
        print("  ".join(cell.plain for cell in line).rstrip(), flush=True)


def _cells(row: Row, columns: Sequence[Column]) -> list[Text]:
    return [_cell(row[c.value] if isinstance(c.value, str) else c.value(row)) for c in columns]


def _cell(value: object) -> Text:
    match value:
        case Text():
            return value
        case None:
            return Text("-", style="dim")
        case bool():
            return Text("yes" if value else "no")
        case float():
            return Text(f"{value:.1f}")
        case list() | tuple():
            return Text(", ").join(map(_cell, value))
        case dict():
            pairs = (
                Text.assemble(_cell(key), " ", _detail(item))
                for key, item in value.items()
                if item not in (None, [])
            )
            return Text("; ").join(pairs)
        case _:
            return Text(printable(str(value)))


def _detail(value: object) -> Text:
    return Text(f"{value:g}") if isinstance(value, float) else _cell(value)


def _show_csv(rows: Iterable[Row], fields: Sequence[str]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    if fields:
        writer.writerow(fields)
    for index, row in enumerate(rows):
        if index == 0 and not fields:
            writer.writerow(row)
        writer.writerow(map(_csv_cell, row.values()))
        sys.stdout.flush()


def _csv_cell(value: object) -> object:
    if isinstance(value, list | tuple | dict | bool):
        return json.dumps(value)
    if isinstance(value, str):
        # A spreadsheet would run a cell that starts like a formula.
        is_formula = value.lstrip().startswith(("=", "+", "-", "@"))
        return "'" * is_formula + printable(value)
    return value
