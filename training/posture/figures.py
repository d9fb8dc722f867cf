"""Articulated figures in random postures. Lengths are statures; axes are left, forward and up."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

Array = NDArray[np.float64]
Range = tuple[float, float]

SIDES = np.array([[1.0], [-1.0]])
LEFT = np.array([1.0, 0.0, 0.0])
RADII = np.array(
    [0.02] * 5 + [0.045] * 2 + [0.03] * 4 + [0.065] * 2 + [0.04] * 2 + [0.03] * 4 + [0.065]
)
"""Of the flesh about the 17 COCO joints, the toes, and the middle of the head."""


@dataclass(frozen=True)
class Family:
    """Ranges of angles in degrees, forward from standing to attention."""

    torso: Range
    thighs: Range
    knees: Range
    """How far they bend."""
    stride: Range = (0, 10)
    """Added to one thigh, and taken off the other."""
    straddle: Range = (0, 15)
    pitch: Range = (0, 0)
    roll: Range = (0, 0)
    """The last two turn the whole body."""


STANDING = {
    "standing": Family((-5, 10), (0, 8), (0, 12), straddle=(0, 8)),
    "walking": Family((0, 12), (5, 12), (5, 40), stride=(0, 28), straddle=(0, 6)),
    "running": Family((5, 25), (10, 25), (25, 90), stride=(10, 40), straddle=(0, 6)),
}
SEATED = {"on a chair": Family((-20, 35), (75, 95), (55, 115))}
LOW = {
    "bending": Family((30, 105), (0, 40), (0, 50)),
    "reaching from a chair": Family((35, 80), (75, 95), (70, 110)),
    "crouching": Family((10, 60), (75, 115), (120, 155), straddle=(5, 30)),
    "kneeling": Family((0, 50), (20, 60), (120, 150), stride=(0, 30)),
    "on the floor, legs out": Family((-25, 30), (88, 110), (0, 40)),
    "on the floor, legs in": Family((-10, 30), (100, 135), (90, 150), straddle=(10, 60)),
}
LYING = {
    "supine": Family((0, 20), (0, 15), (0, 30), straddle=(0, 20), pitch=(-90, -88)),
    "knees up": Family((0, 20), (25, 55), (60, 115), stride=(0, 20), pitch=(-90, -88)),
    "prone": Family((-15, 5), (0, 8), (0, 35), straddle=(0, 20), pitch=(88, 90)),
    "on one side": Family((0, 35), (5, 70), (10, 100), stride=(0, 20), roll=(82, 90)),
}


def figure(rng: np.random.Generator, family: Family) -> Array:
    """The points that `RADII` names, resting on the floor with the hips above the origin."""

    def any_of(limits: Range, count: int = 1) -> Array:
        return np.radians(rng.uniform(*limits, (count, 1)))

    def limb(forward: Array, outward: Array, length: float) -> Array:
        flat = np.cos(outward)
        parts = SIDES * np.sin(outward), flat * np.sin(forward), -flat * np.cos(forward)
        return np.asarray(length * np.hstack(np.broadcast_arrays(*parts)))

    lean = any_of(family.torso).item()
    up, ahead = np.array([[0, np.sin(lean), np.cos(lean)], [0, np.cos(lean), -np.sin(lean)]])
    head, hips, shoulders = 0.41 * up, 0.05 * SIDES * LEFT, 0.29 * up + 0.1 * SIDES * LEFT
    thighs, straddle = (
        any_of(family.thighs) + SIDES * any_of(family.stride),
        any_of(family.straddle),
    )
    shins = thighs - any_of(family.knees, 2)
    knees = hips + limb(thighs, straddle, 0.245)
    ankles = knees + limb(shins, straddle * rng.uniform(-1, 1), 0.245)
    toes = ankles + limb(shins + np.pi / 2.5, straddle, 0.09)

    is_lying = family in LYING.values()
    is_busy = rng.random() < 0.25
    arms = any_of((-15, 170) if is_busy else (-20, 25), 2)
    spread = any_of((0, 80) if is_busy or (is_lying and not family.roll[0]) else (0, 15), 2)
    if is_lying and not family.roll[0]:  # They lie beside the body, or beyond the head.
        arms = np.pi * (arms > np.pi / 2) + any_of((-10, 10), 2)
    elbows = shoulders + limb(arms, spread, 0.18)
    wrists = elbows + limb(arms + any_of((0, 20 if is_lying else 100), 2), spread, 0.18)
    face = head + 0.06 * ahead
    eyes, ears = face + 0.02 * SIDES * LEFT, head + 0.04 * SIDES * LEFT
    points = np.vstack(
        [face, eyes, ears, shoulders, elbows, wrists, hips, knees, ankles, toes, head]
    )

    turn = -any_of(family.pitch).item(), any_of(family.roll).item() * rng.choice((-1, 1)), 0
    points = Rotation.from_euler("xyz", turn).apply(points)
    # Whoever lies or sits rests on their trunk or legs, and not on their fingertips.
    bearing = np.r_[5:7, 11:17]
    points[:, 2] -= (points[bearing, 2] - RADII[bearing]).min()
    points[:, 2] = np.maximum(points[:, 2], RADII)
    return np.asarray(points)
