"""What differs from the empty scene, what moves, and which of it no track explains."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from coopd.api import Box, Floats, Image, Size
from coopd.tracking.picture import Picture, cells, cut

SIDE_PX = 256
CHANGE_LEVELS = 14
"""Above sensor noise and compression flicker, in levels out of 255."""
UNSTEADY_SHARE = 0.2
"""When this much of the scene changes, the camera or the light did, and not a person."""
LEARN_S = 1.5
"""How fast the scene follows changes too slight to be foreground, such as daylight."""
ABSORB_S = 4.0
"""Foreground that no track claims for this long becomes part of the scene."""
MIN_BLOB_CELLS = 20
"""About a third of the smallest person that the detector finds."""
PRESENT_SHARE = 0.2
"""With this much of a box foreground, something that is not the scene is in it."""
CORE_SHARE = 0.3
MUTE_S = 4.0
"""How long motion that proved not to be a person is ignored in the same place."""
DARK_LEVELS = 8.0
"""Added before dividing, so that noise in the shadows is not taken for a change of light."""
SPECK = np.ones((2, 2), np.uint8)
JOIN = np.ones((5, 3), np.uint8)


def differs(one: Image, other: Image) -> Image:
    """255 where any colour channel has changed, else 0."""
    limit = (CHANGE_LEVELS,) * 3
    same = cv2.inRange(cv2.absdiff(one, other), (0, 0, 0), limit)
    return np.asarray(cv2.bitwise_not(same), np.uint8)


class Motion:
    """A running picture of the scene without its people, and each frame's difference from it."""

    def __init__(self, picture: Picture) -> None:
        self._frame_size = picture.frame.size
        self._span = Box(0, 0, *self._frame_size)
        self._halvings = int(max(self._frame_size) > 1.25 * SIDE_PX)
        self.image = picture.level(self._halvings)
        self._size = self.image.shape[1], self.image.shape[0]
        self._time_s = picture.frame.time_s
        self._scene = self.image.astype(np.float32)
        self._muted_until_s = np.zeros(self.image.shape[:2])
        self._unclaimed_s = np.zeros(self.image.shape[:2], np.float32)
        self._unknown: Image = np.zeros(self.image.shape[:2], np.uint8)
        self._foreground: Image = np.zeros(self.image.shape[:2], np.uint8)
        self._moving = self._foreground
        self.steady = True
        """The camera and the light hold still, so foreground means something."""

    def see(self, picture: Picture, people: Sequence[Box]) -> None:
        """Take the next frame, and learn the scene everywhere but behind the people."""
        image, time_s = picture.level(self._halvings), picture.frame.time_s
        empty = self._outside(box.grown(1.15) for box in people)
        self._expose(image, empty)
        self._foreground = differs(image, cv2.convertScaleAbs(self._scene)) & ~self._unknown
        self._moving = differs(image, self.image)
        self.steady = cv2.countNonZero(self._foreground & empty) < UNSTEADY_SHARE * empty.size
        if self.steady:
            plain = empty & ~self._foreground
            rate = min(1.0, (time_s - self._time_s) / LEARN_S)
            cv2.accumulateWeighted(image, self._scene, rate, plain)
            self._unclaimed_s += min(time_s - self._time_s, ABSORB_S / 4)
            self._unclaimed_s *= (empty & self._foreground) > 0
            stale = self._unclaimed_s > ABSORB_S
            replaced = empty & ~self._moving & (self._unknown | stale * np.uint8(255))
        else:
            replaced = empty
        cv2.accumulateWeighted(image, self._scene, 1.0, replaced)
        self._unknown &= ~replaced
        self.image, self._time_s = image, time_s

    def _expose(self, image: Image, empty: Image) -> None:
        """Follow the camera's exposure and the room's lights, behind people too."""
        grid = np.s_[2::6, 2::6]
        free = empty[grid] > 0
        if free.any():
            ratios = (image[grid][free, 1] + DARK_LEVELS) / (
                self._scene[grid][free, 1] + DARK_LEVELS
            )
            gain = float(np.median(ratios))
            if abs(gain - 1) > 0.02:
                self._scene = np.clip((self._scene + DARK_LEVELS) * gain - DARK_LEVELS, 0, 255)

    def unlearn(self, box: Box) -> None:
        """Someone was here when the scene was learnt, so what is behind them is not known."""
        self._unknown[cells(box.grown(1.1), self._span, self._size)] = 255

    def mask(self, box: Box, size: Size) -> Floats:
        """The foreground within a box, from 0 to 1; all 0 while the scene is unsteady."""
        patch = cut(self._foreground, self._frame_size, box, size)
        return patch.astype(np.float32) * np.float32(self.steady / 255)

    def filled(self, box: Box) -> float:
        """The share of a box that is foreground."""
        return self._share(self._foreground, box) if self.steady else 0.0

    def occupied(self, box: Box) -> bool:
        """False only where the box is known to show the empty scene."""
        return not self.steady or self._share(self._foreground | self._unknown, box) > PRESENT_SHARE

    def stirred(self, box: Box) -> float:
        """The share of a box that changed since the previous frame."""
        return self._share(self._moving, box)

    def unexplained(self, people: Sequence[Box]) -> list[Box]:
        """Patches of motion away from everyone known, less those lately found to be nobody."""
        mask = self._moving & (self._foreground | self._unknown)
        mask &= self._outside(_reach(box) for box in people)
        if cv2.countNonZero(mask) < MIN_BLOB_CELLS:
            return []
        mask[self._muted_until_s > self._time_s] = 0
        return self._blobs(mask)

    def mute(self, boxes: Iterable[Box]) -> None:
        for box in boxes:
            self._muted_until_s[cells(box, self._span, self._size)] = self._time_s + MUTE_S

    def body(self, near: Box, others: Sequence[Box]) -> Box | None:
        """The extent of the largest foreground that lies mostly in a box, other people aside."""
        if not self.steady:
            return None
        ratios = (self.image + np.float32(DARK_LEVELS)) / (self._scene + DARK_LEVELS)
        red, green, blue = cv2.split(ratios)
        darkest, lightest = (
            np.minimum(np.minimum(red, green), blue),
            np.maximum(np.maximum(red, green), blue),
        )
        shadow = (darkest > 0.7) & (lightest < 1.25) & (lightest - darkest < 0.1)
        allowed = self._outside(others) & ~self._outside([near])
        solid = self._foreground * ~shadow & allowed
        # Where the scene is unknown, a body is taken to carry on across it.
        mass = solid.sum(axis=1)
        rows = mass > 1.5 * CORE_SHARE * mass.max()
        solid[rows] |= (self._unknown & allowed)[rows]
        bodies = (self._core(blob, solid) for blob in self._blobs(solid))
        return max(
            (b for b in bodies if not self._is_ghost(b, solid)), key=lambda b: b.area, default=None
        )

    def _core(self, blob: Box, solid: Image) -> Box:
        """A blob without its thin offshoots, which are the rims of shadows."""
        inside = solid[cells(blob, self._span, self._size)]
        edges = []
        for mass in (inside.sum(axis=0), inside.sum(axis=1)):
            thick = np.flatnonzero(mass >= CORE_SHARE * mass.max())
            edges.append((thick[0] / len(mass), (thick[-1] + 1) / len(mass)))
        (left, right), (top, bottom) = edges
        return Box(
            blob.x1 + left * blob.width,
            blob.y1 + top * blob.height,
            blob.x1 + right * blob.width,
            blob.y1 + bottom * blob.height,
        )

    def _is_ghost(self, box: Box, solid: Image) -> bool:
        """Foreground left by something that went away has its outline in the learnt scene."""
        at = cells(box.grown(1.2), self._span, self._size)
        outline = cv2.morphologyEx(solid[at], cv2.MORPH_GRADIENT, SPECK) & ~self._unknown[at]
        now, before = (
            sum(cv2.mean(cv2.morphologyEx(image[at], cv2.MORPH_GRADIENT, SPECK), outline))
            for image in (self.image, self._scene)
        )
        return now < 0.6 * before

    def _share(self, mask: Image, box: Box) -> float:
        inside = mask[cells(box, self._span, self._size)]
        return np.count_nonzero(inside) / max(inside.size, 1)

    def _outside(self, boxes: Iterable[Box]) -> Image:
        mask = np.full(self._size[::-1], 255, np.uint8)
        for box in boxes:
            mask[cells(box, self._span, self._size)] = 0
        return mask

    def _blobs(self, mask: Image) -> list[Box]:
        solid = cv2.morphologyEx(mask, cv2.MORPH_OPEN, SPECK)
        solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, JOIN)
        outlines = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        large = [line for line in outlines if cv2.contourArea(line) >= MIN_BLOB_CELLS / 2]
        scale = self._frame_size[0] / self._size[0]
        return [
            Box(x * scale, y * scale, (x + width) * scale, (y + height) * scale)
            for x, y, width, height in map(cv2.boundingRect, large)
        ]


def _reach(box: Box) -> Box:
    """Where a person's limbs, shadow and previous position may show as motion."""
    return Box.around(box.centre, box.width + 0.6 * box.height, 1.3 * box.height)
