"""A passage's score: its utility is pooled over time, and a logistic model weighs the pools."""

import json
import math
from dataclasses import dataclass, field
from functools import cache
from importlib import resources
from typing import Self

from coopd.api import Person, Sampler
from coopd.api.readings import FACE, UTILITY, Verdict
from coopd.api.toolkit import ScoreModel
from coopd_plugins.cooperation.totals import MomentTotals

SMOOTHING_S = 0.5
LINGERING_AFTER_S = 30.0
"""Someone who has stayed this long is looked at once a second."""
WEIGHED_REASONS = "head_turned", "head_tilted", "face_covered", "eyes_closed"


@dataclass
class Trend:
    """A passage's utility (the chance of a match, 0 to 1), pooled over time."""

    clock: Sampler = field(default_factory=Sampler)
    shows_face: bool = False
    smoothed: float = 0.0
    """An exponential moving average."""
    peak: float = 0.0
    sustained: float = 0.0
    """The moving average's own peak. Many gates want several good frames in a row."""
    exposure_s: float = 0.0
    """The integral."""
    eye_distance_px: float = 0.0
    """At the peak."""

    def sample(self, person: Person) -> None:
        """Add the utility if due. The best shot reads the same frames, so it costs nothing more."""
        time_s = person.frame.time_s
        lingers = time_s - person.passage.start_s > LINGERING_AFTER_S
        if not self.clock.is_due(time_s, 1.0 if lingers else 0.25 if self.shows_face else 0.5):
            return
        step_s, utility = self.clock.step(time_s), person.get(UTILITY)
        chance, self.shows_face = utility.score / 100 if utility else 0.0, utility is not None
        self.smoothed += (chance - self.smoothed) * -math.expm1(-step_s / SMOOTHING_S)
        self.sustained = max(self.sustained, self.smoothed)
        self.exposure_s += chance * step_s
        if chance > self.peak and (face := person.get(FACE)):
            self.peak, self.eye_distance_px = chance, face.eye_distance_px

    def absorb(self, later: Self) -> None:
        self.clock, self.smoothed = later.clock, later.smoothed
        self.sustained = max(self.sustained, later.sustained)
        self.exposure_s += later.exposure_s
        if later.peak > self.peak:
            self.peak, self.eye_distance_px = later.peak, later.eye_distance_px


def predictors(trend: Trend, totals: MomentTotals, verdict: Verdict) -> dict[str, float]:
    """The score model's inputs, which are stored with the passage. Zeros are left out."""
    assessable_s = max(totals.usable_s + totals.unusable_s, 1e-3)
    values = {
        "peak": trend.peak,
        "sureness": -math.log(1.01 - trend.peak),
        "sustained": trend.sustained,
        "exposure": math.log1p(trend.exposure_s),
        "size": math.log1p(trend.eye_distance_px),
        verdict: 1.0,
        "clean": totals.clean_share,
        **{reason: totals.own.get(reason, 0) / assessable_s for reason in WEIGHED_REASONS},
    }
    return {name: rounded for name, value in values.items() if (rounded := round(value, 2)) > 0}


def score(values: dict[str, float], verdict: Verdict) -> float | None:
    """The score, 0 to 100. The verdict chooses the half, and the model the place within it."""
    if verdict == "not_assessable":
        return None
    return 50 * (verdict == "cooperative") + 50 * shipped_model().chance(values)


@cache
def shipped_model() -> ScoreModel:
    """Load the built-in score model, which `training.faces.score` fits."""
    return ScoreModel(**json.loads(resources.files(__package__).joinpath("score.json").read_text()))
