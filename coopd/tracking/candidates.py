"""A detector pass, cleared of the boxes that are not a person of their own."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from coopd.api import Box, Detection
from coopd.tracking.looks import Look, Observer
from coopd.tracking.motion import PRESENT_SHARE, Motion
from coopd.tracking.picture import Picture, uncovered
from coopd.tracking.track import covers_of, overlap

DUPLICATE_IOU = 0.55
PART_SHARE = 0.7
"""A box this far inside another may be a part of the same body."""
MIN_OWN_SHARE = 0.25
"""A box with less of itself clear of better ones is a ghost between two people."""
LIKELY_SHARE = 0.9
"""Of the score that would be sure."""
NEAR_HEIGHT, NEAR_DISCOUNT = (0.35, 0.7), 0.8
"""As a box's share of the picture's height rises over this range, the sure score falls by this."""
TRIM = 0.15
"""The most that is taken off each side of a box, as a share of its width."""
MIN_SIDE_PX = 3


@dataclass(frozen=True, eq=False)
class Candidate:
    detection: Detection
    certainty: float
    """0 at the detector's confident score and 1 at a perfect one; negative for a weak one."""
    likely: bool
    """Sure, or so nearly that it may well be someone half hidden."""
    crowded: bool
    covers: Sequence[Box]
    """The parts of the box that show someone in front."""
    look: Look

    @property
    def box(self) -> Box:
        return self.detection.box

    @property
    def sure(self) -> bool:
        return self.certainty >= 0


def select(
    found: Sequence[Detection],
    confident_score: float,
    picture: Picture,
    motion: Motion,
    observer: Observer,
) -> list[Candidate]:
    """Best first. A weak detection also needs something in its box that is not the scene."""
    kept = distinct(found, confident_score)
    height_px = picture.frame.size[1]
    bars = {each: _bar(each, kept, confident_score, height_px) for each in kept}
    candidates = []
    for each, bar in bars.items():
        if each.score < bar and not motion.occupied(each.box):
            continue
        others = [other.box for other in kept if other is not each and other.score >= bars[other]]
        covers, trimmed = covers_of(each.box, others), _trimmed(each, motion)
        candidates.append(
            Candidate(
                trimmed,
                certainty=(each.score - bar) / max(1 - bar, 1e-6),
                likely=each.score >= LIKELY_SHARE * bar,
                crowded=any(map(each.box.shared_area, others)),
                covers=covers,
                look=observer.look(picture, motion, trimmed, covers),
            )
        )
    return candidates


def _trimmed(found: Detection, motion: Motion) -> Detection:
    """Take empty margins off the sides: small people get boxes about a tenth too wide."""
    box = found.box
    if found.mask is not None or not motion.filled(box, 2 * PRESENT_SHARE):
        return found
    columns = np.flatnonzero(motion.mask(box, (20, 20)).mean(axis=0) > 0.1) / 20
    if not columns.size:
        return found
    left, right = min(TRIM, columns[0]), min(TRIM, 0.95 - columns[-1])
    return replace(
        found, box=Box(box.x1 + left * box.width, box.y1, box.x2 - right * box.width, box.y2)
    )


def _bar(found: Detection, rivals: Sequence[Detection], confident: float, height_px: int) -> float:
    """The score that makes a detection sure.

    Someone at arm's length scores lower than a whole figure does, and little else is that large.
    """
    if any(other.score > found.score and overlap(found.box, other.box) > 0.4 for other in rivals):
        return confident
    height = found.box.height / height_px
    return confident * float(np.interp(height, NEAR_HEIGHT, (1, NEAR_DISCOUNT)))


def distinct(found: Sequence[Detection], confident_score: float) -> list[Detection]:
    """Best first, less second boxes on one person, and weak boxes on a part of someone."""
    kept: list[Detection] = []
    for each in sorted(found, key=lambda detection: -detection.score):
        box = each.box
        if min(box.width, box.height) < MIN_SIDE_PX:
            continue
        better = [other.box for other in kept if other.box.shared_area(box)]
        if any(box.iou(other) > DUPLICATE_IOU for other in better):
            continue
        if each.score < LIKELY_SHARE * confident_score and any(
            overlap(box, o) > PART_SHARE for o in better
        ):
            continue
        peers = [other for other in better if other.height < 1.25 * box.height]
        if len(peers) < 2 or uncovered(box, (16, 16), peers).mean() > MIN_OWN_SHARE:
            kept.append(each)
    return kept
