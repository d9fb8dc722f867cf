"""Writes a source's zones and lines into the configuration, keeping its comments and layout."""

import difflib
import os
import re
import secrets
import tomllib
from contextlib import suppress
from functools import reduce
from pathlib import Path
from typing import Any, Literal

import tomlkit
from tomlkit.exceptions import TOMLKitError

from coopd.config.load import from_table
from coopd.config.locate import read_table
from coopd.errors import CoopdError
from coopd.private_file import replacing
from coopd.web.sections import Key, Section, join, lookup, split

Group = Literal["zones", "lines"]
Shapes = dict[Group, dict[str, dict[str, Any]]]
"""Each zone's and each line's table, by its name."""
Renames = dict[Group, dict[str, str]]
"""New names, by the old."""

GROUPS: tuple[Group, ...] = "zones", "lines"
BYTE_ORDER_MARK = "\ufeff"
_KEY = re.compile(r""""(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[\w-]+""")


def read_shapes(file: Path | None, source: str) -> Shapes:
    """A source's zone and line tables, as they stand in the file."""
    table = read_table(file)
    return {group: lookup(table, ("sources", source, group)) or {} for group in GROUPS}


def save_shapes(file: Path, source: str, shapes: Shapes, renames: Renames | None = None) -> None:
    """Replace a source's zones and lines in the file. A zone's comments move or go with it.

    The file changes only if the result is valid and differs in nothing but these shapes.
    """
    wanted, before = read_table(file), read_shapes(file, source)
    if source not in wanted.get("sources", {}):
        raise CoopdError(f"{file} no longer has a source {source}")
    shapes = before | shapes
    wanted["sources"][source] |= shapes
    from_table(wanted, file)

    saved = file.read_bytes().decode()
    sections = split(saved.removeprefix(BYTE_ORDER_MARK).replace("\r\n", "\n"))
    got = None
    with suppress(TOMLKitError, ValueError, LookupError, StopIteration):
        for group in GROUPS:
            moves = (renames or {}).get(group, {})
            _update(sections, ("sources", source, group), before[group], shapes[group], moves)
        got = tomllib.loads(join(sections))
        got["sources"][source] = {group: {} for group in GROUPS} | got["sources"][source]
    if got != wanted:
        raise CoopdError(
            f"{file} cannot be edited safely; give the source a table of its own, [sources.NAME]"
        )
    new = join(sections).replace("\n", "\r\n" if "\r\n" in saved else "\n")
    _replace(file.resolve(), BYTE_ORDER_MARK * saved.startswith(BYTE_ORDER_MARK) + new)


def _update(
    sections: list[Section],
    at: Key,
    old: dict[str, Any],
    new: dict[str, Any],
    moves: dict[str, str],
) -> None:
    moves = {was: name for was, name in moves.items() if was in old and name in new}
    moves |= {name: name for name in old.keys() & new.keys() - {*moves, *moves.values()}}
    for name in old.keys() - moves.keys():
        _delete(sections, (*at, name))
    # Rename by way of temporary names, since two shapes may swap theirs.
    spares = {was: secrets.token_hex() for was, name in moves.items() if was != name}
    for was, name in *spares.items(), *((spare, moves[was]) for was, spare in spares.items()):
        _rename(_holder(sections, (*at, was)), at, was, name)
    for was, name in moves.items():
        if old[was] != new[name]:
            _change(_holder(sections, (*at, name)), (*at, name), old[was], new[name])
    for name in (each for each in new if each not in moves.values()):
        _add(sections, (*at, name), new[name])


def _holder(sections: list[Section], key: Key) -> Section:
    """The first section that defines any part of the table at `key`."""
    return next(each for each in sections if key[: len(each.key)] == each.key and each.holds(key))


def _delete(sections: list[Section], key: Key) -> None:
    section = _holder(sections, key)
    if section.key == key:
        section.key, section.text, section.gap = (), "", section.gap.lstrip("\n")
    else:
        document = tomlkit.parse(section.text)
        del _within(document, key[:-1])[key[-1]]
        section.text = tomlkit.dumps(document)


