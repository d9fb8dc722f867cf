"""A detector pass, cleared of the boxes that are not a person of their own."""

from collections.abc import Sequence
from dataclasses import dataclass

from coopd.api import Box, Detection
from coopd.tracking.looks import Look, Observer
from coopd.tracking.motion import PRESENT_SHARE, Motion
from coopd.tracking.picture import Picture, visible
from coopd.tracking.track import covers_of, overlap

DUPLICATE_IOU = 0.65
PART_SHARE = 0.7
"""A box this far inside another may be a part of the same body."""
MIN_OWN_SHARE = 0.25
"""A box with less of itself clear of better ones is a ghost between two people."""
MIN_SIDE_PX = 3


@dataclass(frozen=True, eq=False)
class Candidate:
    detection: Detection
    certainty: float
    """0 at the detector's confident score and 1 at a perfect one; negative for a weak one."""
    covers: Sequence[Box]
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
    sure = [each.box for each in kept if each.score >= confident_score]
    candidates = []
    for each in kept:
        certainty = (each.score - confident_score) / max(1 - confident_score, 1e-6)
        if certainty >= 0 or not motion.steady or motion.filled(each.box) > PRESENT_SHARE:
            covers = covers_of(each.box, sure)
            look = observer.look(picture, motion, each, covers)
            candidates.append(Candidate(each, certainty, covers, look))
    return candidates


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
        if each.score < confident_score and any(overlap(box, o) > PART_SHARE for o in better):
            continue
        peers = [other for other in better if other.height < 1.25 * box.height]
        if len(peers) < 2 or visible(box, (16, 16), (1 << 20,) * 2, peers).mean() > MIN_OWN_SHARE:
            kept.append(each)
    return kept
