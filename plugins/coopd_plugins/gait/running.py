"""Running is speed and the stride of a run: taken as an adult, a walking child has the speed."""

from collections import deque

from coopd.api import SKELETON, Person, Skeleton
from coopd_plugins.gait.limbs import heel_lift, torso_tilt_deg
from coopd_plugins.gait.motion import Velocity

RUNNING_HEEL_LIFT = 0.7
"""A walker's shin swings back about 55 degrees, which is 0.45. A runner's comes level."""
MAX_TILT_DEG = 40.0
"""Further over than a sprinter, they are falling."""
STRIDES_NEEDED = 2
MEMORY_S = 1.5
"""A few steps: a single look can fall between two kicks."""
LOOK_EVERY_S = 0.07
PATIENCE = 12
"""After this many looks at a walk, they are spaced out."""
SLOW_LOOK_EVERY_S = 0.27

FASTEST_WALK_MPS = 3.3
"""Legs of length L cannot walk faster than about sqrt(0.7 g L). For a child of 1 m who is
taken to be 1.70 m, that reads as this."""


class Stride:
    """Looks at a passage's legs while it is fast, and no more often than it must."""

    def __init__(self) -> None:
        self._kicks_s: deque[float] = deque(maxlen=STRIDES_NEEDED)
        self._next_look_s = 0.0
        self._walking_looks = 0

    def is_a_run(self, person: Person) -> bool:
        now_s = person.frame.time_s
        if not self._kicked_since(now_s - MEMORY_S / 2) and now_s >= self._next_look_s:
            skeleton = person.get(SKELETON)
            self._walking_looks += 1
            if skeleton and shows_a_run(skeleton):
                self._kicks_s.append(now_s)
                self._walking_looks = 0
            patient = self._walking_looks < PATIENCE
            self._next_look_s = now_s + (LOOK_EVERY_S if patient else SLOW_LOOK_EVERY_S)
        return self._kicked_since(now_s - MEMORY_S)

    def _kicked_since(self, time_s: float) -> bool:
        return len(self._kicks_s) == STRIDES_NEEDED and self._kicks_s[0] >= time_s


def shows_a_run(skeleton: Skeleton) -> bool:
    lift, tilt_deg = heel_lift(skeleton), torso_tilt_deg(skeleton)
    if lift is None or tilt_deg is None:
        return False
    return lift > RUNNING_HEEL_LIFT and tilt_deg < MAX_TILT_DEG
