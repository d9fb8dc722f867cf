"""Which points lie under a hand. Skin on skin is what the classifier sees least well."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from coopd.api.toolkit import Floats

FINGERS = [(0, *range(first, first + 4)) for first in (1, 5, 9, 13, 17)]
"""From the wrist to each tip, in MediaPipe's hand points."""
BONES = np.array([bone for finger in FINGERS for bone in pairwise(finger)])
REACH = 0.2
"""How far flesh and its shadow reach from a bone, in eye distances: about 12 mm."""


def under(hands: Sequence[Floats], points: Floats, eye_distance_px: float) -> Floats:
    """1 for each point that a hand hides, else 0."""
    hidden = np.zeros(len(points), np.float32)
    for hand in hands:
        starts, spans = hand[BONES[:, 0]], hand[BONES[:, 1]] - hand[BONES[:, 0]]
        offsets = points[:, None] - starts
        along = (offsets * spans).sum(axis=2) / ((spans**2).sum(axis=1) + 1e-6)
        gaps = np.linalg.norm(offsets - np.clip(along, 0, 1)[..., None] * spans, axis=2)
        hidden[gaps.min(axis=1) <= REACH * eye_distance_px] = 1
    return hidden
