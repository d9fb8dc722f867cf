"""Users' text, made safe to show, and words for messages."""

import unicodedata
from collections.abc import Iterable

_UNSAFE_CATEGORIES = {"Cc", "Cs", "Zl", "Zp"}
_DIRECTION_MARKS = set("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def printable(text: str) -> str:
    """One line, with control characters and bytes that are not UTF-8 spelled as escapes."""
    if text.isprintable():
        return text
    text = text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    return "".join(ascii(c)[1:-1] if _is_unsafe(c) else c for c in text)


def counted(count: int, noun: str) -> str:
    """A count with its noun, in the plural unless it is 1: `2 files`."""
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _is_unsafe(character: str) -> bool:
    return unicodedata.category(character) in _UNSAFE_CATEGORIES or character in _DIRECTION_MARKS


def masked(text: str, secrets: Iterable[str]) -> str:
    """The text with each secret replaced by `***`."""
    for secret in secrets:
        text = text.replace(secret, "***")
    return text
