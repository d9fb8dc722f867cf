"""Rows to a table, JSON lines or CSV. Whatever the format, users' text stays text."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from rich.console import Console
from rich.text import Text

from coopd.text import printable

Row = Mapping[str, Any]

console = Console(markup=False, highlight=False, emoji=False)
notices = Console(markup=False, highlight=False, emoji=False, stderr=True, soft_wrap=True)


class Format(StrEnum):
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


def show(rows: Iterable[Row], columns: Sequence[Column], form: Format, empty: str = "") -> None:
    match form:
        case Format.JSON:
            for row in rows:
                print(json.dumps(row), flush=True)
        case Format.CSV:
            _show_csv(rows)
        case Format.TABLE:
            _show_table(list(rows), columns, empty)


def notice(message: str) -> None:
    """A line for the person at the terminal, kept out of standard output."""
    notices.print(printable(message))


def complain(error: object) -> None:
    lines = "\n".join(printable(line) for line in str(error).split("\n"))
    notices.print(Text.assemble(("error: ", "bold red"), lines))


def _show_table(rows: Sequence[Row], columns: Sequence[Column], empty: str) -> None:
    from rich import box
    from rich.table import Table

    if not rows:
        console.print(printable(empty))
        return
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in columns:
        table.add_column(
            column.title, justify="right" if column.numeric else "left", overflow="fold"
        )
    for row in rows:
        values = (row[c.value] if isinstance(c.value, str) else c.value(row) for c in columns)
        table.add_row(*map(_cell, values))
    console.print(table)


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
        case _:
            return Text(printable(str(value)))


def _show_csv(rows: Iterable[Row]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    for index, row in enumerate(rows):
        if index == 0:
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
