"""How commands reach the store's writer: through the daemon's socket, or else under the lock."""

import base64
import inspect
import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, cast, get_type_hints

from coopd.daemon.ipc.snapshot import LiveJpeg, Snapshot
from coopd.daemon.workers.channel import Channel, checked
from coopd.errors import CoopdError
from coopd.records import Link
from coopd.scoring import ScoreModel
from coopd.store.entries import Erased, Erasure, FileEntry, Signature, Stored, Stretch
from coopd.store.errors import StoreInUseError

if TYPE_CHECKING:
    from coopd.config.privacy import PrivacyConfig

SOCKET = "coopd.sock"
STATUS_WAIT_S = 10.0
LOCK_WAIT_S = 30.0
"""Another command may be storing its results, or the daemon may be starting."""


class Operations(Protocol):
    """The methods of `Writer` that a command may call. These types check what the socket gets."""

    def save(self, stretch: Stretch) -> dict[str, Stored]: ...

    def link(self, changes: list[Link]) -> None: ...

    def persons(self, passage_ids: list[int]) -> dict[int, int]: ...

    def files(self, source: str | None = None) -> list[FileEntry]: ...

    def note_files(self, entries: list[FileEntry]) -> None: ...

    def erase(self, erasure: Erasure, /) -> Erased: ...

    def acknowledge(self, event_id: int, signature: Signature) -> bool: ...

    def mark_false_alarm(self, event_id: int, false_alarm: bool, signature: Signature) -> None: ...

    def record_outcomes(self, accepted: dict[int, bool]) -> None: ...

    def adopt_score(self, model: ScoreModel | None) -> None: ...


OPERATIONS = {name: method for name, method in vars(Operations).items() if name[0] != "_"}


@dataclass(frozen=True)
class Request:
    """A call over the socket."""

    operation: str
    arguments: list[Any]


@dataclass(frozen=True)
class Reply:
    """A call's result, or the message of its error."""

    result: Any = None
    error: str | None = None


class NotRunningError(CoopdError):
    """No daemon is listening."""


@contextmanager
def writing(
    state_dir: Path, holder: str, privacy: PrivacyConfig | None = None
) -> Iterator[Operations]:
    """The writer's operations. Leave soon: while this holds the lock, no daemon can start.

    Given `privacy`, it removes what has expired whenever there is no daemon to do so.
    """
    deadline = time.monotonic() + LOCK_WAIT_S
    while not is_running(state_dir):
        from coopd.store.writer import Writer

        try:
            writer = Writer(state_dir, holder)
        except StoreInUseError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.2)
        else:
            with writer:
                yield writer
                if privacy:
                    writer.maintain(privacy)
            return
    yield cast(Operations, _Remote(state_dir))


def is_running(state_dir: Path) -> bool:
    """Whether a daemon is listening on the state folder's socket."""
    try:
        with _connected(state_dir):
            return True
    except NotRunningError:
        return False


def snapshot(state_dir: Path) -> Snapshot | None:
    """The daemon's state, or `None` if it is not running."""
    try:
        result = _ask(state_dir, Request("status", []), STATUS_WAIT_S)
    except NotRunningError:
        return None
    return cast(Snapshot, checked(Snapshot, result))


def pictures(state_dir: Path, source: str, after: float, every_s: float = 0.0) -> list[LiveJpeg]:
    """A camera's frames since a moment on the monotonic clock. Asking starts them coming."""
    result = _ask(state_dir, Request("pictures", [source, after, every_s]), STATUS_WAIT_S)
    return cast(list[LiveJpeg], checked(list[LiveJpeg], result))


def still(state_dir: Path, event_id: int) -> bytes | None:
    """The JPEG of a camera's event, for as long as the daemon holds it."""
    try:
        jpeg = _ask(state_dir, Request("still", [event_id]), STATUS_WAIT_S)
    except NotRunningError:
        return None
    return base64.b64decode(jpeg) if jpeg else None


@contextmanager
def socket_address(state_dir: Path) -> Iterator[str]:
    """A name for the socket that fits the kernel's 108 bytes, however deep the folder is."""
    folder = os.open(state_dir, os.O_PATH | os.O_DIRECTORY)
    try:
        yield f"/proc/self/fd/{folder}/{SOCKET}"
    finally:
        os.close(folder)


@dataclass(frozen=True)
class _Remote:
    """An RPC proxy for `Operations`."""

    state_dir: Path

    def __getattr__(self, name: str) -> Any:
        method = OPERATIONS[name]

        def call(*args: Any, **kwargs: Any) -> Any:
            bound = inspect.signature(method).bind(self, *args, **kwargs)
            result = _ask(self.state_dir, Request(name, list(bound.args[1:])))
            return checked(get_type_hints(method)["return"], result)

        return call


def _ask(state_dir: Path, request: Request, wait_s: float | None = None) -> Any:
    with _connected(state_dir) as channel:
        try:
            channel.send(request)
            reply: Reply = channel.receive(Reply, wait_s)
        except (ConnectionError, TimeoutError) as error:
            raise CoopdError("the daemon did not answer; see its log, then try again") from error
    if reply.error is not None:
        raise CoopdError(reply.error)
    return reply.result


@contextmanager
def _connected(state_dir: Path) -> Iterator[Channel]:
    with socket.socket(socket.AF_UNIX) as connection:
        try:
            with socket_address(state_dir) as address:
                connection.connect(address)
        except (FileNotFoundError, NotADirectoryError, ConnectionRefusedError) as error:
            raise NotRunningError("the daemon has stopped; run the command again") from error
        except PermissionError as error:
            raise CoopdError(
                f"you may not use {state_dir}; join the group that owns it, then log in again"
            ) from error
        yield Channel(connection)
