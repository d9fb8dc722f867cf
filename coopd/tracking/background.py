"""The background model: a running average of the empty scene, and frame differencing."""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from coopd.api import Box, Image, Size
from coopd.api.toolkit import Floats
from coopd.tracking.geometry import cells, stature
from coopd.tracking.parameters import Parameters
from coopd.tracking.picture import Picture, cut

SET = 255
SPECK = np.ones((2, 2), np.uint8)


class BackgroundModel:
    """Says what differs from the empty scene, and what moves. Masks are 255 where they hold."""

    def __init__(self, picture: Picture, parameters: Parameters) -> None:
        self._p = parameters
        self._frame_size = picture.frame.size
        self._span = Box(0, 0, *self._frame_size)
        self._halvings = int(max(self._frame_size) > parameters.background_px)
        self._image = picture.level(self._halvings)
        self._size = self._image.shape[1], self._image.shape[0]
        self._time_s = self._first_s = picture.frame.time_s
        self._upset_s = math.inf
        """Since when the scene has been unsteady."""
        self._scene = self._image.astype(np.float32)
        self._muted_until_s = np.zeros(self._image.shape[:2])
        self._unclaimed_s = np.zeros(self._image.shape[:2], np.float32)
        self._unknown: Image = np.zeros(self._image.shape[:2], np.uint8)
        self._foreground = self._moving = self._unknown.copy()
        self.steady = True
        """The camera and the light hold still, so foreground means something."""

    def update(self, picture: Picture, people: Sequence[Box]) -> None:
        """Take the next frame, and update the background everywhere but behind the people."""
        image, time_s, p = picture.level(self._halvings), picture.frame.time_s, self._p
        step_s = min(time_s - self._time_s, p.learn_s)
        empty = self._outside(box.grown(1 + p.box_margin) for box in people)
        self._follow_exposure(image, empty)
        scene = np.asarray(cv2.convertScaleAbs(self._scene), np.uint8)
        self._foreground = self._differs(image, scene) & ~self._unknown
        self._moving = self._differs(image, self._image)
        unclaimed = empty & self._foreground
        self.steady = cv2.countNonZero(unclaimed) < p.foreground_share * empty.size
        self._upset_s = math.inf if self.steady else min(self._upset_s, time_s)
        if self.steady:
            cv2.accumulateWeighted(image, self._scene, step_s / p.learn_s, empty & ~unclaimed)
            self._unclaimed_s += step_s
            self._unclaimed_s *= unclaimed > 0
            stale = (self._unclaimed_s > p.idle_s) * np.uint8(SET)
            self._learn_at_once(image, empty & ~self._moving & (self._unknown | stale))
        elif time_s - self._upset_s > p.lag_s:
            # The view or the light changed: a person stepping in close would have a track by now.
            self._unknown[:] = SET
            self._learn_at_once(image, empty)
        self._image, self._time_s = image, time_s

    def forget(self, box: Box) -> None:
        """Mark the background in a box as unknown: someone was there when it was learnt."""
        self._unknown[cells(box.grown(1 + self._p.box_margin), self._span, self._size)] = SET

    def mask(self, box: Box, size: Size) -> Floats:
        """The foreground within a box, from 0 to 1; all 0 while the scene is unsteady."""
        patch = cut(self._foreground, self._frame_size, box, size)
        return patch.astype(np.float32) * np.float32(self.steady / SET)

    def is_foreground(self, box: Box) -> bool | None:
        """Whether a box shows something that is not the scene; `None` if that cannot be told."""
        if not self.steady:
            return None
        shown = self._share(self._foreground, box)
        if shown > self._p.foreground_share:
            return True
        # At first, the scene may have been learnt with people in it.
        young = self._time_s - self._first_s < self._p.learn_s
        unknown = shown + self._share(self._unknown, box) > self._p.foreground_share
        return None if young or unknown else False

    def is_moving(self, box: Box) -> bool:
        return self._share(self._moving, box) > self._p.foreground_share

    def motion_regions(self, people: Sequence[Box]) -> list[Box]:
        """Patches of motion away from everyone known, less those that are muted."""
        mask = self._moving & (self._foreground | self._unknown)
        mask &= self._outside(_with_limbs_and_shadow(box) for box in people)
        if cv2.countNonZero(mask) < 2 * self._p.min_blob_cells:
            return []
        mask[self._muted_until_s > self._time_s] = 0
        return [self._in_frame(blob) for blob in self._blobs(mask)]

    def mute(self, boxes: Iterable[Box]) -> None:
        """Ignore motion for a while where it proved to be nobody, such as a flag's."""
        for box in boxes:
            at = cells(box, self._span, self._size)
            self._muted_until_s[at] = self._time_s + self._p.idle_s

    def largest_blob(self, within: Box, others: Sequence[Box]) -> Box | None:
        """The extent of the largest solid foreground in a box, other people and shadows aside."""
        if not self.steady:
            return None
        allowed = self._outside(others) & ~self._outside([within])
        solid = self._foreground & allowed & ~self._shadows()
        # A lying body is taken to carry on, sideways, across cells of which nothing is known.
        mass = solid.sum(axis=1, keepdims=True)
        solid |= (self._unknown & allowed) * (mass > mass.max() / 2)
        cores = [self._core(blob, solid) for blob in self._blobs(solid)]
        for blob in sorted(cores, key=lambda each: -each.area):
            if not self._is_ghost(blob, solid):
                return self._in_frame(blob)
        return None

    def _learn_at_once(self, image: Image, where: Image) -> None:
        cv2.accumulateWeighted(image, self._scene, 1.0, where)
        self._unknown &= ~where

    def _differs(self, one: Image, other: Image) -> Image:
        limit = (self._p.change_levels,) * one.shape[2]
        same = cv2.inRange(cv2.absdiff(one, other), (0, 0, 0), limit)
        return np.asarray(cv2.bitwise_not(same), np.uint8)

    def _brightening(self, image: Image, scene: Floats) -> Floats:
        """Noise is added to both sides, so that in the dark it is no change of light."""
        noise = np.float32(self._p.noise_levels)
        return np.asarray((image + noise) / (scene + noise), np.float32)

    def _follow_exposure(self, image: Image, empty: Image) -> None:
        """Scale the scene as the camera's exposure and the room's lights do, behind people too."""
        sparse = (slice(None, None, math.isqrt(len(image)) // 2 + 1),) * 2
        ratios = self._brightening(image[sparse][..., 1], self._scene[sparse][..., 1])
        ratios = ratios[empty[sparse] > 0]
        gain, noise = float(np.median(ratios)) if ratios.size else 1.0, self._p.noise_levels
        if abs(gain - 1) * SET > noise:
            self._scene = np.clip((self._scene + noise) * gain - noise, 0, SET)

    def _shadows(self) -> Image:
        """A shadow, or the lifting of one, scales all three channels alike, and only a little."""
        channels = cv2.split(np.log(self._brightening(self._image, self._scene)))
        least, most = np.minimum.reduce(channels), np.maximum.reduce(channels)
        depth = self._p.shadow_depth
        shaded = (np.maximum(most, -least) < depth) & (most - least < depth / 2)
        return np.asarray(shaded * np.uint8(SET))

    def _blobs(self, mask: Image) -> list[Box]:
        solid = cv2.morphologyEx(mask, cv2.MORPH_OPEN, SPECK)
        solid = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, np.ones((3, 3), np.uint8), iterations=2)
        outlines = cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
        large = (line for line in outlines if cv2.contourArea(line) >= self._p.min_blob_cells)
        return [Box(x, y, x + w, y + h) for x, y, w, h in map(cv2.boundingRect, large)]

    def _core(self, blob: Box, mask: Image) -> Box:
        """A blob less its thin offshoots."""
        inside = mask[self._cells(blob)]
        columns, rows = (
            np.flatnonzero(mass >= self._p.min_visible * mass.max()).tolist()
            for mass in (inside.sum(axis=0), inside.sum(axis=1))
        )
        x, y = blob.x1, blob.y1
        return Box(x + columns[0], y + rows[0], x + columns[-1] + 1, y + rows[-1] + 1)

    def _is_ghost(self, blob: Box, mask: Image) -> bool:
        """Foreground left by something that went away has its outline in the learnt scene."""
        at = self._cells(Box(blob.x1 - 2, blob.y1 - 2, blob.x2 + 2, blob.y2 + 2))
        outline = cv2.morphologyEx(mask[at], cv2.MORPH_GRADIENT, SPECK)
        outline[self._unknown[at] > 0] = 0
        now, before = (
            sum(cv2.mean(cv2.morphologyEx(each[at], cv2.MORPH_GRADIENT, SPECK), outline))
            for each in (self._image, self._scene)
        )
        return now < before / 2

    def _cells(self, blob: Box) -> tuple[slice, slice]:
        return cells(blob, Box(0, 0, *self._size), self._size)

    def _share(self, mask: Image, box: Box) -> float:
        inside = mask[cells(box, self._span, self._size)]
        return np.count_nonzero(inside) / max(inside.size, 1)

    def _outside(self, boxes: Iterable[Box]) -> Image:
        mask = np.full(self._size[::-1], SET, np.uint8)
        for box in boxes:
            mask[cells(box, self._span, self._size)] = 0
        return mask

    def _in_frame(self, blob: Box) -> Box:
        return Box(*(edge * self._frame_size[0] / self._size[0] for edge in blob.xyxy))


def _with_limbs_and_shadow(box: Box) -> Box:
    margin = stature(box) / 2
    return Box.around(box.centre, box.width + margin, box.height + margin / 2)
