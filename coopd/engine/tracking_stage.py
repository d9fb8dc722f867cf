"""The tracking stage: every decoded frame goes in, and the analysed ones come out with people."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from coopd.api import Frame
from coopd.engine.budget import Budget
from coopd.engine.gain import AutoGain, as_taken
from coopd.tracking.interface import Tracker
from coopd.tracking.results import TrackedFrame

HEARTBEAT_S = 0.8
"""An empty scene still yields a frame this often, for whatever keeps time by the stream."""


class TrackingStage:
    """Samples frames by the budget, brightens dark ones, and runs the tracker on them."""

    def __init__(self, create: Callable[[Frame], Tracker], budget: Budget) -> None:
        self._create, self._budget = create, budget
        self._tracker: Tracker | None = None
        self._gain = AutoGain()
        self._passed_over: Frame | None = None
        self._uneventful: TrackedFrame | None = None
        """The latest frame, if it was skipped or thinned out: `flush` must still yield it."""
        self._yielded_s = -math.inf

    def push(self, frame: Frame) -> list[TrackedFrame]:
        """Take a frame, and return those that the tracker has finished, which lag behind."""
        self._passed_over = None if self._budget.takes_frame(frame.time_s) else frame
        return [] if self._passed_over else self._thinned(self._update(frame))

    def flush(self) -> list[TrackedFrame]:
        """Return the frames that are held back, ending with the stream's last."""
        results = self._update(self._passed_over) if self._passed_over else []
        results = self._thinned(results + (self._tracker.flush() if self._tracker else []))
        return [*results, self._uneventful] if self._uneventful else results

    def run(self, frames: Iterable[Frame]) -> Iterator[TrackedFrame]:
        """Track a whole stream."""
        for frame in frames:
            yield from self.push(frame)
        yield from self.flush()

    def _update(self, frame: Frame) -> list[TrackedFrame]:
        frame = self._gain.apply(frame)
        self._tracker = self._tracker or self._create(frame)
        return self._tracker.update(frame, self._budget.tracking_share)

    def _thinned(self, results: Iterable[TrackedFrame]) -> list[TrackedFrame]:
        """Without most of the frames in which nothing happens."""
        kept = []
        for result in (replace(each, frame=as_taken(each.frame)) for each in results):
            people = any(not each.scenery for each in result.sightings)
            is_due = result.frame.time_s - self._yielded_s >= HEARTBEAT_S
            self._uneventful = result
            if people or result.merged or result.ended or is_due:
                self._yielded_s, self._uneventful = result.frame.time_s, None
                kept.append(result)
        return kept
