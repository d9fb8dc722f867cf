"""An extended Kalman filter for one person, with a fixed-lag smoother by state augmentation.

The motion model is constant velocity in the room, seen in perspective: someone who approaches
grows, and crosses the picture ever faster. Three boxes ride on that motion: the body, the face, and
the place of the template. A measurement of any of them moves the other two.

The body box is amodal: it includes what lies outside the picture or behind someone else.
"""

import math
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from numpy.typing import NDArray

from coopd.api import Box, Point
from coopd.tracking.geometry import stature
from coopd.tracking.parameters import Parameters

Array = NDArray[np.float64]

EDGES = 4
"""A box is its left, top, right and bottom edges, in pixels."""
LEFT, TOP, RIGHT, BOTTOM = range(EDGES)


class Part(IntEnum):
    """Where each box starts in the state."""

    BODY = 0
    FACE = EDGES
    TEMPLATE = 2 * EDGES

    @property
    def at(self) -> slice:
        return slice(self, self + EDGES)


BOXES = len(Part) * EDGES
VX, VY, GROWTH, PAST = BOXES, BOXES + 1, BOXES + 2, BOXES + 3
"""After the boxes: the velocity of the top of the head in pixels a second, the share by which the
person grows in a second, and then the body boxes of the frames that are still held back."""

AXES = np.tile(np.eye(2), (2 * len(Part), 1))
"""For each edge, whether it moves with x or with y."""
HEAD = np.array([[1 / 2, 0, 1 / 2, 0], [0, 1, 0, 0]]) @ np.eye(EDGES, BOXES)
CENTRE = np.tile(np.eye(2), 2) / 2
FROM_HEAD = np.eye(BOXES) - AXES @ HEAD


@dataclass(frozen=True)
class Measurement:
    """An observation of some edges of one box, with its noise."""

    part: Part
    edges: Array
    known: NDArray[np.bool_]
    """The others are missing."""
    variances: Array
    jump: Array | None = None
    """Each edge's variance from a sudden change of shape that came before it, as in a fall."""
    slack: Array | None = None
    """The variance that each edge keeps afterwards, where the person may reach on past it."""


def surprise(
    innovations: Array, covariances: Array, known: NDArray[np.bool_], freedom: float
) -> tuple[Array, Array]:
    """The negative log likelihood of a box's known edges, up to a constant, for any batch of boxes.

    Student's t stands in for a Gaussian, since boxes are now and then far off. The second result is
    the factor by which such a box's noise should be inflated before it updates a filter.
    """
    covariances = np.where(known[..., :, None] & known[..., None, :], covariances, np.eye(EDGES))
    innovations = innovations * known
    solved = np.linalg.solve(covariances, innovations[..., None])[..., 0]
    mahalanobis, count = (innovations * solved).sum(axis=-1), known.sum(axis=-1)
    cost = (freedom + count) * np.log1p(mahalanobis / freedom) + np.linalg.slogdet(covariances)[1]
    return cost / 2, np.maximum((freedom + mahalanobis) / (freedom + count), 1)


