"""IDF1 (Ristani et al., 2016), identity switches (CLEAR MOT) and HOTA (Luiten et al., 2021).

They follow TrackEval, which cannot be installed beside coopd: it replaces OpenCV's headless build.
"""

import functools
import operator
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from coopd.api import Box
from testbed.labels import SAME_IOU, Truth

Array = NDArray[np.float64]
Overlaps = list[tuple[NDArray[np.intp], NDArray[np.intp], Array]]
"""For each frame: its people, its tracks, and the IoU of each with each."""

HOTA_IOUS = np.arange(0.05, 0.99, 0.05)
EPSILON = 1e-9


@dataclass(frozen=True)
class Counts:
    """What the figures are made of, so that clips can be pooled."""

    boxes: int
    """True and reported ones together."""
    identified: float
    switches: int
    matched: Array
    associated: Array
    """For each of `HOTA_IOUS`: the matches, and the sum of their association accuracies."""

    @property
    def idf1(self) -> float:
        return 200 * self.identified / self.boxes

    @property
    def hota(self) -> float:
        return 100 * float(np.sqrt(self.associated / (self.boxes - self.matched)).mean())


def pooled(parts: Iterable[Counts]) -> Counts:
    columns = zip(*(vars(part).values() for part in parts), strict=True)
    return Counts(*(functools.reduce(operator.add, column) for column in columns))


def count(truth: Truth, tracks: Truth) -> Counts:
    people, numbers = _ranks(truth), _ranks(tracks)
    frames: Overlaps = []
    for frame in sorted(truth.keys() | tracks.keys()):
        true, found = truth.get(frame, {}), tracks.get(frame, {})
        rows = np.array([people[who] for who in true], np.intp)
        columns = np.array([numbers[who] for who in found], np.intp)
        frames.append((rows, columns, _ious(true, found)))
    lengths = [np.bincount(np.concatenate([f[side] for f in frames])) for side in (0, 1)]
    either = np.add.outer(*lengths)
    together = np.zeros(either.shape)
    for rows, columns, ious in frames:
        together[np.ix_(rows, columns)] += ious >= SAME_IOU - EPSILON
    identified = float(together[linear_sum_assignment(together, maximize=True)].sum())
    boxes = int(sum(map(np.sum, lengths)))
    return Counts(boxes, identified, _switches(frames, len(people)), *_hota(frames, either))


def _switches(frames: Overlaps, people: int) -> int:
    """A pair that matched in the frame before is kept while it still overlaps."""
    latest, previous, switches = np.full(people, -1), np.full(people, -1), 0
    for rows, columns, ious in frames:
        if not ious.size:
            continue
        merit = (ious + 1000 * (previous[rows, None] == columns)) * (ious >= SAME_IOU - EPSILON)
        row, column = linear_sum_assignment(merit, maximize=True)
        real = merit[row, column] > 0
        who, track = rows[row[real]], columns[column[real]]
        switches += int(((latest[who] >= 0) & (latest[who] != track)).sum())
        previous[:] = -1
        latest[who] = previous[who] = track
    return switches


def _hota(frames: Overlaps, either: NDArray[np.intp]) -> tuple[Array, Array]:
    """Each frame is matched with a preference for the pairs that align best over the clip."""
    aligned = np.zeros(either.shape)
    for rows, columns, ious in frames:
        rivals = ious.sum(axis=0) + ious.sum(axis=1, keepdims=True) - ious
        aligned[np.ix_(rows, columns)] += ious / np.maximum(rivals, EPSILON)
    aligned /= either - aligned
    matches = np.zeros((*either.shape, len(HOTA_IOUS)))
    for rows, columns, ious in frames:
        row, column = linear_sum_assignment(aligned[np.ix_(rows, columns)] * ious, maximize=True)
        matches[rows[row], columns[column]] += ious[row, column, None] >= HOTA_IOUS - EPSILON
    accuracy = matches / (either[..., None] - matches)
    return matches.sum(axis=(0, 1)), (matches * accuracy).sum(axis=(0, 1))


def _ranks(frames: Truth) -> dict[int, int]:
    return {who: rank for rank, who in enumerate({w for boxes in frames.values() for w in boxes})}


def _ious(ones: Mapping[int, Box], others: Mapping[int, Box]) -> Array:
    ious = [one.iou(other) for one in ones.values() for other in others.values()]
    return np.reshape(ious, (len(ones), len(others)))
