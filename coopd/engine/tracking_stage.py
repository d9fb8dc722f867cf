"""The tracking stage: every decoded frame goes in, and the analysed ones come out with people."""

import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from coopd.api import Frame
from coopd.api.timing import Cadence
from coopd.engine.gain import AutoGain, as_taken
from coopd.engine.overload import analysis_rate_hz
from coopd.tracking.interface import Tracker
from coopd.tracking.results import TrackedFrame

HEARTBEAT_S = 0.8
"""An empty scene still yields a frame this often, for whatever keeps time by the stream."""


def track(
    frames: Iterable[Frame],
    create: Callable[[Frame], Tracker],
    rate_hz: float,
    pace: Callable[[], float] = lambda: 1.0,
) -> Iterator[TrackedFrame]:
    """Follow one stream. A camera has a `pace`, which under 1 lowers every rate."""

    def pushed() -> Iterator[TrackedFrame]:
        tracker = None
        for frame in map(
            AutoGain().apply, sample(frames, lambda: analysis_rate_hz(rate_hz, pace()))
        ):
            tracker = tracker or create(frame)
            yield from tracker.update(frame, pace())
        yield from tracker.flush() if tracker else ()

    return thin(replace(result, frame=as_taken(result.frame)) for result in pushed())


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
