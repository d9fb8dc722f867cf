"""Files that only their owner may read, as every file with pictures must be."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

MODE = 0o600


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file of mode 600 that atomically replaces `path` when the block ends without error.

    The temporary name is hidden, so a watched folder passes over it.
    """
    if path.exists() and not path.is_file():  # Such as /dev/stdout.
        with path.open("wb") as stream:
            yield stream
        return
    path = path.resolve()
    partial = path.with_name(f".{path.name[:200]}.part")
    try:
        partial.unlink(missing_ok=True)
        partial.touch(MODE, exist_ok=False)
        with partial.open("wb") as stream:
            yield stream
        partial.replace(path)
    except OSError as error:
        if error.filename == str(partial):
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def write_private(path: Path, content: bytes) -> None:
    """Write a file atomically, so that only its owner can read it."""
    with replacing(path) as stream:
        stream.write(content)
