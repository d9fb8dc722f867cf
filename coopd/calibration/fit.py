"""Camera self-calibration from pedestrians: Bayesian inference on a grid of lenses and tilts.

Three facts decide. People are about equally tall wherever they stand. Their heads and feet move as
one. And they walk about as fast toward the camera as across it, which gives the focal length.
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from coopd.api.camera import STATURE_M, STATURE_SPREAD, TINY, Camera, student_cost
from coopd.api.geometry import Size
from coopd.api.motion import Array, BoxMotion

# What cameras are like, before anyone has been seen.
FOVS_DEG = 20, 118
LENSES = 14
"""Evenly spaced in the log of the focal length, and equally likely."""
TILTS_DEG = np.arange(-15.0, 91.0)
TILT_DEG, TILT_SPREAD_DEG = 15.0, 20.0
HEIGHT_M, HEIGHT_SPREAD = 2.8, 0.6
PACE_MPS, PACE_SPREAD = 1.2, 0.2
"""The usual speed of a scene's walkers. Spreads without a unit are those of the log."""
SPEED_SPREAD = 0.25
"""Of one walk, about its scene's pace."""

WALK_WEIGHT, MOST_WEIGHT = 0.5, 40.0
"""Walks are not independent, no floor is flat and no lens true, so the likelihood is tempered."""
GROUP_WALKS = 10
"""So many may be of one group, who all dawdle or all run, and say nothing of the usual pace."""
SAMPLES = 256
LEAST_WALKS = 6
"""With fewer, a fall or a stumble could pass for the lie of the floor."""


@lru_cache(maxsize=16)
def _grid(size: Size, fov_deg: float | None) -> tuple[Camera, Array]:
    """Every camera that is considered, and the negative log of its prior probability."""
    focals = max(size) / 2 / np.tan(np.radians([fov_deg] * 2 if fov_deg else FOVS_DEG) / 2)
    lenses = np.geomspace(focals[0], focals[1], num=1 if fov_deg else LENSES)
    focal_px, tilt_deg = (each.ravel() for each in np.meshgrid(lenses, TILTS_DEG, indexing="ij"))
    height = np.full(len(focal_px), HEIGHT_M / STATURE_M)
    cost = student_cost(((tilt_deg - TILT_DEG) / TILT_SPREAD_DEG) ** 2)
    return Camera(size, focal_px, np.radians(tilt_deg), height, HEIGHT_SPREAD), cost


@lru_cache(maxsize=16)
def prior(size: Size, fov_deg: float | None) -> Camera:
    """Every plausible camera. A stated field of view leaves only those that have it."""
    grid, cost = _grid(size, fov_deg)
    return _taken(grid, _resample(cost))


def fit(walks: Sequence[BoxMotion], size: Size, fov_deg: float | None) -> Camera:
    """The posterior, given about a second of each of some walks."""
    if len(walks) < LEAST_WALKS:
        return prior(size, fov_deg)
    grid, cost = _grid(size, fov_deg)
    fields = zip(*((w.place_px, w.rate_px_s, w.error_px_s) for w in walks), strict=True)
    # The axes are the box's three values, walk and camera.
    together = BoxMotion(*(np.transpose(each)[..., None] for each in fields))
    own = grid.height_given(*together.place_px[1:])
    floor = grid.on_floor(together, own)
    speeds_mps = np.maximum(floor.speed * STATURE_M, 0.01)
    height, pace_mps = np.median(own, axis=0), np.median(speeds_mps, axis=0)

    misfits = student_cost((np.log(own / height) / STATURE_SPREAD) ** 2)
    # The Jacobian. Without it, a steep camera would win by making all heights look alike.
    _, top_px, bottom_px = together.place_px
    taller = grid.height_given(top_px - STATURE_SPREAD * (bottom_px - top_px), bottom_px)
    misfits -= np.log(np.maximum(np.log(own / taller), TINY))
    misfits += student_cost(floor.misfit)
    misfits += student_cost((np.log(speeds_mps / pace_mps) / SPEED_SPREAD) ** 2)
    weight = min(WALK_WEIGHT * len(walks), MOST_WEIGHT)
    cost = cost + weight * misfits.mean(axis=0)
    cost += (np.log(height / grid.height) / HEIGHT_SPREAD) ** 2 / 2
    pace_variance = PACE_SPREAD**2 + GROUP_WALKS / len(walks)
    cost += student_cost(np.log(pace_mps / PACE_MPS) ** 2 / pace_variance)

    chosen = _resample(cost)
    return replace(
        _taken(replace(grid, height=height), chosen),
        height_spread=STATURE_SPREAD / math.sqrt(weight / LEAST_WALKS),
        pace_mps=float(np.median(pace_mps[chosen])) if weight == MOST_WEIGHT else None,
        learnt=True,
    )


def log_likelihood(camera: Camera, walk: BoxMotion) -> float:
    """The log likelihood of a walker's height in the picture, given their place."""
    variance = camera.height_spread**2 + STATURE_SPREAD**2
    surprise = np.log(camera.height_given(*walk.place_px[1:]) / camera.height)
    return math.log(np.exp(-student_cost(surprise**2 / variance)).mean() / math.sqrt(variance))


def _resample(cost: Array) -> np.ndarray:
    """Systematic resampling, which needs no random numbers."""
    total = np.cumsum(np.exp(cost.min() - cost))
    return np.asarray(np.searchsorted(total, (np.arange(SAMPLES) + 0.5) / SAMPLES * total[-1]))


def _taken(grid: Camera, at: np.ndarray) -> Camera:
    return replace(
        grid, focal_px=grid.focal_px[at], tilt_rad=grid.tilt_rad[at], height=grid.height[at]
    )
