"""The `Tracker` protocol, which coopd's tracker and the baselines implement."""

from typing import Protocol

from coopd.api import Frame
from coopd.tracking.results import TrackedFrame


class Tracker(Protocol):
    """One instance follows one stream. The frames' `time_s` is its only clock."""

    def update(self, frame: Frame, pace: float = 1.0) -> list[TrackedFrame]:
        """Take the next frame, and return those that are finished, oldest first.

        A `pace` under 1 asks for that share of the usual work.
        """

    def flush(self) -> list[TrackedFrame]:
        """End the stream, and return the frames that were still held back."""
