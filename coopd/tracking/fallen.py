"""Finding someone on the floor, where detectors trained on upright people lose them."""

from collections.abc import Sequence

from coopd.api import Box, Detection, Frame, PeopleDetector, Search, Size
from coopd.tracking.looks import Look, Observer
from coopd.tracking.motion import Motion
from coopd.tracking.picture import Picture
from coopd.tracking.track import Track, stature
from coopd.tracking.turned import detect_turned

SUNK_SHARE = 0.65
"""Under this share of their recent height, a person is no longer standing."""
BODY_LENGTH = (0.35, 3.0)
"""A lying body's length, as a share of its height: foreshortened, or nearer to the camera."""
MIN_BODY_AREA = 0.08
"""In squares of the standing height. A pair of feet under an obstacle is smaller."""
REACH = 0.7
"""How far beyond their box, in heights, someone can land."""
SEEK_S = 3.0
"""Between turned looks for one person, since each costs two passes."""
SETTLED_SHARE = 0.15
"""With less of it moving, a body has landed."""
FITTING_IOU = 0.35
"""A detection that fits the foreground worse than this shows only a part of the body."""
SAME_PALETTE = 0.5
"""Lenient, since a floor is lit differently, but enough to tell a person from their chair."""


def landing(track: Track) -> Box:
    """Where the person would lie, had they fallen since their last detection."""
    last, reach = track.last.box, REACH * track.tallest_px
    return Box(last.x1 - reach, last.y1, last.x2 + reach, last.y2 + reach)


def has_sunk(track: Track, body: Box) -> bool:
    """Whether a box could be the track's person, lower down than they stood."""
    length = stature(body) / max(track.tallest_px, track.last.box.width)
    return (
        length < BODY_LENGTH[1] and _is_low(track, body) and body.covered_by(landing(track)) > 0.5
    )


def has_risen(track: Track, box: Box) -> bool:
    """Whether a box could be the track's person, up again from where they lay."""
    last = track.last.box
    beside = box.shared_area(last.grown(2)) > 0
    return (
        last.width > last.height and box.y1 < last.y1 and box.y2 > last.y1 - last.height and beside
    )


def resembles(track: Track, look: Look) -> bool:
    """Whether a look has the person's colours, whichever way up."""
    return any(look.colours.palette_likeness(own.colours) > SAME_PALETTE for own in track.looks)


def _is_low(track: Track, body: Box) -> bool:
    last, height = track.last.box, track.tallest_px
    return (
        stature(body) > BODY_LENGTH[0] * height
        and (body.height < SUNK_SHARE * height or body.width > body.height)
        and body.y2 > last.y2 - 0.25 * height
    )


class FloorSearch:
    """Someone who vanishes while low foreground of their colours stays is on the floor."""

    def __init__(self, detector: PeopleDetector, observer: Observer, motion: Motion) -> None:
        self._detector = detector
        self._observer = observer
        self._motion = motion

    def find(
        self,
        track: Track,
        tracks: Sequence[Track],
        picture: Picture,
        upright: Sequence[Detection],
        side_px: int,
    ) -> Detection | None:
        """The lying body of a track that no sure detection continues. Foreground scores 0."""
        was_due, track.search_due = track.search_due, False
        if not track.confirmed or track.figure or (track.unchanged and not was_due):
            return None
        body = self._body(track, tracks, picture.frame.size)
        if body is None:
            return None
        found = [each for each in upright if _lies_in(each.box, body, track)]
        settled = self._motion.stirred(body) < SETTLED_SHARE
        if settled and track.time_s - track.sought_s > SEEK_S:
            track.sought_s, track.search_due = track.time_s, False
            found += self._turned(picture.frame, track, body, side_px)
        best = max(found, key=lambda each: each.score * each.box.iou(body), default=None)
        if best and (best.box.iou(body) > FITTING_IOU or not has_sunk(track, body)):
            return best
        landed = settled and body.width > 0.9 * body.height
        if not (has_sunk(track, body) and (best or landed)):
            return None
        foreground = Detection(body, 0.0)
        look = self._observer.look(picture, self._motion, foreground, ())
        return foreground if best or resembles(track, look) else None

    def _body(self, track: Track, tracks: Sequence[Track], size: Size) -> Box | None:
        """Low foreground where the person was, unless they left or someone else explains it."""
        others = [each for each in tracks if each is not track and not each.misses]
        moving, last = (
            [each.box for each in others if not (each.unchanged or each.figure)],
            track.last.box,
        )
        passed = last.height > last.width and any(map(last.shared_area, moving))
        if passed or _walked_out(track, size):
            return None
        body = self._motion.body(landing(track), [each.box for each in others])
        if body is None or body.area < MIN_BODY_AREA * track.tallest_px**2:
            return None
        track.search_due = track.time_s - track.last.time_s < SEEK_S
        clear = not any(map(body.grown(1.1).shared_area, moving))
        return body if clear and _is_low(track, body) else None

    def _turned(self, frame: Frame, track: Track, body: Box, side_px: int) -> list[Detection]:
        """Detections on the body with the picture turned a quarter one way, then the other."""
        found: list[Detection] = []
        for turns in (1, -1):
            seen = detect_turned(self._detector, frame, Search(side_px, [body]), turns)
            found += [each for each in seen if _lies_in(each.box, body, track)]
            if any(each.score >= self._detector.confident_score for each in found):
                break
        return found


def _walked_out(track: Track, size: Size) -> bool:
    """Last detected upright, and then followed to a side of the picture."""
    upright = track.last.box.height > max(track.last.box.width, SUNK_SHARE * track.tallest_px)
    margin = track.box.width / 4
    return upright and not margin < track.box.centre[0] < size[0] - margin


def _lies_in(box: Box, body: Box, track: Track) -> bool:
    # Either may be the larger: the foreground lacks whatever is the colour of the floor.
    nested = box.covered_by(body.grown(1.3)) > 0.7 or body.covered_by(box) > 0.7
    return nested and box.iou(body) > 0.15 and has_sunk(track, box)
