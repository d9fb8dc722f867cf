"""Pieces of fragmented MP4 (`.m4s`), as HLS and DASH recorders write them beside one header."""

import io
import re
from difflib import SequenceMatcher
from pathlib import Path

SUFFIX = ".m4s"
MAX_HEADER_BYTES = 16 << 10
"""A header holds the codec's settings, and no picture."""
MAX_FRAGMENT_BYTES = 256 << 20

_HEADER_NAME = re.compile(r"(.*[-_.])?init([-_.\d].*)?\.(mp4|m4s)", re.IGNORECASE)


def is_header(name: str, size_bytes: int) -> bool:
    """Whether a file's name and size are those of an initialisation segment, such as `init.mp4`."""
    return size_bytes <= MAX_HEADER_BYTES and bool(_HEADER_NAME.fullmatch(name))


def header_of(path: Path) -> Path | None:
    """A fragment's header: of those in its folder, the one whose name is most like its own."""
    if path.suffix.lower() != SUFFIX:
        return None
    named = (each for each in path.parent.glob("*[Ii][Nn][Ii][Tt]*") if each.is_file())
    headers = [p for p in named if not p.is_symlink() and is_header(p.name, p.stat().st_size)]
    return max(
        sorted(headers), key=lambda p: SequenceMatcher(a=p.stem, b=path.stem).ratio(), default=None
    )


def joined(header: Path, fragment: Path) -> io.BytesIO:
    """The two as one video. What lies past the size limit is left out."""
    with fragment.open("rb") as stream:
        return io.BytesIO(header.read_bytes() + stream.read(MAX_FRAGMENT_BYTES))
