"""Events that go to sinks ahead of the store, while a full disk or a lock holds them back."""

from dataclasses import dataclass
from typing import Literal

from coopd.api.sinks import Event
from coopd.store.follow import Change


@dataclass(frozen=True)
class EarlyChange:
    """A change that the log will show later, with the event as it will be stored."""

    serial: int
    """It rises, and never repeats on this box."""
    action: Literal["open", "update", "close", "retract"]
    event: Event

    def as_change(self) -> Change:
        """Its id is negative, so that its messages' ids are like no others."""
        return Change(-self.serial, "event", self.event.id, self.action)
