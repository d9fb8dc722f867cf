"""Prepares detections for association: adds log odds, hidden edges and appearance descriptors."""

from collections.abc import Sequence
from dataclasses import dataclass

from coopd.api import Box
from coopd.api.backends import Detection, PeopleDetector, profile_of
from coopd.api.odds import log_odds
from coopd.tracking.background import BackgroundModel
from coopd.tracking.geometry import hidden_edges, occluders
from coopd.tracking.kalman import LEFT, RIGHT
from coopd.tracking.parameters import Parameters
from coopd.tracking.picture import Picture
from coopd.tracking.reid import ReidModel
from coopd.tracking.scorer import Descriptor

FOREGROUND_LOG_ODDS = {True: 2, None: 1, False: -1}
"""Added to a box that is foreground, may be, or is not."""


@dataclass(frozen=True, eq=False)
class Candidate:
    """A detection, with what association needs to know about it."""

    detection: Detection
    log_odds: float
    """That it shows a person whom no better box shows."""
    in_front: Sequence[Box]
    crowding: float
    """The greatest share of it that another person's box takes in."""
    cut: Sequence[bool]
    """For left, top, right and bottom: whether that edge is at the picture's border."""
    hidden: Sequence[bool]
    """And whether it is there or behind someone."""
    descriptor: Descriptor

    @property
    def box(self) -> Box:
        return self.detection.box

    @property
    def at_side(self) -> bool:
        return self.cut[LEFT] or self.cut[RIGHT]

    def evidence(self, p: Parameters) -> float:
        """What it adds to a track's score. A glimpse of someone behind another adds less."""
        behind = self.crowding if self.in_front and self.log_odds > 0 else 0
        return self.log_odds * (1 - behind * p.glimpse_discount)


def candidates(
    detections: Sequence[Detection],
    detector: PeopleDetector,
    picture: Picture,
    background: BackgroundModel,
    reid: ReidModel,
    p: Parameters,
) -> list[Candidate]:
    """Turn detections into candidates, best first, dropping those that score worse than a miss."""
    kept: dict[Detection, float] = {}
    for each in sorted(detections, key=lambda detection: -detection.score):
        if min(each.box.width, each.box.height) * picture.scale < 1:
            continue
        odds = log_odds(each.score) - log_odds(detector.confident_score)
        odds += profile_of(detector).close_up_bonus(each.box, picture.frame.size)
        odds += FOREGROUND_LOG_ODDS[background.is_foreground(each.box)]
        # Soft non-maximum suppression: a box on top of a better one is probably its double.
        odds -= p.overlap_cost * max((each.box.iou(better.box) for better in kept), default=0)
        if odds > -p.miss_cost:
            kept[each] = odds

    found, size = [], picture.frame.size
    for each, odds in kept.items():
        # Someone at arm's length scores low, but hides a lot.
        others = [
            other.box
            for other, theirs in kept.items()
            if other is not each and (theirs > 0 or each.box.area < p.min_visible * other.box.area)
        ]
        in_front = occluders(each.box, others, size[1] - p.edge_margin * max(size))
        found.append(
            Candidate(
                each,
                odds,
                in_front,
                crowding=max(map(each.box.covered_by, others), default=0),
                cut=hidden_edges(each.box, size, (), p.edge_margin),
                hidden=hidden_edges(each.box, size, in_front, p.edge_margin),
                descriptor=reid.describe(each, in_front, picture, background),
            )
        )
    return found
