"""The corrections file: a table in which a person settles what the colours could not."""

import csv
import io
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from coopd.colours.assignment import NumberedFrame
from coopd.errors import CoopdError

COLUMNS = "action", "first_frame", "last_frame", "person", "other"
ACTIONS = "keep", "swap", "drop"
MAX_CHARACTERS = 4 << 20
MAX_PROBLEMS_SHOWN = 10
WHOLE_NUMBER = re.compile(r"([0-9]{1,9})(?:[.,]00?)?")
"""A spreadsheet may add decimals. Three of them could be thousands, and are refused."""


@dataclass(frozen=True)
class Correction:
    """One line of the file. Frames count from 1, and the range includes both ends."""

    action: str
    first_frame: int
    last_frame: int
    person: int
    other: int | None


def apply_file(
    file: Path, moments: Sequence[NumberedFrame], people: int
) -> tuple[list[NumberedFrame], list[Correction]]:
    """Apply the file's lines in order, and return the corrected frames and those lines.

    One wrong line refuses them all.
    """
    corrected = list(moments)
    applied: dict[Correction, int] = {}
    problems: list[str] = []
    for line, cells in _rows(file):
        try:
            correction = _parse(cells, people, moments[-1].frame)
            if correction in applied:
                raise ValueError(f"it repeats line {applied[correction]}")
            _apply(correction, corrected)
            applied[correction] = line
        except ValueError as error:
            problems.append(f"{file}, line {line}: {error}")
            if len(problems) == MAX_PROBLEMS_SHOWN:
                break
    if problems:
        raise CoopdError("\n".join([*problems, "Nothing was changed."]))
    return corrected, list(applied)


def _apply(correction: Correction, moments: list[NumberedFrame]) -> None:
    person, other = correction.person, correction.other
    start = bisect_left(moments, correction.first_frame, key=lambda moment: moment.frame)
    stop = bisect_right(moments, correction.last_frame, key=lambda moment: moment.frame)
    if correction.action == "keep":
        return
    renamed = {person: other, other: person} if correction.action == "swap" else {person: None}
    if not any(renamed.keys() & moment.people.keys() for moment in moments[start:stop]):
        raise ValueError(f"no analysed frame in that range shows person {person}")
    for at in range(start, stop):
        boxes = ((renamed.get(number, number), box) for number, box in moments[at].people.items())
        moments[at] = replace(moments[at], people={number: box for number, box in boxes if number})


def _parse(cells: dict[str, str], people: int, frames: int) -> Correction:
    def number(column: str, least: int, most: int) -> int:
        digits = WHOLE_NUMBER.fullmatch(cells[column])
        if not digits or not least <= int(digits[1]) <= most:
            raise ValueError(
                f"{column} is {cells[column][:20]!r}, and should be a whole number "
                f"from {least} to {most}"
            )
        return int(digits[1])

    action = cells["action"].lower()
    if action not in ACTIONS:
        raise ValueError(f"action is {action[:20]!r}, and should be {', '.join(ACTIONS)} or empty")
    first = number("first_frame", 1, frames)
    last, person = number("last_frame", first, frames), number("person", 1, people)
    other = number("other", 1, people) if cells["other"] or action == "swap" else None
    if other == person:
        raise ValueError("person and other are the same")
    if other and action == "swap":
        person, other = sorted((person, other))
    return Correction(action, first, last, person, other)


def _rows(file: Path) -> Iterator[tuple[int, dict[str, str]]]:
    """The line number and cells of each row that has an action."""
    with file.open(encoding="utf-8-sig", errors="replace") as stream:
        text = stream.read(MAX_CHARACTERS + 1)
    if len(text) > MAX_CHARACTERS:
        raise CoopdError(f"{file}: larger than 4 MiB, so not a corrections file")
    lines = io.StringIO(text).readlines()
    start, delimiter, names = _header(file, lines)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    try:
        for row in reader:
            cells = dict.fromkeys(names, "") | dict(zip(names, map(str.strip, row), strict=False))
            if cells["action"] and not row[0].startswith("#"):
                yield start + reader.line_num, cells
    except csv.Error as error:
        raise CoopdError(f"{file}, line {start + reader.line_num}: {error}") from error


def _header(file: Path, lines: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line number, what separates its cells, and the cells."""
    for number, line in enumerate(lines, start=1):
        for delimiter in ",;\t":
            names = [cell.strip('" \n').lower().replace(" ", "_") for cell in line.split(delimiter)]
            if all(names.count(column) == 1 for column in COLUMNS):
                return number, delimiter, names
    raise CoopdError(
        f"{file}: no line names each of the columns {', '.join(COLUMNS)} once; "
        "keep the header, and save the file as CSV in UTF-8"
    )
