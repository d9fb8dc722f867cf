"""The colour appearance descriptor: histograms of five bands of the body, on the person's mask."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from coopd.api import Image
from coopd.api.toolkit import Floats

PATCH_SIZE = (16, 40)
"""Width and height to which a person's box is scaled."""
BAND_ROWS = ((0, 7), (7, 14), (14, 21), (21, 30), (30, 40))
"""Head, chest, belly, thighs and shins of someone upright."""
BAND_WEIGHTS = np.array([0.7, 1.0, 1.0, 1.1, 1.0], np.float32)
MIN_BAND_SHARE = 0.12
"""A band with this much of its area on the mask counts in full."""
CLIPPED_LEVEL = 245
TINT_LEVELS = 8.0
"""How far noise takes a pixel of a monochrome picture from its tint."""


def _soft_bins(centres: list[float]) -> Floats:
    """For each byte value, its linear shares of the nearest two bins."""
    shares = [np.interp(np.arange(256), centres, row) for row in np.eye(len(centres))]
    return np.stack(shares, axis=1).astype(np.float32)


# Most clothes are dark and drab, so the bins are closest there.
LIGHTNESS_BINS = _soft_bins([0, 22, 48, 80, 120, 175, 240])
CHROMA_BINS = _soft_bins([128 + offset for offset in (-30, -14, -7, -3, 0, 3, 7, 14, 30)])


@dataclass(frozen=True, eq=False)
class Colours:
    """A person's colour histograms, one for each horizontal band of the body."""

    bands: Floats
    """A row for each band: the square root of its histogram, times how much the band counts."""
    seen: Floats
    """How much each band counts: about 1, or less where it is hidden."""

    @property
    def dark_share(self) -> float:
        """How much of the person is black, or nearly."""
        mass = (self.bands**2).sum(axis=0).reshape(LIGHTNESS_BINS.shape[1], -1).sum(axis=1)
        return float(mass[:2].sum() / max(mass.sum(), 1e-6))

    def palette_likeness(self, other: Colours) -> float:
        """The similarity of colours, 0 to 1, ignoring bands so that it holds for someone lying."""
        one, two = ((each.bands**2).sum(axis=0) for each in (self, other))
        return float(np.sqrt(one * two).sum() / max(np.sqrt(one.sum() * two.sum()), 1e-6))


def mean(colours: Sequence[Colours], weights: Sequence[float] | None = None) -> Colours:
    """The weighted mean of several views' histograms, which evens out pose and occlusion."""
    counts = np.average([each.bands**2 for each in colours], axis=0, weights=weights)
    return Colours(np.sqrt(counts, dtype=np.float32), np.sqrt(counts.sum(axis=1), dtype=np.float32))


def likenesses(ones: Sequence[Colours], others: Sequence[Colours]) -> Floats:
    """The Bhattacharyya coefficient, 0 to 1, of each of `ones` with each of `others`.

    It is taken over the bands that both show, and is NaN if those are few.
    """
    shared = np.array([each.seen for each in ones]) @ np.array([each.seen for each in others]).T
    own, theirs = (np.array([each.bands.ravel() for each in side]) for side in (ones, others))
    return np.asarray(own @ theirs.T / np.where(shared >= 1, shared, np.nan))


def describe(patch: Image, mask: Floats) -> Colours:
    """The colours of an RGB patch of `PATCH_SIZE`, each pixel weighted by the mask."""
    ycc = np.asarray(cv2.cvtColor(patch, cv2.COLOR_RGB2YCrCb), np.uint8)
    lightness = LIGHTNESS_BINS[ycc[..., 0]] * mask[..., None]
    chroma = CHROMA_BINS[ycc[..., 1]][..., :, None] * CHROMA_BINS[ycc[..., 2]][..., None, :]
    bands, seen = [], []
    for top, bottom in BAND_ROWS:
        pixels = mask[top:bottom].size
        counts = lightness[top:bottom].reshape(pixels, -1).T @ chroma[top:bottom].reshape(
            pixels, -1
        )
        total = float(counts.sum())
        bands.append(np.sqrt(counts.ravel() / max(total, 1e-6)))
        seen.append(min(1.0, total / pixels / MIN_BAND_SHARE))
    weights = BAND_WEIGHTS * np.array(seen, np.float32)
    return Colours(np.stack(bands) * weights[:, None], weights)


def has_colour(picture: Image) -> bool:
    """Whether a picture is in colour. Under infrared it is grey, or of one tint."""
    pixels = picture.reshape(-1, 3)[:: 1 + picture.size // 6000].astype(np.float32)
    pixels = pixels[pixels.max(axis=1) < CLIPPED_LEVEL]
    if not pixels.any():
        return False
    tint = pixels.sum(axis=0) / np.linalg.norm(pixels.sum(axis=0))
    stray = np.linalg.norm(pixels - np.outer(pixels @ tint, tint), axis=1)
    return bool((stray > TINT_LEVELS).mean() > 0.03)
