"""Template matching: following someone between detector passes, by weighted squared differences."""

import functools
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from coopd.api import Box, Size
from coopd.api.backends import Detection
from coopd.api.toolkit import Floats
from coopd.tracking.background import BackgroundModel
from coopd.tracking.geometry import visible_mask
from coopd.tracking.kalman import Array
from coopd.tracking.parameters import Parameters
from coopd.tracking.picture import Picture


@functools.lru_cache
def silhouette(size: Size) -> Floats:
    """Where in their box a person most likely is: a Hann window across, and flatter down."""
    across, down = (np.hanning(count + 2)[1:-1] for count in size)
    return np.outer((1 + down) / 2, across).astype(np.float32)


def person_mask(
    found: Detection,
    in_front: Sequence[Box],
    size: Size,
    picture: Picture,
    background: BackgroundModel,
    parameters: Parameters,
) -> Floats:
    """How surely each cell of a box shows its person, and not the scene or someone in front."""
    if found.mask is not None:
        mask = (found.mask > 0).astype(np.float32)
        return np.asarray(cv2.resize(mask, size, interpolation=cv2.INTER_AREA), np.float32)
    mask = silhouette(size) * visible_mask(found.box, size, picture.frame.size, in_front)
    foreground = background.mask(found.box, size)
    if foreground.mean() > parameters.foreground_share:
        mask *= np.maximum(foreground, parameters.foreground_share / 2)
    return mask


@dataclass(frozen=True)
class Match:
    """Where a template was found."""

    box: Box
    variances: Array
    """Of x and y: large where other places fit nearly as well."""
    unchanged: bool = False
    """The pixels are as they were, to within noise."""


@dataclass(frozen=True, eq=False)
class Template:
    """A small patch of a person at their last detection, weighted by their mask."""

    box: Box
    """Where it was taken."""
    pixels: Floats
    weights: Floats
    parameters: Parameters

    @classmethod
    def take(
        cls,
        found: Detection,
        in_front: Sequence[Box],
        picture: Picture,
        background: BackgroundModel,
        parameters: Parameters,
    ) -> Self:
        """Cut a template from a detection."""
        box = found.box
        cell_px = math.sqrt(box.area / parameters.template_cells)
        size = math.ceil(box.width / cell_px), math.ceil(box.height / cell_px)
        mask = person_mask(found, in_front, size, picture, background, parameters)
        # A rim of background is kept, or a plain coat would fit anywhere on itself.
        weights = np.asarray(cv2.GaussianBlur(np.pad(mask, 1), (0, 0), 1), np.float32)
        span, size = _with_rim(box, size, 1, 1)
        return cls(box, picture.patch(span, size).astype(np.float32), weights, parameters)

    def is_at(self, box: Box) -> bool:
        """Whether a box is where the template was taken."""
        return box.iou(self.box) > 1 - self.parameters.box_margin

    def least_variances(self, box: Box) -> Array:
        """The variances of the centre of a perfect match, which is good to half a cell."""
        return np.full(2, box.area / self.weights.size / 4)

    def find(
        self, picture: Picture, expected: Box, variances: Array, in_front: Sequence[Box]
    ) -> Match | None:
        """Search for the template. `None` if the person is hidden or no place stands out.

        `variances` says how far from the expected box they may be, in x and in y.
        """
        p, (rows, columns) = self.parameters, self.weights.shape
        span, size = _with_rim(expected, (columns - 2, rows - 2), 1, 1)
        weights = self.weights * visible_mask(span, size, picture.frame.size, in_front)
        total = float(weights.sum())
        if total <= p.min_visible * self.weights.sum():
            return None
        cell_x, cell_y = span.width / columns, span.height / rows
        spread_x, spread_y = (np.sqrt(variances) / (cell_x, cell_y) + 1).tolist()
        farthest = math.isqrt(p.template_cells)
        across, down = (min(math.ceil(2 * s) + 2, farthest) for s in (spread_x, spread_y))
        window = picture.patch(*_with_rim(span, size, across, down))
        errors = self._squared_errors(window.astype(np.float32), weights) / total
        errors += p.noise_levels**2
        unchanged = bool(errors[down, across] < 2 * p.noise_levels**2)
        least = self.least_variances(expected)
        if unchanged and self.is_at(expected):
            return Match(self.box, least, unchanged=True)
        xs, ys = np.arange(-across, across + 1), np.arange(-down, down + 1)
        prior = np.exp(-((xs / spread_x) ** 2 + (ys[:, None] / spread_y) ** 2) / 2)
        # Neighbouring cells err together, so the exponent is far under half of their number.
        likelihood = (errors.min() / errors) ** p.template_sharpness
        row, column = divmod(int((likelihood * prior).argmax()), len(xs))
        misfit = float(errors[row, column] / errors.sum()) * errors.size
        if misfit > p.template_misfit:
            return None
        x, y = _vertex(errors[row], column) - across, _vertex(errors[:, column], row) - down
        likelihood /= likelihood.sum()
        doubt_x = (xs - x) ** 2 @ likelihood.sum(axis=0) * cell_x**2
        doubt_y = (ys - y) ** 2 @ likelihood.sum(axis=1) * cell_y**2
        centre = expected.centre[0] + x * cell_x, expected.centre[1] + y * cell_y
        least *= 1 + (p.template_sharpness * misfit) ** 2
        return Match(
            Box.around(centre, expected.width, expected.height), np.add(least, (doubt_x, doubt_y))
        )

    def _squared_errors(self, window: Floats, weights: Floats) -> Floats:
        """The weighted sum at each offset, for one colour channel, expanded into correlations."""
        weighted = self.pixels * weights[..., None]
        energy = cv2.matchTemplate(np.einsum("yxc,yxc->yx", window, window), weights, cv2.TM_CCORR)
        shared = cv2.matchTemplate(window, weighted, cv2.TM_CCORR)
        errors = energy - 2 * shared + float(np.vdot(weighted, self.pixels))
        return np.asarray(np.maximum(errors / window.shape[2], 0), np.float32)


def _with_rim(box: Box, size: Size, across: int, down: int) -> tuple[Box, Size]:
    """A box of `size` cells, with so many more on each side, and its new size."""
    columns, rows = size[0] + 2 * across, size[1] + 2 * down
    width, height = box.width * columns / size[0], box.height * rows / size[1]
    return Box.around(box.centre, width, height), (columns, rows)


def _vertex(values: Floats, index: int) -> float:
    """The minimum of the parabola through a value and its neighbours."""
    if not 0 < index < len(values) - 1:
        return index
    before, at, after = map(float, values[index - 1 : index + 2])
    curvature = before - 2 * at + after
    return index + (min(1, max(-1, (before - after) / curvature)) / 2 if curvature > 0 else 0)
