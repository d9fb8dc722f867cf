"""Ways to spoil a portrait that training does not use. Each takes a strength from 0 to 1."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from coopd.api import Image

Pixels = NDArray[Any]
Spoil = Callable[[Image, float, np.random.Generator], Pixels]


def pixelated(image: Image, strength: float, rng: np.random.Generator) -> Pixels:
    """Shrunk without averaging, as by a cheap scaler."""
    scale = 0.5 * 0.14**strength
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_NEAREST)
    return cv2.resize(small, image.shape[1::-1], interpolation=cv2.INTER_CUBIC)


def defocused(image: Image, strength: float, rng: np.random.Generator) -> Pixels:
    """By a lens's disc, not by a Gaussian."""
    side = 2 * round(1 + strength * len(image) / 14) + 1
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (side, side)).astype(np.float32)
    return cv2.filter2D(image, -1, disc / disc.sum())


def shaken(image: Image, strength: float, rng: np.random.Generator) -> Pixels:
    """Along a crooked path."""
    heading = rng.uniform(0, 2 * np.pi) + np.cumsum(rng.normal(0, 0.3, 16))
    path = np.cumsum([np.cos(heading), np.sin(heading)], axis=1).T * strength * len(image) / 70
    shifts = (np.column_stack([np.eye(2), place]) for place in path - path.mean(axis=0))
    size, edge = image.shape[1::-1], cv2.BORDER_REPLICATE
    return np.asarray(np.mean([cv2.warpAffine(image, m, size, borderMode=edge) for m in shifts], 0))


def denoised(image: Image, strength: float, rng: np.random.Generator) -> Pixels:
    """Waxy, as after a camera's noise reduction."""
    return cv2.medianBlur(image, 2 * round(1 + strength * len(image) / 20) + 1)


def starved(image: Image, strength: float, rng: np.random.Generator) -> Pixels:
    """Few photons, with the gain turned up."""
    photons = 100 * 0.01**strength
    return np.asarray(rng.poisson(image / 255 * photons) * 255 / photons)


def underexposed(image: Image, strength: float, rng: np.random.Generator) -> Pixels:
    return np.asarray(255 * (image / 255) ** (1 + 2 * strength) * 0.6 * 0.08**strength)


def washed_out(image: Image, strength: float, rng: np.random.Generator) -> Pixels:
    return np.asarray(image * (1 + strength) + 140 * strength)


def webp(image: Image, strength: float, rng: np.random.Generator) -> Pixels:
    scale = 0.7 * 0.3**strength
    small = cv2.resize(image, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    _, data = cv2.imencode(".webp", small, [cv2.IMWRITE_WEBP_QUALITY, round(30 - 29 * strength)])
    return cv2.resize(np.asarray(cv2.imdecode(data, cv2.IMREAD_COLOR)), image.shape[1::-1])


def barred(image: Image, strength: float, rng: np.random.Generator) -> Pixels:
    """A flat band across the picture, as of a door's frame or a caption."""
    result, middle, half = image.copy(), rng.uniform(0.35, 0.75), 0.03 + 0.17 * strength
    result[round(len(image) * (middle - half)) : round(len(image) * (middle + half))] = (
        rng.integers(256, size=3)
    )
    return result


SPOILS: tuple[Spoil, ...] = (
    *(pixelated, defocused, shaken, denoised, starved),
    *(underexposed, washed_out, webp, barred),
)


def spoiled(image: Image, spoil: Spoil, strength: float, rng: np.random.Generator) -> Image:
    return np.asarray(np.clip(spoil(image, strength, rng), 0, 255), np.uint8)
