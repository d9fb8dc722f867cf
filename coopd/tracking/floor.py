"""Finding someone on the floor, where detectors that were trained on upright people lose them.

When a person vanishes and low foreground stays in their place, the detector runs on the picture
turned a quarter each way. Failing that, the foreground itself is their box, if it has their colours
and a close-up confirms it. That needs a fixed camera, and nobody else against the body.
"""

import math
from collections.abc import Sequence

import numpy as np

from coopd.api import Box, Frame
from coopd.api.backends import Detection, PeopleDetector, Search
from coopd.perception.lying import CLOSER, find_lying, votes
from coopd.perception.turned import detect_turned
from coopd.tracking.background import BackgroundModel
from coopd.tracking.geometry import hidden_edges, stature
from coopd.tracking.parameters import Parameters
from coopd.tracking.picture import Picture
from coopd.tracking.reid import ReidModel
from coopd.tracking.track import Track


class FloorSearch:
    """Searches one stream's floor for people who have fallen, or were lying from the start."""

    def __init__(
        self,
        detector: PeopleDetector,
        reid: ReidModel,
        background: BackgroundModel,
        parameters: Parameters,
        look_at: Sequence[Box],
    ) -> None:
        self._detector, self._reid, self._background = detector, reid, background
        self._p, self._look_at = parameters, look_at
        self._first_s = math.inf
        self._has_swept = False

    def sweep(self, frame: Frame, tracks: Sequence[Track]) -> list[Box]:
        """Search, once in a stream, for people who were on the floor before it began.

        It waits for the first passes and, unless someone is expected there, for a quiet moment.
        """
        self._first_s = min(self._first_s, frame.time_s)
        boxes = (track.detected_box for track in tracks)
        upright = [box for box in boxes if box.height > box.width or box.y1 < frame.size[1] / 4]
        wait_s = self._p.sweep_s / 2 if upright and not self._look_at else self._p.lag_s
        if self._has_swept or frame.time_s - self._first_s < wait_s:
            return []
        self._has_swept = True
        expected = [Box(*np.multiply(box.xyxy, frame.size * 2).tolist()) for box in self._look_at]
        return find_lying(self._detector, frame, upright, expected)

    def is_still_there(self, frame: Frame, track: Track) -> bool:
        """Whether a close-up of the track's last detected box still shows a person."""
        return votes(self._detector, frame, track.detected_box) > 0

    def landing(self, track: Track) -> Box:
        """Where the person would lie, had they fallen since their last detection."""
        last, reach = track.detected_box, (1 - self._p.box_margin) * track.standing_px
        return Box(last.x1 - reach, last.y1, last.x2 + reach, last.y2 + reach)

    def remains(self, track: Track, others: Sequence[Box]) -> Box | None:
        """The box of low foreground where the person was, unless someone else may explain it."""
        last = track.detected_box
        if last.height > last.width and any(map(last.shared_area, others)):
            return None
        body = self._background.largest_blob(self.landing(track), others)
        if body is None or body.area < (self._p.min_visible * track.standing_px) ** 2:
            return None
        clear = not any(map(body.grown(1 + self._p.box_margin).shared_area, others))
        return body if clear and self._is_low(track, body) else None

    def detect_turned(self, frame: Frame, body: Box, side_px: int) -> list[Detection]:
        """Detections with the picture turned a quarter one way and then, if need be, the other."""
        found: list[Detection] = []
        for turns in (1, -1):
            seen = detect_turned(self._detector, frame, Search(side_px, [body]), turns)
            found += [each for each in seen if self._fits(each.box, body)]
            if any(each.score >= self._detector.confident_score for each in found):
                break
        return found

    def best(
        self, track: Track, body: Box, detections: Sequence[Detection], picture: Picture
    ) -> Detection | None:
        """The detection that best fits the foreground `body`, else that box with a score of 0.

        Foreground alone must be at rest and have the person's colours, or it may be a chair.
        """
        fitting = [d for d in detections if self._fits(d.box, body) and self._is_low(track, d.box)]
        if fitting:
            return max(fitting, key=lambda each: each.score * each.box.iou(body))
        if self._background.is_moving(body) or body.width * (1 + self._p.box_margin) < body.height:
            return None
        foreground = Detection(body, 0.0)
        colours = self._reid.describe(foreground, (), picture, self._background).colours
        likeness = max(colours.palette_likeness(d.colours) for d in track.identity.descriptors)
        return foreground if likeness > self._p.same_palette else None

    def bears_out(self, frame: Frame, body: Box) -> bool:
        """Whether foreground is a person, and no shadow, caption or ghost of the background model.

        The detector must see one in some close-up, unless the lower border leaves it too little.
        """
        left, _, right, bottom = hidden_edges(body, frame.size, (), self._p.edge_margin)
        is_partial = bottom and not (left or right)
        return is_partial or any(votes(self._detector, frame, body, zoom) for zoom in (CLOSER, 1))

    def _fits(self, box: Box, body: Box) -> bool:
        return box.iou(body) > self._p.min_visible

    def _is_low(self, track: Track, box: Box) -> bool:
        """Flat, and down by the feet: a head and chest above a counter are not."""
        height, p = track.standing_px, self._p
        flat = box.height < p.sunk_share * height or box.width > box.height
        whole = stature(box) > p.min_visible * height
        return flat and whole and box.y2 > track.detected_box.y2 - p.travel * height
