"""The way in: every decoded frame goes in, and the analysed ones come out with their people."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from coopd.api import Frame, PeopleDetector
from coopd.api.timing import Cadence
from coopd.config.schema import Config
from coopd.perception.embedders import create_embedders
from coopd.tracking.botsort import BotSort
from coopd.tracking.centroid import CentroidTracker
from coopd.tracking.gate import Gate
from coopd.tracking.identity import Identities
from coopd.tracking.interface import Tracker, track_every_frame
from coopd.tracking.looks import Observer
from coopd.tracking.picture import Picture
from coopd.tracking.pursuit import Pursuit
from coopd.tracking.results import TrackedFrame

HOLD_S = 0.5
"""Frames wait this long, so that the next detection can correct the boxes in them."""
LIVE_HOLD_S = 0.38
"""One frame less for a camera, whose events are due within a second."""
HEARTBEAT_S = 0.8
"""An empty scene still yields a frame this often, for whatever keeps time by the stream."""
MIN_RATE_HZ = 3.0
"""However overloaded the box is: any slower, and walkers can no longer be followed."""
BASELINES: dict[str, Callable[[float, float], Tracker]] = {
    "botsort": BotSort,
    "centroid": CentroidTracker,
}


class Follower:
    """Made once for a process. Results depend on the frames and on `pace`, never on a clock."""

    def __init__(self, config: Config, detector: PeopleDetector, threads: int | None) -> None:
        self._config = config.tracking
        self._detector = detector
        self._observer = Observer(config.tracking, create_embedders(config, threads))

    def follow(
        self, frames: Iterable[Frame], pace: Callable[[], float] | None = None
    ) -> Iterator[TrackedFrame]:
        """Follow one stream. A camera has a `pace`, which under 1 lowers every rate."""
        hold_s, pace = (LIVE_HOLD_S, pace) if pace else (HOLD_S, lambda: 1.0)
        rate_hz = self._config.rate_hz
        chosen = sample(frames, lambda: max(min(MIN_RATE_HZ, rate_hz), rate_hz * pace()))
        if self._config.tracker == "coopd":
            return thin(self._pursue(chosen, pace, hold_s))
        tracker = BASELINES[self._config.tracker](
            self._detector.confident_score, self._config.lost_s
        )
        return thin(track_every_frame(chosen, self._detector, tracker, self._config.max_side_px))

    def _pursue(
        self, frames: Iterable[Frame], pace: Callable[[], float], hold_s: float
    ) -> Iterator[TrackedFrame]:
        pictures = map(Picture, frames)
        first = next(pictures, None)
        if first is None:
            return
        identities = Identities(self._config, self._observer)
        pursuit = Pursuit(self._config, self._detector, self._observer, first)
        gate = Gate()
        held: deque[Picture] = deque()
        for picture in itertools.chain([first], pictures):
            time_s = picture.frame.time_s
            if pursuit.at_rest and not gate.opens(picture.frame, watchful=bool(pursuit.tracks)):
                pursuit.rest(picture.frame)
            else:
                identities.retire(pursuit.step(picture, held, pace()))
            identities.review(pursuit.tracks, time_s)
            held.append(picture)
            while time_s - held[0].frame.time_s >= hold_s:
                yield identities.publish(held.popleft().frame, pursuit.tracks)
        identities.retire(pursuit.tracks)
        for picture in held:
            yield identities.publish(picture.frame, ())


def sample(frames: Iterable[Frame], rate_hz: Callable[[], float]) -> Iterator[Frame]:
    """Frames at about a rate, by their timestamps, with the first and the last."""
    cadence, chosen_s, skipped = Cadence(), -math.inf, None
    for frame in frames:
        if not cadence.takes(frame.time_s, rate_hz()):
            skipped = frame
            continue
        chosen_s, skipped = frame.time_s, None
        yield frame
    if skipped and skipped.time_s > chosen_s:
        yield skipped


def thin(results: Iterable[TrackedFrame]) -> Iterator[TrackedFrame]:
    """Drop most frames in which nothing happens, but never the last."""
    yielded_s, skipped = -math.inf, None
    for result in results:
        eventful = (
            any(not each.scenery for each in result.sightings) or result.merged or result.ended
        )
        if eventful or result.frame.time_s - yielded_s >= HEARTBEAT_S:
            yielded_s, skipped = result.frame.time_s, None
            yield result
        else:
            skipped = result
    if skipped:
        yield skipped