def _rename(section: Section, at: Key, old: str, new: str) -> None:
    """Rename a table.

    TOML Kit cannot rename in place, so each word that could be the key is tried in the text.
    """
    wanted = tomllib.loads(section.text)
    lookup(wanted, at)[new] = lookup(wanted, at).pop(old)
    words = [word for word in _KEY.finditer(section.text) if _spells(word[0], old)]
    dotted = [word for word in words if section.text[word.end() :].lstrip().startswith(".")]
    for chosen in *([word] for word in words), dotted:
        text = section.text
        for word in reversed(chosen):
            text = text[: word.start()] + tomlkit.key(new).as_string() + text[word.end() :]
        with suppress(tomllib.TOMLDecodeError):
            if tomllib.loads(text) == wanted:
                section.text = text
                section.key = (*at, new) if section.key == (*at, old) else section.key
                return


def _spells(word: str, key: str) -> bool:
    with suppress(tomllib.TOMLDecodeError):
        return key in tomllib.loads(f"{word} = 0")
    return False


def _change(section: Section, key: Key, old: dict[str, Any], new: dict[str, Any]) -> None:
    document = tomlkit.parse(section.text)
    table = _within(document, key)
    for name in old.keys() - new.keys():
        del table[name]
    for name, value in new.items():
        if isinstance(value, list) and name in old:
            _patch(table[name], old[name], value)
        elif value != old.get(name):
            table[name] = value
    section.text = tomlkit.dumps(document)


def _patch(array: Any, old: list[Any], new: list[Any]) -> None:
    """Edit an array item by item, so that the comments among its items stay."""
    before, after = ([tuple(x) for x in items] for items in (old, new))
    edits = difflib.SequenceMatcher(None, before, after, autojunk=False).get_opcodes()
    for tag, start, stop, new_start, new_stop in reversed(edits):
        items = new[new_start:new_stop]
        for index in reversed(range(start + len(items), stop)):
            del array[index]
        for index, item in enumerate(items if tag != "equal" else (), start):
            if index < stop:
                array[index] = item
            else:
                array.insert(index, item)


def _add(sections: list[Section], key: Key, table: dict[str, Any]) -> None:
    """Add a shape as a section after the source's last, or inline where TOML allows no section."""
    source = key[:2]
    last = next((s for s in reversed(sections) if s.key[:2] == source), None)
    last = last or _holder(sections, source)
    header = f"[{tomlkit.key(key).as_string()}]\n"
    fresh = Section(key, header + tomlkit.dumps(table))
    try:
        tomllib.loads(join([*sections, Section((), "\n"), fresh]))
    except tomllib.TOMLDecodeError:
        holder = next((s for s in sections if s.holds(key[:3])), last)
        document = tomlkit.parse(holder.text)
        inline = tomlkit.inline_table()
        inline.update(table)
        _within(document, source).setdefault(key[2], tomlkit.inline_table())[key[3]] = inline
        holder.text = tomlkit.dumps(document)
    else:
        # Loose comments are often settings that are switched off, so they stay with their table.
        is_last = last is sections[-1]
        loose = last.gap.rstrip()
        last.gap, fresh.gap = f"{loose}\n\n" if loose else "\n", "" if is_last else "\n"
        sections.insert(next(n for n, s in enumerate(sections) if s is last) + 1, fresh)


def _within(document: Any, key: Key) -> Any:
    return reduce(lambda table, step: table[step], key, document)


def _replace(file: Path, text: str) -> None:
    """Replace the file atomically, with the same owner and mode: it may hold passwords."""
    status = file.stat()
    with replacing(file) as stream:
        stream.write(text.encode())
        stream.flush()
        os.fsync(stream.fileno())
        os.fchmod(stream.fileno(), status.st_mode)
        os.fchown(stream.fileno(), status.st_uid, status.st_gid)
