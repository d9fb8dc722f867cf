"""Abnormal walk: a torso that leans, or one arm that swings much less than the other."""

import math
from collections import deque
from statistics import median

import numpy as np

from coopd.api.readings import Skeleton
from coopd.api.toolkit import LatestWins
from coopd_plugins.gait import limbs
from coopd_plugins.gait.parameters import LOOKS, MIN_SWING, REST_S, SAMPLES
from coopd_plugins.gait.settings import GaitSettings


class GaitStatistics(LatestWins):
    """A passage's torso lean and arm swing while walking, from a sparse sample of skeletons."""

    def __init__(self) -> None:
        self._tilts_deg: deque[float] = deque(maxlen=SAMPLES)
        self._wrists: deque[list[complex]] = deque(maxlen=SAMPLES)
        self._looks = 0
        self.looked_s = -math.inf
        self.lean_deg: float | None = None
        self.arm_asymmetry: float | None = None

    def is_resting(self, now_s: float) -> bool:
        """Whether a round of samples is complete, and the next is not yet due."""
        return self._looks % SAMPLES == 0 and now_s - self.looked_s < REST_S

    def add(self, skeleton: Skeleton | None, now_s: float) -> None:
        """Add a sample. `None` is an attempt that found no skeleton."""
        self._looks += 1
        self.looked_s = now_s
        if skeleton is None:
            return
        if (tilt_deg := limbs.tilt_deg(skeleton)) is not None:
            self._tilts_deg.append(tilt_deg)
        torso_px = limbs.torso_px(skeleton)
        arms = limbs.limbs(skeleton, limbs.SHOULDERS, limbs.WRISTS)
        if torso_px and arms and skeleton.joint(*limbs.WRISTS):
            self._wrists.append([arm / torso_px for arm in arms])
        if len(self._tilts_deg) >= LOOKS:
            self.lean_deg = median(self._tilts_deg)
        if len(self._wrists) >= LOOKS:
            less, more = sorted(np.std(self._wrists, axis=0).tolist())
            self.arm_asymmetry = 1 - less / more if more > MIN_SWING else None

    def faults(self, settings: GaitSettings) -> list[str]:
        """The names of the measures that are over their limits."""
        measures = {
            "torso_lean": (self.lean_deg, settings.abnormal_lean_deg),
            "arm_asymmetry": (self.arm_asymmetry, settings.abnormal_arm_asymmetry),
        }
        return [name for name, (value, limit) in measures.items() if value and value > limit]

    def readings(self) -> dict[str, float | None]:
        """The measures, rounded for the passage's summary."""
        measures = {"lean_deg": self.lean_deg, "arm_asymmetry": self.arm_asymmetry}
        return {name: value and round(value, 2) for name, value in measures.items()}
