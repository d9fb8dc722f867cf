"""One garment from frame to frame: whether it moves, and whose hand it is in."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping

import numpy as np

from coopd.api import Box, Image, Point
from coopd_plugins.garments.background import differs
from coopd_plugins.garments.colours import Mask
from coopd_plugins.garments.patches import Patch

MOVED_SHARE = 0.03
"""Of a garment's area: a shift of a centimetre or two, which no hand can hold a shirt within."""
JUMP = 1.5
"""How far it can go between two looks, in its own widths."""
MEMORY_S = 1.0
"""Claims fade at this pace, so that one frame's stray wrist does not take a garment over."""


def confidence(garment: Box, wrists: Iterable[Point]) -> float:
    """How surely a garment is held, 0 to 1: area / (area + distance² to the nearer wrist)."""
    distance = min((math.dist(garment.centre, wrist) for wrist in wrists), default=math.inf)
    return garment.area / (garment.area + distance**2)


class Garment:
    """A tracked garment. `bare` is a mask of where the background shows in the present frame."""

    def __init__(self, patch: Patch, bare: Mask, time_s: float) -> None:
        self.patch = patch
        self.seen_s = time_s
        self.moved_s: float | None = None
        self.is_loose = False
        """It has shown beside every body, so nobody is wearing it."""
        self._is_seen = True
        self._claims: defaultdict[int, float] = defaultdict(float)
        self._claimed_s = time_s
        self._rest(bare, time_s)

    @property
    def is_active(self) -> bool:
        return self.is_loose and self.moved_s is not None

    def could_be(self, patch: Patch) -> bool:
        """Whether a patch may be this garment.

        Its colour's name may flicker where it stays in place, but not across a jump.
        """
        box = self.patch.box
        is_near = math.dist(box.centre, patch.box.centre) <= JUMP * math.sqrt(box.area)
        return is_near if patch.colour == self.patch.colour else box.iou(patch.box) > 0.5

    def still_for_s(self, time_s: float) -> float:
        """The time since it last moved, or was first seen."""
        return time_s - self._rested_s

    def follow(self, patch: Patch | None, rgb: Image, bare: Mask, time_s: float) -> None:
        """Update the garment with this frame's patch, if any, and note whether it moved.

        It has moved if it bares background that it hid, or hides background that was bare.

        An arm that passes in front shifts a patch's centre too, but does neither. A patch that
        vanishes has moved only if it was known to, since a gap vanishes when it is filled again.
        """
        was = self._resting
        swapped = was.mask & bare
        if patch:
            swapped |= self._bare & patch.mask
            self.patch, self.seen_s = patch, time_s
        changed = np.count_nonzero(swapped & differs(rgb, was.rgb))
        whisked_away = self._is_seen and self.moved_s is not None
        if changed >= MOVED_SHARE * was.pixels and (patch or whisked_away):
            self.moved_s = time_s
            self._rest(bare, time_s)
        self._is_seen = patch is not None

    def holder(self, confidences: Mapping[int, float], time_s: float) -> int | None:
        """The passage that has lately scored best, given each one's confidence now."""
        fade = math.exp((self._claimed_s - time_s) / MEMORY_S)
        self._claims = defaultdict(float, {n: self._claims[n] * fade for n in confidences})
        self._claimed_s = time_s
        for number, value in confidences.items():
            self._claims[number] += value
        return max(self._claims, key=self._claims.__getitem__, default=None)

    def _rest(self, bare: Mask, time_s: float) -> None:
        self._resting, self._bare, self._rested_s = self.patch, bare, time_s
