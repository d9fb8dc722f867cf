"""The state folder: who may use it, and the lock that keeps it to one writer."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from coopd.errors import CoopdError
from coopd.store.errors import StoreInUseError

LOCK = "writer.lock"
FOLDER_MODE = 0o750
FILE_MODE = 0o640
"""The owner writes, the group reads, and nobody else does either."""


def open_private(file: Path) -> int:
    """A descriptor for reading and writing a file, which is made if it is missing."""
    descriptor = os.open(file, os.O_RDWR | os.O_CREAT | os.O_NOFOLLOW, FILE_MODE)
    match_folder_owner(file)
    return descriptor


def replace_private(file: Path, content: bytes, *, durable: bool = False) -> None:
    """Replace a file atomically. If `durable`, its content is synced first."""
    draft = file.with_name(f"{file.name}.new")
    with os.fdopen(open_private(draft), "wb") as stream:
        stream.truncate(stream.write(content))
        if durable:
            os.fsync(stream.fileno())
    draft.replace(file)


def match_folder_owner(path: Path) -> None:
    """When run as root, give a new file to its folder's owner, who has to go on using it."""
    if os.geteuid() == 0:
        folder = path.parent.stat()
        os.chown(path, folder.st_uid, folder.st_gid, follow_symlinks=False)


@contextmanager
def locked(state_dir: Path, holder: str) -> Iterator[None]:
    """Lock the state folder, making it if need be, or raise with the name of who holds it.

    The lock ends with the process.
    """
    try:
        state_dir.mkdir(FOLDER_MODE, parents=True, exist_ok=True)
        descriptor = open_private(state_dir / LOCK)
    except OSError as error:
        raise CoopdError(
            f"cannot write to the state folder {state_dir}: {error.strerror}; "
            "run as its owner, or name another in COOPD_STATE_DIR"
        ) from error
    with os.fdopen(descriptor, "r+b", buffering=0) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            other = file.readline().decode(errors="replace").strip() or "another coopd"
            raise StoreInUseError(f"{state_dir} is in use by {other}") from None
        # Written over the last name, not after truncating, so that it works on a full disk.
        file.write(f"`{holder}` (process {os.getpid()})\n".encode())
        yield
