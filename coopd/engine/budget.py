"""A stream's frame rates, with AIMD backpressure for an overloaded camera.

As the `pace` falls, face analysis is shed first, and only then tracking. `person_down` needs only
the tracks, so it works as long as they do.
"""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from coopd.api import Frame
from coopd.api.timing import Cadence

FACES_SLOWEST_AT = 0.5
"""The pace at which face analysis is at its slowest. Below it, tracking slows too."""
LONGEST_FACE_REST_S = 1.0
"""Well short of the gap that would count as unknown time."""
MIN_RATE_HZ = 3.0
"""However overloaded the box is: any slower, and walkers can no longer be followed."""

REVIEW_S = 1.0
SLOWEST = 0.1
SLOW_DOWN, SPEED_UP = 0.8, 0.05
SPARE_SHARE = 0.25
"""With this share of the time spent waiting for frames, there is room to speed up."""


@dataclass
class Budget:
    """Decides which frames are analysed, and in which of them faces are."""

    rate_hz: float = math.inf
    """Frames analysed in a second, at full pace."""
    pace: float = 1.0
    cadence: Cadence = field(default_factory=Cadence)
    _faces_seen_s: float = -math.inf
    _elapsed_s: float = 0.0
    _waited_s: float = 0.0
    _dropped: int = 0

    @property
    def tracking_share(self) -> float:
        """The share of their usual rates at which frames are analysed and the detector runs."""
        return min(self.pace / FACES_SLOWEST_AT, 1.0)

    def takes_frame(self, time_s: float) -> bool:
        """Whether to analyse the frame at this time. Ask once for each frame."""
        rate_hz = max(min(MIN_RATE_HZ, self.rate_hz), self.rate_hz * self.tracking_share)
        return self.cadence.takes(time_s, rate_hz)

    def takes_faces(self, time_s: float) -> bool:
        """Whether the analyzers of faces are handed this frame."""
        rest_s = LONGEST_FACE_REST_S * min((1 - self.pace) / (1 - FACES_SLOWEST_AT), 1.0)
        if time_s - self._faces_seen_s < rest_s:
            return False
        self._faces_seen_s = time_s
        return True

    def note(self, worked_s: float, waited_s: float, dropped: int) -> None:
        """Adjust the pace after a camera's frame: additive increase, multiplicative decrease."""
        self._elapsed_s += worked_s + waited_s
        self._waited_s += waited_s
        self._dropped += dropped
        if self._elapsed_s < REVIEW_S:
            return
        if self._waited_s > SPARE_SHARE * self._elapsed_s:
            self.pace = min(self.pace + SPEED_UP, 1.0)
        elif self._dropped:
            self.pace = max(self.pace * SLOW_DOWN, SLOWEST)
        self._elapsed_s, self._waited_s, self._dropped = 0.0, 0.0, 0


def sample(frames: Iterable[Frame], rate_hz: float) -> Iterator[Frame]:
    """The frames that a stream at this rate would take."""
    budget = Budget(rate_hz)
    return (frame for frame in frames if budget.takes_frame(frame.time_s))
