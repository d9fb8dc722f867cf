"""The interface that `AlertDriver` and `CopyDriver` share."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class DeliveryStats:
    """How a sink is doing. Counts run from the start of the sink's process."""

    waiting: int = 0
    delivered: int = 0
    given_up: int = 0
    refusal: str | None = None
    """Why some messages are not getting through, although the receiver answers."""
    missed: bool = False
    """The change log was trimmed before this sink had read it."""


class SinkDriver(Protocol):
    """Feeds one sink, a step at a time. After an error it is disconnected and connected again."""

    def connect(self) -> None:
        """Connect to the receiver. Raises `UnreachableError`, as `step` does."""

    def step(self) -> bool:
        """Do a little, in well under a minute. Returns whether there may be more to do at once."""

    def disconnect(self) -> None:
        """Close the connection, even after a failed `connect`."""

    def stats(self) -> DeliveryStats:
        """The present counts."""


def describe(error: BaseException) -> str:
    """An error as one message, with its type's name unless it is coopd's own."""
    is_own = type(error).__module__.startswith("coopd.")
    return str(error) if is_own else f"{type(error).__name__}: {error}"
