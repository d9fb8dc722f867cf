"""Running: the log odds from speed, plus those from the stride where the legs can be seen.

Step rate is not used, since a walking child's is a runner's.
"""

from collections import deque

import numpy as np

from coopd.api import Person
from coopd.api.readings import SKELETON, Skeleton
from coopd.api.toolkit import LatestWins
from coopd_plugins.gait import limbs
from coopd_plugins.gait.motion import Velocity
from coopd_plugins.gait.parameters import (
    FASTEST_MPS,
    FORM_SPREAD,
    LEGS_PX,
    LOOK_EVERY_S,
    LOOKS,
    MAX_ARM_RAISE,
    RUNNING_FORM,
    SPRINT_RATIO,
    STRIDE_LOG_ODDS,
    SURE_LOG_ODDS,
)


def running_form(skeleton: Skeleton) -> float | None:
    """How much a skeleton looks like a runner's: heel lift, knee bend and raised arms, summed.

    It is `None` unless they are on their feet, and not foreshortened.
    """
    legs = limbs.drop(skeleton, limbs.HIPS, limbs.ANKLES)
    lift, bend_deg = limbs.heel_lift(skeleton), limbs.knee_bend_deg(skeleton)
    if legs is None or lift is None or bend_deg is None or legs < 1:
        return None
    if limbs.is_foreshortened(skeleton):
        return None
    arms = limbs.drop(skeleton, limbs.SHOULDERS, limbs.WRISTS)
    arm_raise = 0.0 if arms is None else min(max(1 - arms, 0.0), MAX_ARM_RAISE)
    return lift + bend_deg / 100 + arm_raise


def is_running(person: Person, velocity: Velocity, limit_mps: float, *, by_legs: bool) -> bool:
    """Whether speed and stride together show a run. `by_legs` lets it read skeletons."""
    by_speed = velocity.log_odds_over(limit_mps)
    if by_speed + STRIDE_LOG_ODDS < SURE_LOG_ODDS:
        return False
    if not by_legs:
        return by_speed > SURE_LOG_ODDS
    stride = person.passage.state(Stride)
    stride.look(person)
    is_sprint = velocity.log_odds_over(SPRINT_RATIO * limit_mps) > SURE_LOG_ODDS
    if is_sprint and len(stride.forms) > 1:
        return True
    if not stride.was_near and velocity.speed_mps < FASTEST_MPS:
        # A skeleton of someone so small is too poor to rule a run out.
        return by_speed + max(stride.log_odds, 0) > SURE_LOG_ODDS
    # A walking child, taken for an adult, is surely over the limit. So is a cyclist.
    return min(by_speed, SURE_LOG_ODDS) + stride.log_odds > SURE_LOG_ODDS


class Stride(LatestWins):
    """The running form of a passage's last few skeletons."""

    def __init__(self) -> None:
        self._looks: deque[tuple[float, float | None]] = deque(maxlen=LOOKS)
        self.was_near = False
        """They have been large enough for a runner's legs to be found."""

    def look(self, person: Person) -> None:
        """Sample the person's running form, if a sample is due."""
        now_s, looks = person.frame.time_s, self._looks
        self.was_near |= person.box.height >= LEGS_PX
        while looks and now_s - looks[0][0] > LOOKS * LOOK_EVERY_S:
            looks.popleft()
        is_short = len(looks) < LOOKS and len(self.forms) < LOOKS / 2
        if is_short or now_s - looks[-1][0] >= LOOK_EVERY_S:
            skeleton = person.get(SKELETON)
            looks.append((now_s, running_form(skeleton) if skeleton else None))

    @property
    def forms(self) -> list[float]:
        return [form for _, form in self._looks if form is not None]

    @property
    def log_odds(self) -> float:
        """The log odds of a run against a walk. No one skeleton decides."""
        if len(self.forms) < 2:
            return 0.0
        each = np.tanh((np.array(self.forms) - RUNNING_FORM) / FORM_SPREAD) * STRIDE_LOG_ODDS / 2
        return min(float(each.sum()), STRIDE_LOG_ODDS)
