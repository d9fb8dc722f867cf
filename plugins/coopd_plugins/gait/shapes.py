"""What a box says about a posture, beside the box in which the person last stood or sat."""

import math

import numpy as np

from coopd.api import Box

# A box's spread is its width over its height.
STANDING_SPREAD = 0.5
"""Someone who bends or sits is squatter."""
CROUCHING_SPREAD = 1.1
FLAT_SPREAD = 1.5
"""A box this wide may be tall only because its near end is much nearer than the feet were."""
STRETCHED_SPREAD = 2.0
"""Wider than head and shoulders, or than sitting on the floor with the legs out."""

# Shares of stature.
SEATED_HEIGHT = 0.8
BODY_WIDTH = 0.38
LYING_LEVELS = {0.5: 0.15, 0.9: 0.36, 1.3: 0.42, STRETCHED_SPREAD: 0.55}
"""By spread, the level under which a box is a body on the floor. Crouching, or sitting on the
floor, keeps the head at half of a stature. The raised knees of someone lying reach a third."""

# Shares of the upright box's size.
SAME_SIZE = 0.9
SHORT = 0.7
HEAD_DROP = 0.2
"""More than a nod or a stoop."""
MOVED_ON = 0.15
"""Feet that are this far away stand somewhere else, and at another scale."""


def spread(box: Box) -> float:
    return box.width / max(box.height, 1.0)


def level(box: Box, upright: Box) -> float:
    """How high a box reaches above where the feet were, as a share of stature."""
    stature = upright.height / (1.0 if spread(upright) < STANDING_SPREAD else SEATED_HEIGHT)
    return (upright.y2 - box.y1) / stature


def is_short(box: Box, upright: Box) -> bool:
    return box.height < SHORT * upright.height


def head_is_high(box: Box, upright: Box) -> bool:
    return box.y1 - upright.y1 < HEAD_DROP * upright.height


def has_sunk(box: Box, upright: Box) -> bool:
    limit = np.interp(spread(box), list(LYING_LEVELS), list(LYING_LEVELS.values()), left=-math.inf)
    flat = is_short(box, upright) or spread(box) > FLAT_SPREAD
    # Nobody gets narrower by lying down: that box holds only a part of them.
    entire = box.width > min(SAME_SIZE * upright.width, BODY_WIDTH * upright.height)
    return flat and entire and level(box, upright) < float(limit)


def replaces(box: Box, upright: Box | None) -> bool:
    """Whether a box is the better witness of how tall the person is, where they are now."""
    if spread(box) >= 1:
        return False
    if upright is None or box.height >= upright.height:
        return True
    moved_on = math.dist(box.foot, upright.foot) > MOVED_ON * upright.height
    return moved_on and (spread(box) < STANDING_SPREAD or box.height > SAME_SIZE * upright.height)
