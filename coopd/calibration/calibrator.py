"""Collects walks from a stream, refits its camera as they add up, and notices a changed view."""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from coopd.api import Box, Person, Size, ground_point
from coopd.api.camera import Camera
from coopd.api.motion import BoxMotion, cut_edges
from coopd.api.toolkit import LatestWins
from coopd.calibration.fit import fit, log_likelihood, prior
from coopd.store.camera_file import CameraFile, Walks

WALK_S = 0.9
LEAST_SPEED = 0.25
"""In heights of the box a second. Whoever is slower may be sitting, or shuffling about."""
FORESHORTENING = 1 / 3
"""About how much of a step toward the camera shows in the picture."""
MOST_ERROR = 0.2
"""In heights a second too. A box that moves less steadily has jumped, or changed its shape."""
MAX_WALKS = 160
REFIT_SHARE = 0.3
"""The camera is fitted again once this share of the walks is new."""
ADOPT_LOG_ODDS, FORGET_LOG_ODDS = 2.0, -12.0
"""Wald's sequential test, of the same view against any other."""
MOST_LOG_ODDS = 1.5
"""The most that one walk adds to that test, either way, since it may be a child's."""


@dataclass
class _Path(LatestWins):
    boxes: list[tuple[float, Box]] = field(default_factory=list)


class Calibrator:
    """Calibrates one stream's camera. A stored calibration is used once new walks agree with it."""

    def __init__(self, size: Size, fov_deg: float | None, file: CameraFile | None = None) -> None:
        self._size, self._fov_deg, self._file = size, fov_deg, file
        stored = file.load(size) if file else Walks(size=size)
        self._walks = deque((BoxMotion(*np.array(walk)) for walk in stored.walks), MAX_WALKS)
        self._fitted: Camera | None = None
        self._on_probation = bool(self._walks)
        self._unfitted = self._unsaved = 0
        """Counts of the latest walks."""
        self._log_odds, self._doubted = -stored.doubt, stored.doubted
        """The log odds that the view is unchanged, and for how many walks that is in doubt."""

    @property
    def camera(self) -> Camera:
        return prior(self._size, self._fov_deg) if self._on_probation else self.best_fit()

    def restate(self, fov_deg: float | None) -> None:
        """Change the configured field of view."""
        if fov_deg != self._fov_deg:
            self._fov_deg, self._fitted = fov_deg, None

    def watch(self, people: Sequence[Person]) -> None:
        """Add one frame's people, and learn from each walk that they complete."""
        for person in people:
            path = person.passage.state(_Path).boxes
            if not _is_whole(person):
                path.clear()
                continue
            path.append((person.frame.time_s, person.box))
            if path[-1][0] - path[0][0] >= WALK_S:
                motion = BoxMotion.fit(path, self._size)
                del path[:-1]
                if _is_a_walk(motion):
                    self._learn(motion)

    def save(self) -> None:
        """Write the walks to the camera's file, if it has one and any are new."""
        if self._file and self._unsaved:
            rows = [(w.place_px, w.rate_px_s, w.error_px_s) for w in self._walks]
            walks, doubt = np.round(rows, 3).tolist(), max(-self._log_odds, 0)
            self._file.save(Walks(size=self._size, walks=walks, doubt=doubt, doubted=self._doubted))
            self._unsaved = 0

    def best_fit(self) -> Camera:
        """The camera fitted to the trusted walks, whether or not this stream has confirmed it."""
        if self._fitted is None:
            trusted = list(self._walks)[: -self._doubted or None]
            self._fitted = fit(trusted, self._size, self._fov_deg)
        return self._fitted

    def _learn(self, walk: BoxMotion) -> None:
        camera = self.best_fit()
        odds = log_likelihood(camera, walk) - log_likelihood(prior(self._size, self._fov_deg), walk)
        self._log_odds += min(max(odds, -MOST_LOG_ODDS), MOST_LOG_ODDS)
        self._walks.append(walk)
        self._unfitted += 1
        self._unsaved += 1
        self._doubted += 1
        has_changed = self._log_odds <= FORGET_LOG_ODDS
        if has_changed:
            self._walks = deque(list(self._walks)[-self._doubted :], MAX_WALKS)
        if has_changed or self._log_odds >= ADOPT_LOG_ODDS or not camera.learnt:
            self._log_odds, self._doubted, self._on_probation = ADOPT_LOG_ODDS, 0, False
        # Walks that may be of another view are not mixed into the fit until that is settled.
        is_due = self._unfitted >= REFIT_SHARE * len(self._walks) and not self._doubted
        if has_changed or is_due or not camera.learnt:
            self._fitted, self._unfitted = None, 0
            self.save()


def _is_whole(person: Person) -> bool:
    is_cut = any(cut_edges(person.box, person.frame.size))
    return not (is_cut or person.passage.scenery) and ground_point(person) is not None


def _is_a_walk(motion: BoxMotion) -> bool:
    across, _, bottom = motion.rate_px_s / motion.height_px
    moves = math.hypot(across, bottom / FORESHORTENING) > LEAST_SPEED
    return moves and float(motion.error_px_s.max()) < MOST_ERROR * motion.height_px
