"""How far each sink has come. It is kept beside the database, so a restore does not rewind it."""

import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from pydantic import TypeAdapter, ValidationError

from coopd.delivery.outbox import Note
from coopd.delivery.reminders import Reminder
from coopd.errors import CoopdError
from coopd.store import follow
from coopd.store.database import reading
from coopd.store.lock import FOLDER_MODE, match_folder_owner, replace_private
from coopd.text import printable

FOLDER = "sinks"


class SentEvent(NamedTuple):
    """What a sink remembers of an event that it has seen."""

    kind: str
    source: str
    announced: bool
    """False where a cooldown held it back."""
    open: bool


@dataclass
class SinkProgress:
    """A sink's checkpoint: its cursor in the change log, and what it has sent or still owes."""

    cursor: int
    box: str = field(default_factory=lambda: secrets.token_hex(8))
    """Tells this state folder from another that claims the same site."""
    pending: list[Note] = field(default_factory=list)
    events: dict[int, SentEvent] = field(default_factory=dict)
    """The latest, by id, oldest first."""
    last_announced: dict[str, dict[str, float]] = field(default_factory=dict)
    """When the last event that was sent started, by source and kind."""
    early: list[tuple[int, str]] = field(default_factory=list)
    """The changes that were taken ahead of the log, each as an event's id and an action."""
    reminders: dict[int, Reminder] = field(default_factory=dict)
    """The urgent events that nobody has responded to, by id."""


_FORMAT = TypeAdapter(SinkProgress)


class ProgressFile:
    """One sink's `SinkProgress` as a JSON file."""

    def __init__(self, state_dir: Path, sink: str) -> None:
        self._state_dir = state_dir
        self._file = state_dir / FOLDER / f"{printable(sink).replace('/', '_')}.json"

    def load(self) -> SinkProgress:
        """Read the progress. A sink that has never run starts from now."""
        try:
            if not self._file.exists():
                with reading(self._state_dir) as db:
                    self.save(SinkProgress(follow.latest(db)))
            return _FORMAT.validate_json(self._file.read_bytes())
        except OSError as error:
            raise CoopdError(f"cannot use {self._file}: {error.strerror}") from error
        except ValidationError:
            raise CoopdError(f"{self._file} is damaged; delete it to start from now") from None

    def save(self, progress: SinkProgress) -> None:
        """Replace the file atomically."""
        self._file.parent.mkdir(FOLDER_MODE, exist_ok=True)
        match_folder_owner(self._file.parent)
        replace_private(self._file, _FORMAT.dump_json(progress), durable=True)
