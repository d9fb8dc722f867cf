"""A TOML file as its sections: each table's text, with the comments that stand right above it."""

import itertools
import tomllib
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

Key = tuple[str, ...]


@dataclass
class Section:
    """One table's text in a TOML file. The text before the first header has an empty key."""

    key: Key
    text: str
    """From its comments to its last value."""
    gap: str = ""
    """The blank lines and loose comments that follow."""

    def holds(self, key: Key) -> bool:
        """Whether this section defines anything at `key`."""
        return lookup(tomllib.loads(self.text), key) is not None


def lookup(table: Any, key: Key) -> Any:
    """The value at a path of keys in nested tables, or `None` if it is missing."""
    for step in key:
        table = table.get(step) if isinstance(table, dict) else None
    return table


def split(text: str) -> list[Section]:
    """Cut TOML text into sections, one for each table header."""
    lines = [f"{line}\n" for line in text.removesuffix("\n").split("\n")]
    starts: list[tuple[int, Key]] = [(0, ())]
    for number, line in enumerate(lines):
        # If the text before it does not parse, what looks like a header is inside a value.
        if (key := _header(line)) and _parses(lines[starts[-1][0] : number]):
            starts.append((number - _count_last(lines[starts[-1][0] : number], "#"), key))
    sections = []
    for (start, key), (stop, _) in itertools.pairwise([*starts, (len(lines), ())]):
        end = stop - _count_last(lines[start:stop], "#", "")
        sections.append(Section(key, "".join(lines[start:end]), "".join(lines[end:stop])))
    return sections


def join(sections: Sequence[Section]) -> str:
    """Put sections back together as TOML text."""
    return "".join(each.text + each.gap for each in sections)


def _count_last(lines: Sequence[str], *openings: str) -> int:
    """How many lines at the end start with one of some characters. A blank one starts with ""."""
    return len(list(itertools.takewhile(lambda line: line.strip()[:1] in openings, lines[::-1])))


def _header(line: str) -> Key:
    key: list[str] = []
    with suppress(tomllib.TOMLDecodeError):
        table = tomllib.loads(line) if line.lstrip().startswith("[") else {}
        while table and isinstance(table, dict):
            [(name, table)] = table.items()
            key.append(name)
    return tuple(key)


def _parses(lines: Sequence[str]) -> bool:
    with suppress(tomllib.TOMLDecodeError):
        tomllib.loads("".join(lines))
        return True
    return False
