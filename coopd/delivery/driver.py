"""What the two ways of feeding a sink have in common."""

from dataclasses import dataclass
from typing import Protocol


@dataclass(frozen=True)
class DeliveryStats:
    """Counts run from the start of the sink's process."""

    waiting: int = 0
    delivered: int = 0
    given_up: int = 0
    refusal: str | None = None
    """Why some messages are not getting through, although the receiver answers."""
    missed: bool = False
    """The change log was trimmed before this sink had read it."""


class SinkDriver(Protocol):
    def connect(self) -> None:
        """Raises `UnreachableError`, as `step` does."""

    def step(self) -> bool:
        """Do a little, in well under a minute. Returns whether there may be more to do at once."""

    def disconnect(self) -> None: ...

    def stats(self) -> DeliveryStats: ...


def describe(error: BaseException) -> str:
    """coopd's own exceptions speak for themselves."""
    is_own = type(error).__module__.startswith("coopd.")
    return str(error) if is_own else f"{type(error).__name__}: {error}"
