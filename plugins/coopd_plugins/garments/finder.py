"""Finds the garments in each frame: foreground in the display zones that is not a person."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from coopd.api import Image, Size, Zone
from coopd_plugins.garments.background import Background
from coopd_plugins.garments.colours import Mask, Palette
from coopd_plugins.garments.figure import BodyOutline, box_mask
from coopd_plugins.garments.garment import Garment
from coopd_plugins.garments.patches import Patch, find_patches
from coopd_plugins.garments.settings import GarmentSettings

CLEAR_OF_BODY = 0.28
"""In torso lengths. Clothes that are worn stick out of the skeleton's silhouette by less."""
MAX_SIZE = 2.5
"""The side of a square with more cloth than a long coat has, in torso lengths."""
GLANCE_S = 0.3
"""Enough to see what someone carries, once all of them is in the picture."""
MAX_GARMENTS = 16


class GarmentFinder:
    """Detects one stream's garments, and tracks them from frame to frame."""

    def __init__(
        self, settings: GarmentSettings, displays: Sequence[Zone], rgb: Image, time_s: float
    ) -> None:
        self._settings = settings
        self._size = rgb.shape[1], rgb.shape[0]
        self._display = _zones_mask(displays, self._size)
        self._background = Background(rgb, time_s)
        self._start_s = time_s
        self._garments: list[Garment] = []

    def find(self, rgb: Image, figures: Sequence[BodyOutline], time_s: float) -> list[Garment]:
        """Take a frame, and return the garments seen within `release_s`, moved or not."""
        self._garments = [
            garment
            for garment in self._garments
            if time_s - garment.seen_s <= self._settings.release_s
            and garment.still_for_s(time_s) <= self._settings.still_s
        ]
        busy = np.zeros_like(self._display)
        if figures:
            foreground = self._background.foreground(rgb)
            patches = find_patches(rgb, self._foreign(rgb, foreground, figures, time_s))
            if patches or self._garments:
                self._follow(patches, rgb, foreground, figures, time_s)
        held = [garment.patch.box for garment in self._garments if garment.is_active]
        for box in [figure.box for figure in figures] + held:
            busy |= box_mask(box, self._size)
        self._background.learn(rgb, time_s, busy)
        return self._garments

    def _foreign(
        self, rgb: Image, foreground: Mask, figures: Sequence[BodyOutline], time_s: float
    ) -> Mask:
        """Foreground within someone's reach, less the colours that they came with."""
        lab = np.asarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2Lab), np.uint8)
        in_reach, own = np.zeros_like(foreground), np.zeros_like(foreground)
        for figure in figures:
            palette = figure.person.passage.state(Palette)
            if time_s == self._start_s:  # There is no background yet to tell them from.
                palette.learn(lab[figure.body])
            elif self._is_arriving(figure, time_s):
                palette.learn(lab[foreground & box_mask(figure.box, self._size) & ~self._held()])
            near = foreground & box_mask(figure.reach, self._size)
            own[near] |= palette.owns(lab[near])
            in_reach |= near
        return in_reach & ~own

    def _is_arriving(self, figure: BodyOutline, time_s: float) -> bool:
        start_s = figure.person.passage.start_s
        patience_s = self._settings.arrival_s
        if not figure.is_cut:
            patience_s = min(patience_s, GLANCE_S)
        return start_s > self._start_s and time_s - start_s < patience_s

    def _held(self) -> Mask:
        """A mask of the active garments, whose colours a holder's new passage must not learn."""
        masks = [g.patch.mask for g in self._garments if g.is_active]
        return np.asarray(np.any([np.zeros_like(self._display), *masks], axis=0))

    def _follow(
        self,
        patches: list[Patch],
        rgb: Image,
        foreground: Mask,
        figures: Sequence[BodyOutline],
        time_s: float,
    ) -> None:
        boxes = [patch.box for patch in (*patches, *(g.patch for g in self._garments))]
        near = [figure for figure in figures if any(map(figure.reach.shared_area, boxes))]
        bodies = np.asarray(np.any([np.zeros_like(foreground), *(f.body for f in near)], axis=0))
        bare = ~(foreground | bodies)
        for garment in self._garments:
            patch = next(filter(garment.could_be, patches), None)
            garment.follow(patch, rgb, bare, time_s)
            patches = [other for other in patches if other is not patch]
        new = [Garment(patch, bare, time_s) for patch in patches if self._is_garment(patch, near)]
        self._garments = [*self._garments, *new][:MAX_GARMENTS]
        for garment in self._garments:
            if garment.seen_s == time_s and not garment.is_loose:
                garment.is_loose = _hangs_clear(garment.patch, bodies, near)

    def _is_garment(self, patch: Patch, figures: Sequence[BodyOutline]) -> bool:
        """It must first show in a display zone, and can then be carried out of it."""
        torsos_px = (f.torso_px for f in figures if f.reach.shared_area(patch.box))
        fits = any(
            self._settings.min_size <= patch.pixels**0.5 / px <= MAX_SIZE for px in torsos_px
        )
        return fits and bool((patch.mask & self._display).any())


def _hangs_clear(patch: Patch, bodies: Mask, figures: Sequence[BodyOutline]) -> bool:
    beside = np.pad(patch.mask & ~bodies, 1).view(np.uint8)
    thickness_px = 2 * float(cv2.distanceTransform(beside, cv2.DIST_L2, 3).max()) - 1
    torsos_px = [f.torso_px for f in figures if f.reach.shared_area(patch.box)]
    return thickness_px >= CLEAR_OF_BODY * max(torsos_px, default=math.inf)


def _zones_mask(zones: Sequence[Zone], size: Size) -> Mask:
    """With no zone, the whole picture."""
    canvas = np.full(size[::-1], not zones, np.uint8)
    for zone in zones:
        cv2.fillPoly(canvas, [np.array(zone.corners_px(size), np.int32)], 1)
    return canvas.view(np.bool_)
