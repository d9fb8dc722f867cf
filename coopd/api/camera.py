"""What is known of a camera: a set of equally likely pinhole cameras above a flat floor.

Each has no roll, and its axis through the picture's middle. Lengths are in statures: a person of
the usual height is 1 tall. Arrays have one value for each camera.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from coopd.api.geometry import Size
from coopd.api.motion import Array, BoxMotion

STATURE_M = 1.70
BODY_DEPTH = 0.4
"""How long a walker's box is from straight above."""
STATURE_SPREAD = 0.07
"""Of the log of a box's height at one place: people differ, and so do their boxes."""
TAIL_FREEDOM = 4.0
"""Student's degrees of freedom. Children and hidden legs make the tails heavy."""
TALLEST = 1.15
"""Someone who seems taller than this stands above the floor, as on stairs."""
TINY = 1e-3
ROWS = 17
"""At which heights are worked out. Those in between are interpolated."""


def student_cost(squared_error: Array) -> Array:
    """The negative log likelihood, up to a constant, of an error in standard deviations."""
    return (TAIL_FREEDOM + 1) / 2 * np.log1p(squared_error / TAIL_FREEDOM)


@dataclass(frozen=True, eq=False)
class FloorMotion:
    """Someone's velocity under each camera, in statures a second."""

    right: Array
    away: Array
    error: Array
    """The standard error of the speed."""
    misfit: Array
    """How far their head and feet disagree about it, in squared standard errors."""
    bearing_rad: Array
    """From the camera's axis to where they stand; positive to the right."""

    @property
    def speed(self) -> Array:
        return np.hypot(self.right, self.away)

    @property
    def approach(self) -> Array:
        across, along = np.sin(self.bearing_rad), np.cos(self.bearing_rad)
        return np.asarray(-self.right * across - self.away * along)


@dataclass(frozen=True, eq=False)
class Camera:
    """The pinhole cameras that this one may be. Once `learnt`, walkers have narrowed them."""

    size: Size
    focal_px: Array
    tilt_rad: Array
    """Downward from level."""
    height: Array
    height_spread: float
    """The standard deviation of the log of each camera's height."""
    pace_mps: float | None = None
    """How fast people usually walk here."""
    learnt: bool = False
    """From people walking. Until then, the set holds every plausible camera."""

    def __deepcopy__(self, memo: object) -> Self:
        return self  # It never changes.

    @cached_property
    def _sin_cos(self) -> tuple[Array, Array]:
        return np.sin(self.tilt_rad), np.cos(self.tilt_rad)

    @property
    def fov_deg(self) -> Array:
        return np.asarray(np.degrees(2 * np.arctan(max(self.size) / 2 / self.focal_px)))

    @property
    def horizon_px(self) -> Array:
        """Its row, which may be far above the picture."""
        return self.size[1] / 2 - self.focal_px * np.tan(self.tilt_rad)

    def ray(self, row_px: Array | float) -> tuple[Array, Array]:
        """How far a row's line of sight goes forward and down, for each unit along the axis."""
        (sin, cos), slope = self._sin_cos, (row_px - self.size[1] / 2) / self.focal_px
        return cos - slope * sin, sin + slope * cos

    def height_given(self, top_px: Array | float, bottom_px: Array | float) -> Array:
        """How high the camera would be, were someone of the usual height to span these rows."""
        (forward, down), (_, to_feet) = self.ray(top_px), self.ray(bottom_px)
        extent = np.hypot(forward, BODY_DEPTH * down) * self.focal_px
        span_px = np.asarray(bottom_px - top_px).clip(1)
        return np.asarray(extent * to_feet / span_px).clip(TINY)

    def standing_px(self, foot_px: Array | float) -> Array:
        """The height of someone whose feet are in a row; next to nothing above the horizon."""
        (sin, _), (forward, down) = self._sin_cos, self.ray(foot_px)
        head_range = np.maximum(self.height / np.maximum(down, TINY) - sin, TINY)
        return self.focal_px * np.hypot(forward, BODY_DEPTH * down) / head_range

    def steepness(self, row_px: Array | float) -> Array:
        """The sine of the angle by which a row's line of sight goes down."""
        forward, down = self.ray(row_px)
        return np.asarray(down / np.hypot(forward, down))

    def feet_under(self, head_px: float) -> Array:
        """The row of a standing person's feet, from their head's. Infinite where it cannot tell."""
        (sin, _), (forward, down) = self._sin_cos, self.ray(head_px)
        nearness = down / np.maximum(self.height - 1, TINY)
        extent = self.focal_px * np.hypot(forward, BODY_DEPTH * down)
        can_tell = (self.height > TALLEST) & (down > 0)
        return np.where(can_tell, head_px + extent * nearness / (1 + abs(sin * nearness)), math.inf)

    @cached_property
    def _by_row(self) -> tuple[Array, Array, Array]:
        rows_px = np.linspace(0, self.size[1], ROWS)
        each = self.standing_px(rows_px[:, None]), self.steepness(rows_px[:, None])
        heights_px, steepness = np.median(each, axis=-1)
        return rows_px, heights_px, steepness

    def at_row(self, foot_px: float) -> tuple[float, float]:
        """The height in pixels of someone standing in a row, and the sine of the angle down."""
        rows_px, heights_px, steepness = self._by_row
        return (
            float(np.interp(foot_px, rows_px, heights_px)),
            float(np.interp(foot_px, rows_px, steepness)),
        )

    def follow(self, motion: BoxMotion) -> tuple[FloorMotion, Array]:
        """An upright person's motion over the floor, and each camera's probability, given them."""
        own = self.height_given(*motion.place_px[1:])
        surprise, variance = np.log(own / self.height), self.height_spread**2 + STATURE_SPREAD**2
        height = self.height * np.exp(surprise * self.height_spread**2 / variance)
        floor = self.on_floor(motion, np.minimum(height, TALLEST * own))
        cost = student_cost(surprise**2 / variance) + student_cost(floor.misfit)
        weights = np.exp(cost.min() - cost)
        return floor, weights / weights.sum()

    def on_floor(self, motion: BoxMotion, height: Array) -> FloorMotion:
        """The velocity that best explains how the box's top and bottom move, by least squares."""
        (sin, cos), (x_px, _, foot_px) = self._sin_cos, motion.place_px
        forward, down = self.ray(foot_px)
        foot_range = height / np.maximum(down, TINY)
        head_range = np.maximum(foot_range - sin, foot_range / 10)
        x_error, head_error, foot_error = motion.error_px_s
        x_rate, head_rate, foot_rate = motion.rate_px_s / motion.error_px_s
        # What a unit of speed away from the camera does to each edge, in its standard errors.
        head = (1 - height) / head_range**2 * self.focal_px / head_error
        foot = -height / foot_range**2 * self.focal_px / foot_error
        information = head**2 + foot**2
        away = (head * head_rate + foot * foot_rate) / information
        misfit = (head * foot_rate - foot * head_rate) ** 2 / information

        column = (x_px - self.size[0] / 2) / self.focal_px
        right_error = x_error * (head_range + foot_range) / 2 / self.focal_px
        right = x_rate * right_error + column * cos * away
        # The error along the direction of travel. Edges that disagree are trusted less.
        away_variance = np.maximum(misfit, 1) / information
        along = (right * right_error) ** 2 + (away + right * column * cos) ** 2 * away_variance
        error = np.sqrt(along / (right**2 + away**2 + TINY**2)) + TINY
        return FloorMotion(right, away, error, misfit, np.arctan2(column, forward))
