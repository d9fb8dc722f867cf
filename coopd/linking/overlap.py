"""Finds where two views overlap: a floor homography, by RANSAC on simultaneous paths.

After Lee, Romano and Stein (2000). Any two straight walks fit some homography, so one is believed
only if it far outdoes the best for the same paths put out of step: a permutation test.

The cameras' clocks must agree to about a step, and people must not all walk one straight route.
"""

from collections import deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from coopd.linking.parameters import LinkParameters
from coopd.linking.tracklet import Footprint

Array = NDArray[np.float64]

TRIALS, REFINEMENTS = 60, 3
GROWTH = 1.25
"""Of the data, between fits."""
LEAST_STEPS = 6
"""Of a pair of paths that is worth a trial."""
OUT_OF_STEP_S = 3.0
MAX_PAIRS = 150
"""Of paths. It bounds the time of a fit."""


@dataclass(frozen=True)
class FloorPath:
    """Footprints at whole multiples of the step, so that any two cameras' moments coincide."""

    steps: NDArray[np.int64]
    places: Array
    """Rows of x, y and height."""

    @classmethod
    def of(cls, footprints: Sequence[Footprint], step_s: float) -> FloorPath:
        """Resample footprints at multiples of `step_s`."""
        if not footprints:
            return cls(np.empty(0, np.int64), np.empty((0, 3)))
        times, *columns = np.transpose(footprints)
        steps = np.unique(np.round(times / step_s).astype(np.int64))
        places = [np.interp(steps * step_s, times, column) for column in columns]
        return cls(steps, np.transpose(places))

    def beside(self, other: FloorPath, lag: int = 0) -> Array:
        """A row for each moment that both have: its step, this one's place, and the other's."""
        steps, mine, theirs = np.intersect1d(self.steps, other.steps + lag, True, True)
        return np.column_stack([steps, self.places[mine], other.places[theirs]])


class Overlap:
    """The floor homography from a first camera to a second, if their views overlap."""

    def __init__(self, parameters: LinkParameters) -> None:
        self._p = parameters
        self._homography: Array | None = None
        self._past = deque[tuple[Array, Array]](maxlen=MAX_PAIRS)
        self.fits = 0
        self._fitted_to = 0, 0
        """How many matches were possible at the last fit, and its latest step."""
        self._chance = np.random.default_rng(0)

    def retire(self, pairs: Iterable[tuple[FloorPath, FloorPath]]) -> None:
        """Keep the places of those who are forgotten, for a door where few people come."""
        self._past.extend(self._moments(pairs))

    def learn(self, pairs: Iterable[tuple[FloorPath, FloorPath]]) -> None:
        """Refit the homography to all pairs of simultaneous paths, given enough new data."""
        moments = [*self._past, *self._moments(pairs)][-MAX_PAIRS:]
        if not moments:
            return
        in_step, out_of_step = zip(*moments, strict=True)
        steps = np.unique(np.concatenate([each[:, 0] for each in in_step]))
        count, (old_count, old_step) = sum(map(len, in_step)), self._fitted_to
        if count < GROWTH * old_count and len(steps) < GROWTH * (steps <= old_step).sum():
            return
        self._fitted_to, self.fits = (count, steps[-1]), self.fits + 1
        since = steps[-self._p.moments :][0]
        support, homography = self._ransac(in_step, since, self._homography)
        by_chance, _ = self._ransac(out_of_step, since, None)
        is_real = support >= self._p.support_ratio * by_chance + self._p.least_support
        self._homography = homography if is_real else None

    def log_odds(self, first: FloorPath, second: FloorPath) -> float:
        """The log odds that two paths are one person's. Each moment votes, as tracks can stray."""
        if self._homography is None or not len(moments := first.beside(second)):
            return 0.0
        votes = np.clip(2 * (1.5 - self._misfits(self._homography, moments)), -1, 1)
        return self._p.place_log_odds * float(votes.sum())

    def _moments(self, pairs: Iterable[tuple[FloorPath, FloorPath]]) -> list[tuple[Array, Array]]:
        lag = round(OUT_OF_STEP_S / self._p.step_s)
        found = ((self._walking(a.beside(b)), self._walking(a.beside(b, lag))) for a, b in pairs)
        return [each for each in found if len(each[0]) >= LEAST_STEPS]

    def _walking(self, moments: Array) -> Array:
        """The moments at which both move. Two who stand still fit a homography by chance."""
        moved = np.abs(np.diff(moments, axis=0)).T
        moments = moments[1:]
        first, second = (np.hypot(*moved[x : x + 2]) / moments[:, x + 2] for x in (1, 4))
        return np.asarray(moments[np.minimum(first, second) > self._p.least_stride])

    def _ransac(
        self, pairs: Sequence[Array], since: float, known: Array | None
    ) -> tuple[int, Array | None]:
        """Each trial takes a pair of paths, or two, for one person, and refits to its matches."""
        everything = np.concatenate(pairs)
        everything = everything[everything[:, 0] >= since]
        weights = np.array([len(each) for each in pairs], float)
        if not len(everything):
            return 0, None
        trials = [known]
        for count in np.resize([1, 2], min(TRIALS, len(pairs) ** 2)):
            chosen = self._chance.choice(len(pairs), count, p=weights / weights.sum())
            trials.append(_fitted(np.concatenate([pairs[index] for index in chosen]), cv2.LMEDS))
        best: tuple[int, Array | None] = 0, None
        for homography in trials:
            for _ in range(REFINEMENTS):
                if homography is None:
                    break
                matches = everything[self._misfits(homography, everything) < 1]
                best = max(best, (len(matches), homography), key=lambda each: each[0])
                homography = _fitted(matches) if 2 * len(matches) > best[0] else None
        return best

    def _misfits(self, homography: Array, moments: Array) -> Array:
        """The symmetric transfer error, in multiples of `same_place`."""
        first, second = moments[:, 1:4], moments[:, 4:]
        errors = []
        for matrix, start, end in (
            (homography, first, second),
            (np.linalg.pinv(homography), second, first),
        ):
            off = cv2.perspectiveTransform(start[None, :, :2], matrix)[0] - end[:, :2]
            errors.append(np.hypot(off[:, 0], off[:, 1] * self._p.foreshortening) / end[:, 2])
        return np.asarray(np.mean(errors, axis=0) / self._p.same_place)


def _fitted(moments: Array, method: int = 0) -> Array | None:
    if len(moments) < LEAST_STEPS:
        return None
    homography, _ = cv2.findHomography(moments[:, 1:3], moments[:, 4:6], method, maxIters=20)
    if homography is None or not np.isfinite(homography).all():
        return None
    return np.asarray(homography, float)
