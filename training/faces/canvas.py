"""A face being painted on, with a record of which pixels no longer show it."""

import colorsys
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from coopd.api import Image
from training.faces.sitters import SIZE, Sitter

X, Y = np.meshgrid(*[np.arange(SIZE, dtype=np.float32)] * 2)
SUBPIXEL_BITS = 4

Array = NDArray[Any]
"""Points, masks and colours from 0 to 1. OpenCV's annotations do not keep an array's type."""


def floats(values: ArrayLike) -> Array:
    return np.asarray(values, np.float32)


def shape(points: ArrayLike, *, width: float = 0, closed: bool = False) -> Array:
    """A filled polygon, or with a `width` one or several lines, as a mask from 0 to 1."""
    mask = np.zeros((SIZE, SIZE), np.uint8)
    fixed = (np.asarray(points) * 2**SUBPIXEL_BITS).astype(np.int32)
    paths = list(fixed.reshape(-1, *fixed.shape[-2:]))
    if width:
        cv2.polylines(mask, paths, closed, 255, max(1, round(width)), cv2.LINE_AA, SUBPIXEL_BITS)
    else:
        cv2.fillPoly(mask, paths, 255, cv2.LINE_AA, SUBPIXEL_BITS)
    return np.multiply(mask, 1 / 255, dtype=np.float32)


def oval(centre: ArrayLike, radii: ArrayLike, squareness: float = 2.0) -> Array:
    """The outline of a superellipse."""
    angles = np.linspace(0, 2 * np.pi, 32, endpoint=False)
    circle = np.column_stack([np.cos(angles), np.sin(angles)])
    return np.asarray(np.sign(circle) * np.abs(circle) ** (2 / squareness) * radii + centre)


def soft(values: Array, sigma: float) -> Array:
    side = 2 * round(1.5 * sigma) + 1
    return cv2.blur(cv2.blur(values, (side, side)), (3, 3))


def spread(values: Array) -> Array:
    """One channel as three: NumPy is slow to broadcast along so short an axis."""
    return cv2.cvtColor(floats(values), cv2.COLOR_GRAY2RGB)


def tinted(values: Array, colour: ArrayLike) -> Array:
    return cv2.merge([floats(values) * float(level) for level in np.ravel(colour)])


class Canvas:
    def __init__(self, sitter: Sitter, scenes: Sequence[Image], rng: np.random.Generator) -> None:
        self.sitter, self.scenes, self.rng = sitter, scenes, rng
        self.points = sitter.points
        self.pixels: Array = sitter.image * np.float32(1 / 255)
        self.cover = np.zeros((SIZE, SIZE), np.float32)

    def chance(self, share: float) -> bool:
        return bool(self.rng.random() < share)

    def between(self, low: float, high: float) -> float:
        return float(self.rng.uniform(low, high))

    def skin(self) -> Array:
        x, y = self.points[[50, 280, 151, 205, 425]].astype(int).T
        return np.median(self.pixels[y, x], axis=0)

    def clouds(self, across: int, down: int | None = None) -> Array:
        """Smooth noise around 0, with so many cells across and down."""
        cells = self.rng.standard_normal((down or across, across), np.float32)
        return cv2.resize(cells, (SIZE, SIZE), interpolation=cv2.INTER_CUBIC)

    def colour(self) -> Array:
        """Black and white are as common as all other colours together."""
        value = self.rng.choice([self.between(0.02, 0.2), self.between(0.75, 1), self.rng.random()])
        saturation = self.between(0, 0.15) if self.chance(0.45) else self.rng.random()
        return floats(colorsys.hsv_to_rgb(self.rng.random(), saturation, value))

    def hair(self, colour: ArrayLike) -> Array:
        strands = self.clouds(int(self.between(70, 200)), int(self.between(8, 70)))
        return tinted(np.exp(strands * self.between(0.1, 0.4) + self.clouds(12) * 0.15), colour)

    def hair_colour(self) -> Array:
        tone = self.rng.choice(
            [(1, 0.8, 0.65), (1, 0.95, 0.92), (1, 0.62, 0.38)], p=[0.5, 0.35, 0.15]
        )
        return floats(tone * (0.04 + 0.8 * self.rng.random() ** 2))

    def material(self) -> Array:
        """Something plain, printed, or cut from a real scene."""
        if self.chance(0.25):
            scene = self.scenes[int(self.rng.integers(len(self.scenes)))]
            side = int(self.between(80, min(scene.shape[:2])))
            y, x = (self.rng.integers(length - side + 1) for length in scene.shape[:2])
            part = cv2.resize(scene[y : y + side, x : x + side], (SIZE, SIZE))
            return floats(part[..., self.rng.permutation(3)] * np.float32(1 / 255))
        cloth = tinted(1 + self.clouds(110) * self.between(0, 0.06), self.colour())
        for _ in range(self.rng.choice(3, p=[0.65, 0.2, 0.15])):
            cells = int(self.between(8, 70))
            motif = self.clouds(*self.rng.permutation([cells, 2 if self.chance(0.3) else cells]))
            cloth = _mixed(cloth, self.colour(), np.clip(4 * motif - self.between(0, 4), 0, 1))
        return cloth

    def paint(self, mask: Array, paint: ArrayLike, *, covers: bool = False) -> None:
        self.pixels = _mixed(self.pixels, paint, mask)
        if covers:
            self.cover = np.maximum(self.cover, mask)

    def shade(self, factor: Array) -> None:
        self.pixels *= spread(factor)

    def solid(self, mask: Array, paint: Array, roundness_px: float) -> None:
        """A covering thing, darker toward its edges, that casts a shadow."""
        x, y = self.rng.integers(-3, 4), self.rng.integers(-1, 5)
        self.shade(1 - np.roll(soft(mask, 2), (y, x), (0, 1)) * self.between(0.05, 0.55))
        bulge = soft(mask, roundness_px)
        side_light = bulge - np.roll(bulge, (y, x), (0, 1))
        relief = 1 - (1 - bulge) * self.between(0.1, 0.8) + side_light * self.between(0, 0.4)
        self.paint(soft(mask, 0), paint * spread(relief), covers=True)


def _mixed(under: Array, over: ArrayLike, mask: Array) -> Array:
    painted = tinted(mask, over) if np.ndim(over) == 1 else floats(over) * spread(mask)
    return floats(under * spread(1 - mask) + painted)
