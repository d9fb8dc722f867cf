"""BoT-SORT (Aharon, Orfaig and Bobrovsky, 2022), without re-identification, timed in seconds.

A Kalman filter predicts each box, the camera's motion is taken out, and boxes are matched by
overlap: confident detections first, then weak ones to whoever was in view a moment ago.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from coopd.api import Box, Frame, Image
from coopd.api.backends import Detection
from coopd.numbering import Numbering
from coopd.tracking.baselines.dense import Assignment
from coopd.tracking.pairing import cheapest_pairs

Matrix = NDArray[np.float64]

STEPS_PER_S = 30
"""The published noise levels are for one frame at this rate."""
POSITION_NOISE = 1 / 20
VELOCITY_NOISE = 1 / 160
CONFIDENT_OVERLAP = 0.2
WEAK_OVERLAP = 0.5
NEWCOMER_OVERLAP = 0.3
FLOW_SIDE_PX = 320
MAX_CORNERS = 200
MIN_CORNERS = 5


class XywhFilter:
    """BoT-SORT's Kalman filter. The state is centre, width and height, then the rate of each."""

    def __init__(self, box: Box) -> None:
        self._state = np.concatenate([_measured(box), np.zeros(4)])
        self._covariance = self._noise(2 * POSITION_NOISE, 10 * VELOCITY_NOISE)

    @property
    def box(self) -> Box:
        x, y, width, height = self._state[:4].tolist()
        return Box.around((x, y), max(width, 0), max(height, 0))

    def predict(self, elapsed_s: float, camera: Matrix, *, lost: bool) -> None:
        """Advance the state. `camera` is the 2 x 3 map from the previous picture to this one."""
        if lost:
            self._state[6:] = 0
        steps = elapsed_s * STEPS_PER_S
        motion = np.kron(np.eye(4), camera[:, :2]) @ (np.eye(8) + steps * np.eye(8, k=4))
        noise = steps * self._noise(POSITION_NOISE, VELOCITY_NOISE)
        self._state = motion @ self._state
        self._state[:2] += camera[:, 2]
        self._covariance = motion @ self._covariance @ motion.T + noise

    def correct(self, box: Box) -> None:
        """Update the state with a detected box."""
        spread = self._covariance[:4, :4] + self._noise(POSITION_NOISE)
        gain = np.linalg.solve(spread, self._covariance[:4]).T
        self._state += gain @ (_measured(box) - self._state[:4])
        self._covariance -= gain @ spread @ gain.T

    def _noise(self, *shares: float) -> Matrix:
        """Four variances for each share of the box's size."""
        sizes = np.tile(np.maximum(self._state[2:4], 1), 2)
        return np.diag(np.outer(shares, sizes).ravel() ** 2)


@dataclass(eq=False)
class _Track:
    filter: XywhFilter
    seen_s: float
    number: int | None = None
    """Given once a second detection confirms the first."""


class BotSort:
    """An `Associator` that matches detections to predicted boxes by IoU."""

    def __init__(self, confident_score: float, lost_s: float) -> None:
        self._confident_score = confident_score
        self._lost_s = lost_s
        self._ids = Numbering()
        self._tracks: list[_Track] = []
        self._previous: tuple[float, Image] | None = None

    def update(self, frame: Frame, detections: Sequence[Detection]) -> Assignment:
        time_s, grey = frame.time_s, frame.grey(frame.fit(FLOW_SIDE_PX))
        is_first = self._previous is None
        before_s, before = self._previous or (time_s, grey)
        self._previous = time_s, grey
        expired = [track for track in self._tracks if time_s - track.seen_s > self._lost_s]
        tracks = [track for track in self._tracks if track not in expired]
        if tracks:
            camera = camera_motion(before, grey, frame.size[0] / grey.shape[1])
            for track in tracks:
                track.filter.predict(time_s - before_s, camera, lost=track.seen_s < before_s)

        pairs, newcomers = self._associate(tracks, detections, before_s)
        for track, found in pairs.items():
            track.filter.correct(found.box)
            track.seen_s = time_s
        started = {_Track(XywhFilter(found.box), time_s): found for found in newcomers}
        # Whoever is there when the stream starts needs no confirmation.
        matched = {}
        for track, found in (started if is_first else pairs).items():
            track.number = track.number or next(self._ids)
            matched[track.number] = found
        self._tracks = [track for track in tracks if track.number] + list(started)
        return Assignment(matched, tuple(track.number for track in expired if track.number))

    def _associate(
        self, tracks: Sequence[_Track], detections: Sequence[Detection], before_s: float
    ) -> tuple[dict[_Track, Detection], list[Detection]]:
        """The matches, and the confident detections that have none."""
        confident = [each for each in detections if each.score >= self._confident_score]
        weak = [each for each in detections if each.score < self._confident_score]
        known = [track for track in tracks if track.number]
        pairs = _match(known, confident, CONFIDENT_OVERLAP, by_score=True)
        in_view = [track for track in known if track not in pairs and track.seen_s == before_s]
        pairs |= _match(in_view, weak, WEAK_OVERLAP, by_score=False)
        spare = [each for each in confident if each not in pairs.values()]
        tentative = [track for track in tracks if not track.number]
        pairs |= _match(tentative, spare, NEWCOMER_OVERLAP, by_score=True)
        return pairs, [each for each in spare if each not in pairs.values()]


def camera_motion(before: Image, after: Image, scale: float) -> Matrix:
    """Estimate the camera's motion by sparse optical flow, as a 2 x 3 similarity transform.

    The result is for a picture `scale` times as large as these.
    """
    corners = cv2.goodFeaturesToTrack(before, MAX_CORNERS, qualityLevel=0.01, minDistance=8)
    if corners is None:
        return np.eye(2, 3)
    moved, status, _ = cv2.calcOpticalFlowPyrLK(before, after, corners, corners.copy())
    followed = status.ravel() == 1
    if followed.sum() < MIN_CORNERS:
        return np.eye(2, 3)
    matrix, _ = cv2.estimateAffinePartial2D(corners[followed] * scale, moved[followed] * scale)
    return np.eye(2, 3) if matrix is None else np.asarray(matrix, np.float64)


def _match(
    tracks: Sequence[_Track], found: Sequence[Detection], least: float, *, by_score: bool
) -> dict[_Track, Detection]:
    """The pairs whose overlaps pass `least` by the most in all."""
    costs = [
        [-track.filter.box.iou(each.box) * (each.score if by_score else 1) for each in found]
        for track in tracks
    ]
    return {tracks[row]: found[column] for row, column in cheapest_pairs(costs, -least)}


def _measured(box: Box) -> Matrix:
    return np.array([*box.centre, box.width, box.height], np.float64)
