"""The state model of person down: up, down or unknown, with hysteresis.

Someone goes down when the posture model is sure and they have come to rest. Once that has lasted,
neither sitting up nor a poor box ends it. Getting up does.

From a steep camera, someone lying straight away from it has the box of someone standing. Crawling,
or lying down on purpose, can count as down.
"""

import math
from collections import deque
from dataclasses import replace
from statistics import fmean
from typing import Literal

from coopd.api import Box, Camera, Person, Sampler
from coopd.api.readings import FOUND_LYING, SKELETON
from coopd.api.toolkit import cut_edges
from coopd_plugins.gait.parameters import (
    AS_TALL,
    AT_REST,
    BODY_PX,
    CLEAR_LOG_ODDS,
    LOOK_EVERY_S,
    LOOKS,
    PASSING_UNDER,
    REFERENCE_EVERY_S,
    REST_S,
    SAME_POSE_IOU,
    SQUAT,
)
from coopd_plugins.gait.posture_model import LogOdds, PostureEvidence, log_odds
from coopd_plugins.gait.settings import GaitSettings

Reason = Literal["sank_to_floor", "torso_horizontal", "found_lying"]


class Posture:
    """A passage's person-down state. `down` is `None` while it is unknown."""

    def __init__(self) -> None:
        self.reference: tuple[float, Box] | None = None
        """When, and in what box, they last stood or sat."""
        self.down: bool | None = False
        self.lying_since_s = math.inf
        """Since when the model has said so, which may be a little before they came to rest."""
        self.upright = True
        self.reason: Reason = "sank_to_floor"
        self._down_s, self._clock = 0.0, Sampler()
        self._pose: _Pose | None = None

    def update(self, person: Person, camera: Camera, travel: float, settings: GaitSettings) -> None:
        """Judge one frame. `travel` is how fast the box moves, in its own lengths a second."""
        now_s, box = person.frame.time_s, person.box
        if self._pose is None or self._pose.box.iou(box) < SAME_POSE_IOU:
            self._pose = _Pose(now_s, box)
        evidence = self._evidence(person, camera, self._pose)
        odds = log_odds(evidence, settings.lying_tilt_deg)
        if odds.lying > -CLEAR_LOG_ODDS and travel < AT_REST:
            odds = self._pose.with_skeletons(odds, person, evidence, settings.lying_tilt_deg)

        step_s = self._clock.step(now_s)
        is_settled = self.down and self._down_s >= settings.down_hold_s
        is_a_body = self._is_a_body(evidence, self._pose)
        earliest_s = max(self.lying_since_s, now_s - settings.down_hold_s / 2)
        self.lying_since_s = min(earliest_s, now_s) if odds.lying > 0 and is_a_body else math.inf
        if _has_risen(odds, evidence) or not is_settled:
            self.down = self._is_down(odds, travel, is_a_body)
            self._down_s = 0.0 if self.down is False else self._down_s + step_s * bool(self.down)
            seen: Reason = "found_lying" if evidence.found_lying else "torso_horizontal"
            self.reason = "sank_to_floor" if evidence.reference else seen
        # A box that is only followed slides down with a falling body, and keeps its shape.
        is_due = self.reference is None or now_s - self.reference[0] >= REFERENCE_EVERY_S
        if person.detected and is_due and not is_settled:
            self._review_reference(now_s, evidence, odds, settings.lying_tilt_deg)
        self.upright = odds.up > 0 and not self.down

    def absorb(self, later: Posture) -> None:
        reference = later.reference or self.reference
        if later.down or not self.down:
            vars(self).update(vars(later))
        self.reference = reference

    def _evidence(self, person: Person, camera: Camera, pose: _Pose) -> PostureEvidence:
        box = person.box
        then_s, reference = self.reference or (0.0, None)
        standing_px, steepness = camera.at_row(box.y2) if camera.learnt else (None, 0.0)
        return PostureEvidence(
            box,
            person.frame.size,
            reference,
            since_s=(pose.since_s if pose.since_s > then_s else person.frame.time_s) - then_s,
            found_lying=bool(person.get(FOUND_LYING)),
            standing_px=standing_px,
            steepness=steepness,
        )

    def _is_a_body(self, evidence: PostureEvidence, pose: _Pose) -> bool:
        """Whether the box supports a verdict of lying. If not, the posture is unknown.

        A flat box of someone never seen upright may be a bag, so it needs further evidence. From
        above, a box that has kept its size and shape may be of someone who merely stopped.
        """
        box, before = evidence.box, evidence.reference
        if before is None:
            return evidence.found_lying or pose.shift > 0
        has_changed = Box.around(before.centre, box.width, box.height).iou(before) < SAME_POSE_IOU
        return has_changed and max(box.width, box.height) > BODY_PX

    def _is_down(self, odds: LogOdds, travel: float, is_a_body: bool) -> bool | None:
        if odds.lying > 0:
            return True if is_a_body and (self.down or travel < AT_REST) else None
        return False if odds.lying < -CLEAR_LOG_ODDS or travel > AT_REST else None

    def _review_reference(
        self, now_s: float, evidence: PostureEvidence, odds: LogOdds, lying_tilt_deg: float
    ) -> None:
        """Renew the reference box if the person is still upright.

        The box is also judged by itself, so the reference neither sinks by steps nor falls behind.
        """
        alone = log_odds(replace(evidence, reference=None), lying_tilt_deg)
        box = evidence.box
        then_s, before = self.reference or (now_s, box)
        is_up = odds.up > 0 or (alone.up > 0 and box.height > AS_TALL * before.height)
        is_toppling = box.width > box.height * max(before.width / max(before.height, 1), SQUAT)
        # Walking up to a high camera leaves ever less of someone in view, which is no toppling.
        is_gradual = box.y1 - before.y1 < PASSING_UNDER * evidence.size[1] * (now_s - then_s)
        is_cut = cut_edges(before, evidence.size)[3] and cut_edges(box, evidence.size)[3]
        is_passing_under = is_cut and is_gradual and box.width > before.width and odds.lying < 0
        is_sound = alone.lying < 0 and (box is before or not is_toppling)
        if (is_up and is_sound) or is_passing_under:
            self.reference = now_s, box


def _has_risen(odds: LogOdds, evidence: PostureEvidence) -> bool:
    is_as_tall = evidence.reference and evidence.box.height > AS_TALL * evidence.reference.height
    return odds.up > CLEAR_LOG_ODDS or (bool(is_as_tall) and odds.lying < -CLEAR_LOG_ODDS)


class _Pose:
    """A stretch of time for which a box keeps its place and shape."""

    def __init__(self, since_s: float, box: Box) -> None:
        self.since_s, self.box = since_s, box
        self._due_s = since_s
        self._shifts: deque[float] = deque(maxlen=LOOKS)
        """What each of the latest skeletons added to the log odds of lying."""

    @property
    def shift(self) -> float:
        return fmean(self._shifts or [0])

    def with_skeletons(
        self, odds: LogOdds, person: Person, evidence: PostureEvidence, lying_tilt_deg: float
    ) -> LogOdds:
        """Add the skeletons' mean effect to the odds. They are sampled ever less often."""
        now_s = person.frame.time_s
        if now_s >= self._due_s:
            seen = replace(evidence, skeleton=person.get(SKELETON))
            self._shifts.append(log_odds(seen, lying_tilt_deg).lying - odds.lying)
            self._due_s = now_s + min(LOOK_EVERY_S + (now_s - self.since_s) / 2, REST_S)
        return odds._replace(lying=odds.lying + self.shift)
