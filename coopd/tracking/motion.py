"""What differs from the empty scene, what moves, and which of it no track explains."""

from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from coopd.api import Box, Floats, Image, Size
from coopd.tracking import blobs
from coopd.tracking.blobs import DARK_LEVELS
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
PRESENT_SHARE = 0.2
"""With this much of a box foreground, something that is not the scene is in it."""
CALM_SHARE = 0.02
"""With less of it moving, a part of the picture is at rest."""
MUTE_S = 4.0
"""How long motion that proved not to be a person is ignored in the same place."""
MIN_GAIN_CHANGE = 0.02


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
        self._image = picture.level(self._halvings)
        self._size = self._image.shape[1], self._image.shape[0]
        self._time_s = picture.frame.time_s
        self._scene = self._image.astype(np.float32)
        self._muted_until_s = np.zeros(self._image.shape[:2])
        self._unclaimed_s = np.zeros(self._image.shape[:2], np.float32)
        self._unknown: Image = np.zeros(self._image.shape[:2], np.uint8)
        self._foreground: Image = np.zeros(self._image.shape[:2], np.uint8)
        self._moving = self._foreground
        self.steady = True
        """The camera and the light hold still, so foreground means something."""

    def see(self, picture: Picture, people: Sequence[Box]) -> None:
        """Take the next frame, and learn the scene everywhere but behind the people."""
        image, time_s = picture.level(self._halvings), picture.frame.time_s
        empty = self._outside(box.grown(1.15) for box in people)
        self._expose(image, empty)
        scene = np.asarray(cv2.convertScaleAbs(self._scene), np.uint8)
        self._foreground = differs(image, scene) & ~self._unknown
        self._moving = differs(image, self._image)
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
        self._image, self._time_s = image, time_s

    def unlearn(self, box: Box) -> None:
        """Someone was here when the scene was learnt, so what is behind them is not known."""
        self._unknown[cells(box.grown(1.1), self._span, self._size)] = 255

    def mask(self, box: Box, size: Size) -> Floats:
        """The foreground within a box, from 0 to 1; all 0 while the scene is unsteady."""
        patch = cut(self._foreground, self._frame_size, box, size)
        return patch.astype(np.float32) * np.float32(self.steady / 255)

    def filled(self, box: Box, share: float = PRESENT_SHARE) -> bool:
        """True only where the box is known to show something that is not the scene."""
        return self.steady and self._share(self._foreground, box) > share

    def occupied(self, box: Box) -> bool:
        """False only where the box is known to show the empty scene."""
        return not self.steady or self._share(self._foreground | self._unknown, box) > PRESENT_SHARE

    def stirred(self, box: Box) -> float:
        """The share of a box that changed since the previous frame."""
        return self._share(self._moving, box)

    def burst_into(self, box: Box) -> bool:
        """Whether a box has just changed and the rest has not: it is too large to be `filled`."""
        rest = self._outside([box.grown(1.5)])
        calm = cv2.countNonZero(self._moving & rest) < CALM_SHARE * cv2.countNonZero(rest)
        return calm and self.stirred(box) > 2 * PRESENT_SHARE

    def unexplained(self, people: Sequence[Box]) -> list[Box]:
        """Patches of motion away from everyone known, less those lately found to be nobody."""
        mask = self._moving & (self._foreground | self._unknown)
        mask &= self._outside(_reach(box) for box in people)
        if cv2.countNonZero(mask) < 2 * blobs.MIN_CELLS:
            return []
        mask[self._muted_until_s > self._time_s] = 0
        return [self._in_frame(blob) for blob in blobs.find(mask)]

    def mute(self, boxes: Iterable[Box]) -> None:
        for box in boxes:
            self._muted_until_s[cells(box, self._span, self._size)] = self._time_s + MUTE_S

    def body(self, near: Box, others: Sequence[Box]) -> Box | None:
        """The extent of the largest solid thing within a box, other people aside."""
        if not self.steady:
            return None
        allowed = self._outside(others) & ~self._outside([near])
        solid = blobs.without_shadows(self._foreground & allowed, self._image, self._scene)
        solid = blobs.bridged(solid, self._unknown & allowed)
        cores = [blobs.core(blob, solid) for blob in blobs.find(solid)]
        for blob in sorted(cores, key=lambda each: -each.area):
            if not blobs.is_ghost(blob, solid, self._unknown, self._image, self._scene):
                return self._in_frame(blob)
        return None

    def _expose(self, image: Image, empty: Image) -> None:
        """Follow the camera's exposure and the room's lights, behind people too."""
        ratios = blobs.brightening(image[2::6, 2::6, 1], self._scene[2::6, 2::6, 1])
        ratios = ratios[empty[2::6, 2::6] > 0]
        gain = float(np.median(ratios)) if ratios.size else 1.0
        if abs(gain - 1) > MIN_GAIN_CHANGE:
            self._scene = np.clip((self._scene + DARK_LEVELS) * gain - DARK_LEVELS, 0, 255)

    def _share(self, mask: Image, box: Box) -> float:
        inside = mask[cells(box, self._span, self._size)]
        return np.count_nonzero(inside) / max(inside.size, 1)

    def _outside(self, boxes: Iterable[Box]) -> Image:
        mask = np.full(self._size[::-1], 255, np.uint8)
        for box in boxes:
            mask[cells(box, self._span, self._size)] = 0
        return mask

    def _in_frame(self, blob: Box) -> Box:
        return Box(*(edge * self._frame_size[0] / self._size[0] for edge in blob.xyxy))


def _reach(box: Box) -> Box:
    """Where a person's limbs, shadow and previous position may show as motion."""
    return Box.around(box.centre, box.width + 0.6 * box.height, 1.3 * box.height)
