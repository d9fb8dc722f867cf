"""Reads a gate's log, as CSV or JSON Lines. Only the time, the source and the outcome are kept."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import tzinfo
from itertools import islice
from pathlib import Path

from coopd.errors import CoopdError
from coopd.feedback import times

MAX_BYTES = 256 << 20
MAX_TITLE_LINES = 20
"""An export may have a title above its header."""
DELIMITERS = ",;\t|"

TIME = "time", "timestamp", "datetime", "dateandtime", "eventtime", "when", "at", "date"
SOURCE = "source", "camera", "door", "gate", "reader", "device", "location"
OUTCOME = "accepted", "granted", "success", "result", "outcome", "decision", "access", "status"
"""What each column may be called. The first that a log has counts."""
_YES = "true 1 yes y t accept accepted grant granted allow allowed ok pass passed success match"
_NO = "false 0 no n f reject rejected deny denied refused fail failed failure nomatch"
OUTCOMES = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)

Fields = Mapping[str, str]


@dataclass(frozen=True)
class Attempt:
    """One line of the log: someone was accepted or refused."""

    line: int
    moment: float
    """Unix seconds, by the gate's clock."""
    source: str
    """Empty where the log does not say."""
    accepted: bool


@dataclass(frozen=True, order=True)
class Unmatched:
    """A line of the log that could not be read or matched."""

    line: int
    why: str


def read_log(
    file: Path, zone: tzinfo | None, day_first: bool | None
) -> tuple[list[Attempt], list[Unmatched]]:
    """The attempts, and the lines that cannot be read. With no `zone`, times are local."""
    with file.open("rb") as stream:
        data = stream.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise CoopdError(f"{file} is over {MAX_BYTES >> 20} MiB; export a shorter period")
    # Names in another encoding do no harm, as they are not kept.
    text = data.decode(json.detect_encoding(data), errors="replace")
    lines = list(io.StringIO(text, newline=None))
    rows = _json_rows(lines) if text.lstrip().startswith("{") else _csv_rows(lines)
    try:
        cells = [(line, fields and _cells(fields)) for line, fields in rows]
        if day_first is None:
            day_first = times.has_day_first(each[0] for _, each in cells if each)
    except (ValueError, csv.Error) as error:
        raise CoopdError(f"{file}: {error}") from None

    attempts, unreadable = [], []
    for line, each in cells:
        try:
            if not each:
                raise ValueError("it is not a JSON object")
            when, source, outcome = each
            moment = times.moment(when, zone, day_first=day_first)
            attempts.append(Attempt(line, moment, source, _accepted(outcome)))
        except ValueError as error:
            unreadable.append(Unmatched(line, str(error)))
    return attempts, unreadable


def _json_rows(lines: Iterable[str]) -> Iterator[tuple[int, Fields | None]]:
    for number, line in enumerate(lines, start=1):
        if line.strip():
            try:
                pairs = json.loads(line).items()
                yield number, {_word(name): str(v) for name, v in pairs if v is not None}
            except ValueError, AttributeError, RecursionError:
                yield number, None


def _csv_rows(lines: list[str]) -> Iterator[tuple[int, Fields | None]]:
    for skipped, line in enumerate(islice(lines, MAX_TITLE_LINES), start=1):
        delimiter = max(DELIMITERS, key=line.count)
        names = [_word(name) for name in line.split(delimiter)]
        if not (set(names).isdisjoint(TIME) or set(names).isdisjoint(OUTCOME)):
            reader = csv.reader(lines[skipped:], delimiter=delimiter, skipinitialspace=True)
            for values in reader:
                if any(map(str.strip, values)):
                    yield skipped + reader.line_num, dict(zip(names, values, strict=False))
            return
    raise ValueError("it should be JSON Lines, or CSV with the header time,source,accepted")


def _cells(fields: Fields) -> tuple[str, str, str]:
    when, source, outcome = (
        next((fields[name].strip() for name in names if name in fields), "")
        for names in (TIME, SOURCE, OUTCOME)
    )
    if "date" in fields and times.is_time_of_day(when):
        when = f"{fields['date'].strip()} {when}"
    return when, source, outcome


def _accepted(text: str) -> bool:
    word = _word(text.removesuffix(".0")).removeprefix("access")
    if word not in OUTCOMES or text.startswith("-"):
        raise ValueError("its outcome is not one such as true, false, granted or denied")
    return OUTCOMES[word]


def _word(text: str) -> str:
    """Without case, spaces, punctuation or a remark in brackets."""
    return re.sub(r"\([^()]*\)|[\W_]", "", text.casefold())
