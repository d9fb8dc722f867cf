"""A sink's outbox: the messages that it still owes, retried with exponential backoff."""

from dataclasses import dataclass, field

from coopd.api.messages import MessageType
from coopd.resilience import Backoff

CAPACITY = 1000
"""With this many waiting, the rest stay in the change log."""
MAX_STRIKES = 10
MAX_SHOT_REFUSALS = 5
"""A `shot_ready` is given up sooner: it is of no use once its person has gone."""


@dataclass
class Note:
    """A pending message. It holds no more than the change log, so erasure need not look here."""

    change: int
    type: MessageType
    subject: int
    """The id of the event, or of the shot's passage."""
    kind: str
    source: str
    refusals: int = 0
    strikes: int = 0
    """Refusals with another message delivered since the last: the receiver is not simply down."""
    final: bool = False
    """For a shot, whether it is its passage's last."""
    repeat: int = 0
    """For a reminder, its number."""

    @property
    def key(self) -> str:
        return f"{self.change}-{self.type}" + f"-{self.repeat}" * bool(self.repeat)


@dataclass(frozen=True)
class _Delay:
    until_s: float
    delivered: int


@dataclass
class Outbox:
    """The pending notes in order, with the delays of those that were refused."""

    notes: list[Note]
    delivered: int = 0
    given_up: int = 0
    _delays: dict[str, _Delay] = field(default_factory=dict)

    @property
    def is_full(self) -> bool:
        return len(self.notes) >= CAPACITY

    @property
    def has_refusals(self) -> bool:
        return any(note.refusals for note in self.notes)

    def next(self, now_s: float) -> Note | None:
        """The oldest note that is due. None overtakes an earlier one about the same event."""
        taken: set[tuple[bool, int]] = set()
        troublesome = None
        for note in self.notes:
            subject = note.type == "shot_ready", note.subject
            delay = self._delays.get(note.key)
            if subject not in taken and (delay is None or delay.until_s <= now_s):
                # A refusal may be a time-out, and a queue of those must not starve the rest.
                if note.refusals <= 1:
                    return note
                troublesome = troublesome or note
            taken.add(subject)
        return troublesome

    def deliver(self, note: Note) -> None:
        """Count a note as delivered, and remove it."""
        self.delivered += 1
        self.drop(note)

    def drop(self, note: Note) -> None:
        """Remove a note without counting it."""
        self.notes.remove(note)
        self._delays.pop(note.key, None)

    def refuse(self, note: Note, now_s: float) -> bool:
        """Put a note off, for twice as long each time. Returns whether it was given up instead."""
        last = self._delays.get(note.key)
        note.strikes += last is not None and last.delivered < self.delivered
        note.refusals += 1
        is_stale = note.type == "shot_ready" and note.refusals >= MAX_SHOT_REFUSALS
        if is_stale or note.strikes >= MAX_STRIKES:
            self.given_up += 1
            self.drop(note)
            return True
        wait_s = Backoff(1.0, 600.0, note.refusals - 1).next_s()
        self._delays[note.key] = _Delay(now_s + wait_s, self.delivered)
        return False
