"""Data association: matches detections to tracks by Mahalanobis distance plus appearance.

A box is compared with a track under three hypotheses, and the likeliest counts: that it shows the
person as expected, that their legs are behind something unknown, and that they stoop or fall.

Costs are negative log odds. Box overlap is not the cost, since it fails at a few passes a second.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from coopd.api import Box
from coopd.api.backends import DetectorProfile
from coopd.tracking import faces
from coopd.tracking.candidates import Candidate
from coopd.tracking.geometry import stature
from coopd.tracking.kalman import BOTTOM, EDGES, LEFT, RIGHT, Array, Measurement, Part, surprise
from coopd.tracking.pairing import cheapest_pairs
from coopd.tracking.parameters import Parameters
from coopd.tracking.reid import ReidModel
from coopd.tracking.track import State, Track

OUTWARD = np.array([-1, -1, 1, 1])
"""For each edge, the direction in which a box grows."""
HYPOTHESES = EXPECTED, LEGS_HIDDEN, RESHAPED = range(3)


@dataclass(frozen=True)
class _Fits:
    """How well each detection fits each track. The axes are hypothesis, track, candidate, edge.

    The unit of length is the geometric mean of the track's stature and the candidate's.
    """

    costs: Array
    known: NDArray[np.bool_]
    variances: Array
    jumps: Array
    slack: Array


class Association:
    """Matches a pass's detections to tracks, and turns them into Kalman filter measurements."""

    def __init__(self, reid: ReidModel, profile: DetectorProfile, parameters: Parameters) -> None:
        self._reid, self._p = reid, parameters
        self._edge_noise = np.array(profile.edge_noise)
        self._hidden_noise = np.full(EDGES, parameters.hidden_edge_noise)
        self._hidden_noise[BOTTOM] = 1 / 2

    def match(
        self, tracks: Sequence[Track], found: Sequence[Candidate], time_s: float
    ) -> dict[Track, tuple[Candidate, Measurement]]:
        """The likeliest assignment, with what each detection says about its track's body."""
        if not tracks or not found:
            return {}
        p = self._p
        exclusive = np.array(
            [[self._is_exclusive(t, c, tracks, time_s) for c in found] for t in tracks]
        )
        fits = self._fit(tracks, found, exclusive)
        best = fits.costs.argmin(axis=0)
        motion = fits.costs.min(axis=0) - p.exclusive_log_odds * exclusive
        costs = np.full(motion.shape, np.inf)
        for row, column in np.argwhere(motion < p.gate).tolist():
            reshaped = best[row, column] == RESHAPED
            odds = self._log_odds(tracks[row], found[column], time_s, reshaped=reshaped)
            costs[row, column] = motion[row, column] + p.match_cost - odds
        pairs = {}
        for row, column in cheapest_pairs(costs, 0):
            at, box = (best[row, column], row, column), found[column].box
            unit = stature(box) * stature(tracks[row].detected_box)
            noises = (
                unit * each for each in (fits.variances[at], fits.jumps[at], fits.slack[at[1:]])
            )
            measurement = Measurement(Part.BODY, np.array(box.xyxy), fits.known[at], *noises)
            pairs[tracks[row]] = found[column], measurement
        return pairs

    def first_measurement(self, found: Candidate) -> Measurement:
        """The measurement that starts a track. Hidden parts are given a person's usual shape."""
        box = found.box
        if found.hidden[BOTTOM]:
            box = replace(box, y2=max(box.y2, box.y1 + self._p.slenderness * box.width))
        lacking = max(box.height / (self._p.slenderness + 1) - box.width, 0)
        left, right = (lacking * found.cut[edge] for edge in (LEFT, RIGHT))
        box = replace(box, x1=box.x1 - left, x2=box.x2 + right)
        noise, slack = (n * stature(box) for n in (self._edge_noise, self._hidden_noise))
        edges = np.array(box.xyxy)
        return Measurement(
            Part.BODY, edges, faces.ALL_EDGES, noise**2, slack=found.hidden * slack**2
        )

    def lying_measurement(self, box: Box) -> Measurement:
        """The measurement of someone on the floor, whose box may be nothing like their last."""
        noise, edges = self._edge_noise * stature(box), np.array(box.xyxy)
        return Measurement(
            Part.BODY, edges, faces.ALL_EDGES, noise**2, jump=np.full(EDGES, stature(box) ** 2)
        )

    def _fit(
        self, tracks: Sequence[Track], found: Sequence[Candidate], exclusive: NDArray[np.bool_]
    ) -> _Fits:
        p, identity = self._p, np.eye(EDGES)
        units = np.sqrt(
            np.outer([stature(t.detected_box) for t in tracks], [stature(c.box) for c in found])
        )[..., None]
        expected = np.array([[track.box.xyxy] for track in tracks])
        innovations = (np.array([each.box.xyxy for each in found]) - expected) / units
        # A hidden edge is censored: it only says that the person reaches at least so far.
        short = innovations * OUTWARD < 0
        hidden = np.array([each.hidden for each in found])
        known = np.stack([~(np.array([each.cut for each in found]) & short)] * len(HYPOTHESES))
        known[LEGS_HIDDEN, ..., BOTTOM] &= ~short[..., BOTTOM]
        crowding = np.array([[each.crowding] for each in found])
        noise = (self._edge_noise * (1 + crowding / 2)) ** 2
        noise = noise + (hidden & short) * self._hidden_noise**2
        spread = np.array([[track.filter.covariance()] for track in tracks]) / units[..., None] ** 2
        covariances = np.stack([spread + noise[..., None] * identity] * len(HYPOTHESES))
        covariances[RESHAPED] += p.posture_change**2 * identity
        costs, inflation = surprise(innovations, covariances, known, p.tail_freedom)
        costs[[LEGS_HIDDEN, RESHAPED]] += p.exception_cost
        costs[RESHAPED] += p.exception_cost * ~exclusive
        slack = (hidden & ~short) * self._hidden_noise**2
        # In a crowd, a large innovation is taken as detector noise. Elsewhere it is real, and the
        # filter gives way to what passes two standard deviations (covariance matching).
        own = exclusive[..., None]
        beyond = innovations**2 - 2**2 * covariances.diagonal(0, -2, -1)
        jumps = known * own * np.maximum(beyond, 0)
        jumps[RESHAPED] += p.posture_change**2
        return _Fits(costs, known, noise * np.where(own, 1, inflation[..., None]), jumps, slack)

    def _log_odds(self, track: Track, found: Candidate, time_s: float, *, reshaped: bool) -> float:
        """All the evidence but the box's place, against the box being someone new or nobody."""
        p = self._p
        odds = _log_chance(found.log_odds) + _log_chance(track.score - p.confirm_score) / 2
        looks = self._reid.log_odds([found.descriptor], track.identity.views)
        # Colours are compared band by band. The bands of someone who stoops, or shows only in part,
        # are out of step, so a poor match says little.
        least = -1 if reshaped or found.hidden[BOTTOM] else -p.confirm_score
        looks = min(max(looks, least), p.confirm_score)
        odds += p.appearance_weight * looks * (1 - found.crowding / 2)
        if track.face_s == time_s:
            fit = faces.head_log_odds(track.face, found.box, p) - p.face_log_odds
            # A face may raise a match's odds but never lower them: it may be a neighbour's.
            odds += min(max(fit, 0), p.confirm_score)
        return odds

    def _is_exclusive(
        self, track: Track, found: Candidate, tracks: Sequence[Track], time_s: float
    ) -> bool:
        """Whether a box can be nobody but the track's person, whatever its shape.

        It has their face for its head; or it is where they just were, and touches nobody else.
        """
        box = track.box
        if track.face_s == time_s and faces.is_head(track.face, found.box, self._p):
            return True
        if (
            track.anchored
            or time_s - track.seen_s > self._p.learn_s
            or not box.shared_area(found.box)
        ):
            return False
        moving = (t for t in tracks if t.state is State.CONFIRMED and not t.motionless)
        others = (each.box for each in moving if each is not track)
        return not any(other.shared_area(box) or other.shared_area(found.box) for other in others)


def _log_chance(log_odds: float) -> float:
    return -float(np.logaddexp(0, -log_odds))
