"""The stride of a run. Speed is not enough: taken to be an adult, a walking child has that."""

import math
from collections import deque
from statistics import fmean

from coopd.api import SKELETON, Person, Skeleton
from coopd_plugins.gait import limbs
from coopd_plugins.gait.motion import Velocity

RUNNING_FORM = 0.9
"""Over a few steps, walkers average 0.5, or 0.8 with their hands full, and joggers 1.1."""
MAX_ARM_RAISE = 0.3
"""Arms count for no more, because walkers carry things."""
MAX_TILT_DEG = 40.0
MIN_LEG_DROP = 1.0
"""In torso lengths. With more tilt or less leg, they are falling or sitting down."""

FASTEST_WALK_MPS = 3.3
"""Legs of length L cannot walk faster than about sqrt(0.7 g L). For a child of 1 m who is
taken to be 1.70 m, that reads as this."""

CHARGE_S = 0.9
"""Such a speed toward the camera must last this long, to outlast the error of one box."""

MIN_LOOKS = 3
MIN_SPRINT_LOOKS = 2
MEMORY_S = 1.5
FULL_LOOKS = 6
"""Once this many looks are remembered, or have failed, further ones are spaced out."""
SLOW_LOOK_EVERY_S = 0.27
"""Out of step with walking and running, so that looks fall in every part of the stride."""
WALKER_LOOK_EVERY_S = 0.6
"""While no remembered look is a runner's."""


def running_form(skeleton: Skeleton) -> float | None:
    """A heel kicked up, a knee bent and arms carried high, summed. Unknown unless on their feet."""
    tilt_deg, legs = limbs.tilt_deg(skeleton), limbs.drop(skeleton, limbs.HIPS, limbs.ANKLES)
    lift, bend_deg = limbs.heel_lift(skeleton), limbs.knee_bend_deg(skeleton)
    if tilt_deg is None or legs is None or lift is None or bend_deg is None:
        return None
    if tilt_deg > MAX_TILT_DEG or legs < MIN_LEG_DROP:
        return None
    arms = limbs.drop(skeleton, limbs.SHOULDERS, limbs.WRISTS)
    arm_raise = 0.0 if arms is None else min(max(1 - arms, 0.0), MAX_ARM_RAISE)
    return lift + bend_deg / 100 + arm_raise


class Stride:
    """Looks at the legs of a passage that is fast."""

    def __init__(self) -> None:
        self._looks: deque[tuple[float, float | None]] = deque(maxlen=2 * FULL_LOOKS)
        self._fast_s = self._charging_since_s = -math.inf

    def is_a_run(self, person: Person, velocity: Velocity) -> bool:
        now_s = person.frame.time_s
        while self._looks and now_s - self._looks[0][0] > MEMORY_S:
            self._looks.popleft()
        if not self._looks or now_s - self._looks[-1][0] >= self._wait_s():
            skeleton = person.get(SKELETON)
            self._looks.append((now_s, running_form(skeleton) if skeleton else None))
        forms = [form for _, form in self._looks if form is not None]
        if self._sprints(velocity, now_s):
            return len(forms) >= MIN_SPRINT_LOOKS
        return len(forms) >= MIN_LOOKS and fmean(forms) > RUNNING_FORM

    def _wait_s(self) -> float:
        forms = [form or 0.0 for _, form in self._looks]
        if len(forms) >= MIN_LOOKS and max(forms) < RUNNING_FORM and any(forms):
            return WALKER_LOOK_EVERY_S
        return SLOW_LOOK_EVERY_S if len(forms) >= FULL_LOOKS else 0.0

    def _sprints(self, velocity: Velocity, now_s: float) -> bool:
        """Whether they are too fast for anyone's walk, whatever their legs look like."""
        # A box that shrinks proves nothing: the legs may be passing behind something.
        charges = velocity.approach_mps > 0 and velocity.at_least_mps(0.5) > FASTEST_WALK_MPS
        if not charges or now_s - self._fast_s > CHARGE_S:
            self._charging_since_s = now_s
        self._fast_s = now_s
        crosses = abs(velocity.across_mps) > FASTEST_WALK_MPS
        return velocity.measured and (crosses or now_s - self._charging_since_s >= CHARGE_S)
