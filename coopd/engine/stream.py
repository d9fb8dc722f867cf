"""A stream: the tracking and analysis of one camera's view, across files and reconnections."""

import copy
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing

from coopd.ahead import ahead
from coopd.api import Frame
from coopd.engine.analysis import Analysis
from coopd.engine.budget import Budget
from coopd.engine.tracking_stage import TrackingStage
from coopd.linking.collector import TrackletCollector
from coopd.records import Record
from coopd.tracking.results import TrackedFrame

TRACK_AHEAD = 4
"""About the frames between two detector passes, so that the analyzers work during one."""


class Stream:
    """Turns frames into records. Made by `Pipeline.open`.

    Frames must have one size, and rising times and indexes.
    """

    def __init__(
        self,
        tracking: TrackingStage,
        analysis: Analysis,
        budget: Budget,
        shared: Sequence[object],
        *,
        overlaps: bool,
    ) -> None:
        self.analysis, self.budget = analysis, budget
        self.watch: Callable[[TrackedFrame], None] | None = None
        """Sees each tracked frame."""
        self.tracklets: TrackletCollector | None = None
        """Only where the source is linked to others."""
        self._tracking, self._overlaps = tracking, overlaps
        self._shared = shared
        """The networks and meters, which belong to the pipeline."""

    def process(self, frame: Frame) -> list[Record]:
        """Take one frame, and return the records that are ready."""
        return list(self._analysed(self._tracking.push(frame)))

    def process_all(self, frames: Iterable[Frame]) -> Iterator[Record]:
        """Like `process` for many frames. Another thread may read and track them meanwhile."""
        tracked = (each for frame in frames for each in self._tracking.push(frame))
        with closing(ahead(tracked, TRACK_AHEAD) if self._overlaps else tracked) as early:
            yield from self._analysed(early)

    def close(self) -> list[Record]:
        """End every passage. An event of someone still in view says that it was `interrupted`."""
        self.analysis.interrupt()
        return [*self._analysed(self._tracking.flush()), *self.analysis.close()]

    def fork(self) -> Stream | None:
        """A copy, to close in this one's place. `None` if a plugin holds what cannot be copied."""
        memo: dict[int, object] = {id(each): each for each in self._shared}
        try:
            return copy.deepcopy(self, memo | {id(self.watch): None})
        except Exception:  # Copying runs the code of whatever a plugin holds.
            return None

    def _analysed(self, frames: Iterable[TrackedFrame]) -> Iterator[Record]:
        for tracked in frames:
            if self.watch:
                self.watch(tracked)
            if self.tracklets:
                self.tracklets.add(tracked)
            yield from self.analysis.step(tracked)
