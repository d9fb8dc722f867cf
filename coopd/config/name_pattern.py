"""`name_pattern`: finds a recording's start in its path.

The codes are strftime's. `strptime` itself cannot search, repeat a field or skip a prefix.
"""

import re
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import PurePath
from zoneinfo import ZoneInfo

FIRST_TRUE_YEAR = 1990
"""Devices that do not know the time write their epoch: 1904 or 1970."""
MAX_WILDCARDS = 3

_TWO_DIGITS = "ymdHIMS"
_FIELDS = {
    "Y": "[0-9]{4}",
    "s": "(?<![0-9])[0-9]{10}(?:[0-9]{3})?(?![0-9])",
    "p": "[AaPp][Mm]",
    **dict.fromkeys(_TWO_DIGITS, "[0-9]{2}"),
}
_ANY = "[^/]*?"
_HALF_OF_DAY = re.compile(r"[ _-]?([AaPp][Mm])(?![A-Za-z])")


def check(pattern: str) -> str:
    """Return the pattern, or raise `ValueError` if it cannot give a time."""
    codes = {code[1:] for code in re.findall("%.?", pattern)}
    has_hour = "H" in codes or {"I", "p"} <= codes
    is_whole = "s" in codes or (has_hour and {"m", "d", "M"} <= codes and codes & {"Y", "y"})
    if not is_whole or not codes <= _FIELDS.keys():
        raise ValueError(
            "should hold %Y (or %y), %m, %d, %H (or %I and %p), %M and perhaps %S; "
            "or %s, for Unix time"
        )
    if pattern.count("*") > MAX_WILDCARDS:
        raise ValueError(f"should hold at most {MAX_WILDCARDS} of *")
    return pattern


def time_in(path: PurePath, pattern: str, time_zone: str | None) -> datetime | None:
    """The first valid time in a path that matches the pattern, which may span folders.

    Zero-padded numbers are tried first, then unpadded ones.
    """
    tail = "/".join(path.parts[-1 - pattern.count("/") :])
    codes = [code[1] for code in re.findall("%.", pattern)]
    for padded in True, False:
        for match in re.finditer(f"(?={_regex(pattern, padded)}(.*))", tail):
            *values, rest = match.groups()
            # Of a field that comes twice, as in "start-end", the first counts.
            fields = dict(reversed(list(zip(codes, values, strict=True))))
            if half := _HALF_OF_DAY.match(rest):
                fields.setdefault("p", half[1])
            with suppress(ValueError, OverflowError):
                if (found := _moment(fields, time_zone)).year >= FIRST_TRUE_YEAR:
                    return found
    return None


def _regex(pattern: str, padded: bool) -> str:
    parts = [part for part in re.split("(%.|[*/])", pattern) if part]
    beside = ["", *parts, ""]
    pieces = []
    for before, part, after in zip(beside, parts, beside[2:], strict=False):
        if part[0] != "%":
            # A name or a folder may begin with anything, such as a channel's number.
            pieces.append({"*": _ANY, "/": f"/{_ANY}"}.get(part, re.escape(part)))
        elif padded or part[1] not in _TWO_DIGITS or _is_number(before) or _is_number(after):
            pieces.append(f"({_FIELDS[part[1]]})")
        else:
            pieces.append("(?<![0-9])([0-9]{1,2})(?![0-9])")
    return re.sub(f"(?:{re.escape(_ANY)})+", _ANY, "".join(pieces))


def _is_number(part: str) -> bool:
    return part.startswith("%") and part != "%p"


def _moment(fields: dict[str, str], time_zone: str | None) -> datetime:
    if unix := fields.get("s"):
        return datetime.fromtimestamp(float(f"{unix[:10]}.{unix[10:]}"), UTC)
    hour = int(fields.get("H") or fields["I"])
    if "p" in fields and 1 <= hour <= 12:
        hour = hour % 12 + 12 * (fields["p"].lower() == "pm")
    year = int(fields.get("Y") or 2000 + int(fields["y"]) - 100 * (int(fields["y"]) >= 69))
    month, day, minute, second = (int(fields.get(code, 0)) for code in "mdMS")
    zone = ZoneInfo(time_zone or "UTC")
    return datetime(year, month, day, hour, minute, second, tzinfo=zone).astimezone(UTC)