class BoxFilter:
    """One person's Kalman filter, over their body, face and template boxes."""

    def __init__(self, box: Box, focal_px: float, parameters: Parameters) -> None:
        """The box is only a first guess, for a measurement to correct."""
        self._p, self._focal_px = parameters, focal_px
        self._mean = np.concatenate([np.tile(box.xyxy, len(Part)), np.zeros(PAST - BOXES)])
        unit = stature(box)
        rates = (parameters.walk_speed * self._rate_units(unit)) ** 2
        self._covariance = np.diag(np.concatenate([np.full(BOXES, unit**2), rates]))
        self._held: list[int] = []
        self._boxes: dict[Part, Box] = {}

    def box(self, part: Part = Part.BODY) -> Box:
        """The present estimate of a part's box."""
        if part not in self._boxes:
            self._boxes[part] = _proper(self._mean[part.at])
        return self._boxes[part]

    def covariance(self, part: Part = Part.BODY) -> Array:
        """The 4 x 4 covariance of a part's edges."""
        return self._covariance[part.at, part.at]

    def centre_variances(self, part: Part = Part.BODY) -> Array:
        """The variances of the x and y of a part's centre."""
        return np.diag(CENTRE @ self.covariance(part) @ CENTRE.T)

    @property
    def velocity(self) -> Point:
        return float(self._mean[VX]), float(self._mean[VY])

    @property
    def growth(self) -> float:
        return float(self._mean[GROWTH])

    def predict(self, step_s: float) -> None:
        """Advance the state by `step_s` seconds."""
        mean, p = self._mean, self._p
        unit = stature(self.box())
        # The range shrinks in a straight line, and sizes go as one over the range.
        zoom = 1 / (1 - min(max(mean[GROWTH] * step_s, -1), 1 / 2))
        fade = math.exp(-step_s / p.velocity_memory_s)
        shift = step_s * AXES @ mean[VX:GROWTH]
        spread = FROM_HEAD @ mean[:BOXES] + shift
        jacobian = np.eye(len(mean))
        jacobian[:BOXES, :BOXES] += (zoom - 1) * FROM_HEAD
        jacobian[:BOXES, VX:GROWTH] = zoom * step_s * AXES
        jacobian[:BOXES, GROWTH] = zoom**2 * step_s * spread
        jacobian[VX, VX] = jacobian[VY, VY] = fade * zoom**2
        jacobian[GROWTH, GROWTH] = fade * zoom
        mean[:BOXES] += (zoom - 1) * spread + shift
        mean[VX:PAST] *= np.diag(jacobian)[VX:PAST]
        # White-noise acceleration, half of it before the step and half after.
        rates = np.arange(VX, PAST)
        # A runner's velocity changes faster than a walker's, and so does the picture of it.
        speeds = math.hypot(*self.velocity) / unit / p.walk_speed
        agility = min(max(speeds, 1), 2 * p.hurry_speeds) ** 2
        pushes = (agility * p.acceleration * self._rate_units(unit)) ** 2 * step_s / 2
        self._covariance[rates, rates] += pushes
        self._covariance = jacobian @ self._covariance @ jacobian.T
        self._covariance[rates, rates] += pushes
        # Each edge also wanders by itself, the top of the head least.
        edges = np.arange(BOXES)
        sizes = np.repeat([unit, self.box(Part.FACE).width * 2, unit / 2], EDGES)
        sizes[TOP] /= 2
        self._covariance[edges, edges] += (p.shape_drift * sizes) ** 2 * step_s
        self._boxes = {}

    def update(self, measurement: Measurement) -> None:
        """Correct the state with the known edges of a measurement."""
        if measurement.jump is not None:
            self._allow_jump(measurement.jump)
        known = measurement.known
        rows = np.eye(EDGES, len(self._mean), measurement.part)[known]
        self._correct(rows, measurement.edges[known], measurement.variances[known])
        if measurement.slack is not None:
            edges = np.arange(EDGES)
            self._covariance[edges, edges] = self._covariance[edges, edges].clip(measurement.slack)

    def update_centre(self, part: Part, centre: Point, variances: Array) -> None:
        """Correct the state with a measurement of a part's centre alone."""
        rows = CENTRE @ np.eye(EDGES, len(self._mean), part)
        self._correct(rows, np.array(centre), variances)

    def attach(self, part: Part, box: Box, variance: float = 0.0) -> None:
        """Start a face or a template afresh. From now on, its motion is the person's."""
        self._mean[part.at] = box.xyxy
        self._covariance[part.at] = self._covariance[:, part.at] = 0
        self._covariance[part.at, part.at] = variance * np.eye(EDGES)
        self._boxes = {}

    def stop(self) -> None:
        """Set the velocity and growth to zero, for a person known to be motionless."""
        self._mean[VX:PAST] = 0

    def hold(self, index: int) -> None:
        """Keep the present body box under a frame's index, for later measurements to correct."""
        self._select([*range(len(self._mean)), *range(EDGES)])
        self._held.append(index)

    def release(self, index: int) -> Box | None:
        """The smoothed box of the oldest frame that is held, if that has this index."""
        if self._held[:1] != [index]:
            return None
        box = _proper(self._mean[PAST : PAST + EDGES])
        self._select([*range(PAST), *range(PAST + EDGES, len(self._mean))])
        del self._held[0]
        return box

    def _select(self, states: list[int]) -> None:
        self._mean = self._mean.take(states)
        self._covariance = self._covariance.take(states, 0).take(states, 1)

    def _correct(self, rows: Array, values: Array, variances: Array) -> None:
        crossed = rows @ self._covariance
        gain = np.linalg.solve(crossed @ rows.T + np.diag(variances), crossed).T
        self._mean += gain @ (values - rows @ self._mean)
        self._covariance -= gain @ crossed
        self._covariance = (self._covariance + self._covariance.T) / 2
        self._boxes = {}

    def _allow_jump(self, variances: Array) -> None:
        """Add variance for a sudden change of shape, spread evenly over the held frames."""
        shares = np.arange(len(self._held)) / max(len(self._held), 1)
        effect = np.eye(len(self._mean), EDGES)
        effect[PAST:] = np.kron(shares[:, None], np.eye(EDGES))
        self._covariance += effect * variances @ effect.T

    def _rate_units(self, stature_px: float) -> Array:
        """What a speed of one stature a second does to each of the three rates."""
        return np.multiply(
            stature_px, [1, self._p.vertical_share, 1 / self._focal_px], dtype=np.float64
        )


def _proper(edges: Array) -> Box:
    left, top, right, bottom = edges.tolist()
    return Box(left, top, max(right, left + 1), max(bottom, top + 1))
