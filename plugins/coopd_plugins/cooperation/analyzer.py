"""Follows each passage's moments, and raises `non_cooperation`."""

import statistics
from collections import deque

from pydantic import JsonValue

from coopd.api import Analyzer, EventRule, Passage, Person, Scene, Summary, View, provides
from coopd.api.readings import (
    EYES,
    FACE,
    FACE_QUALITY,
    GAIT,
    HEAD_POSE,
    MOMENT,
    OCCLUSION,
    UTILITY,
    Moment,
)
from coopd.api.toolkit import PREDICTORS
from coopd_plugins.cooperation.moment import MOVING_MPS, Circumstances, at_checkpoint, judge
from coopd_plugins.cooperation.score import Trend, predictors, score
from coopd_plugins.cooperation.settings import CooperationSettings
from coopd_plugins.cooperation.totals import MomentTotals

PASSAGES_TO_LEARN_PITCH = 7
PITCH_MEMORY = 101
MIN_CAMERA_PITCH_DEG = 10.0
"""Less than this is how people hold their heads, not where the camera hangs."""
COOPERATED = {"outcome": "cooperated"}
NEARNESS_POWER = 4
FACE_WEIGHT = 10.0
"""In explaining a passage, a moment weighs by this power of the head's size, and by this much more
if a face was found."""


class Cooperation(Analyzer[CooperationSettings]):
    """Judges each passage's moments, and gives its verdict, score and reasons.

    Unless the camera's pitch is configured, it is learnt from the median head pitch of recent
    passages.
    """

    name = "cooperation"
    settings_model = CooperationSettings
    needs = FACE, FACE_QUALITY, HEAD_POSE
    uses = EYES, OCCLUSION, GAIT, UTILITY
    rule = EventRule("non_cooperation", once=True)
    kinds = (rule.kind,)

    def __init__(self, settings: CooperationSettings, view: View) -> None:
        super().__init__(settings, view)
        self.checkpoints = self.armed_checkpoints = view.zones_of("checkpoint")
        self.camera_pitch_deg = view.camera_pitch_deg
        self.pitches_deg: deque[float] = deque(maxlen=PITCH_MEMORY)

    @provides(MOMENT)
    def moment(self, person: Person) -> Moment:
        if person.passage.scenery or not self._is_at_checkpoint(person):
            return Moment("not_assessable", ("outside_checkpoint",))
        totals = person.passage.state(MomentTotals)
        has_stared = totals.averted_s >= self.settings.averted_s
        should_show = totals.came_closer or totals.was_covered
        known = Circumstances(self.camera_pitch_deg, self.view.still, should_show, has_stared)
        return judge(person, self.settings, known)

    def analyze(self, scene: Scene) -> None:
        time_s = scene.frame.time_s
        self.armed_checkpoints = tuple(
            zone for zone in self.checkpoints if zone.armed.contains(scene.date)
        )
        for person in (each for each in scene.people if not each.passage.scenery):
            totals, is_there = person.passage.state(MomentTotals), self._is_at_checkpoint(person)
            if is_there:
                person.passage.state(Trend).sample(person)
            if not totals.clock.is_due(time_s, totals.look_every_s()):
                continue
            gait = person.get(GAIT)
            if gait and gait.approach_mps and abs(gait.approach_mps) > MOVING_MPS:
                totals.came_closer = gait.approach_mps > 0
            if moment := person.get(MOMENT):
                totals.add(
                    moment, time_s, _moment_weight(person) if is_there else 1.0, self.settings
                )
                self._report(person.passage, totals, moment)
                self._note_pitch(person, totals, moment)

    def finish(self, passage: Passage) -> None:
        if passage.state(MomentTotals).verdict(self.settings) == "cooperative":
            passage.report(self.rule, False, details=COOPERATED)
        # When most faces are seen from above, it is the camera that is high.
        if (pitch_deg := passage.state(MomentTotals).pitch_deg) is not None:
            self.pitches_deg.append(pitch_deg)
        if not self.view.camera_pitch_deg and len(self.pitches_deg) >= PASSAGES_TO_LEARN_PITCH:
            usual_deg = -statistics.median(self.pitches_deg)
            self.camera_pitch_deg = usual_deg if abs(usual_deg) >= MIN_CAMERA_PITCH_DEG else 0.0

    def summarize(self, passage: Passage) -> Summary:
        if passage.scenery:
            return Summary()
        totals = passage.state(MomentTotals)
        verdict, own = totals.verdict(self.settings), totals.own.main()
        values = predictors(passage.state(Trend), totals, verdict)
        readings: dict[str, JsonValue] = {
            "usable_s": round(totals.usable_s, 1),
            "unusable_s": round(totals.unusable_s, 1),
            "person": list(own),
            "installation": [each for each in totals.installation.main() if each != "too_brief"],
            PREDICTORS: dict(values),
        }
        reasons = {
            "cooperative": tuple(reason for reason in own if reason == "unusual_posture"),
            "non_cooperative": own,
            "not_assessable": totals.excuses(),
        }
        return Summary(verdict, score(values, verdict), reasons[verdict], readings=readings)

    def _is_at_checkpoint(self, person: Person) -> bool:
        return not self.checkpoints or at_checkpoint(person, self.armed_checkpoints)

    def _report(self, passage: Passage, totals: MomentTotals, moment: Moment) -> None:
        verdict = totals.verdict(self.settings)
        if totals.cooperated:
            passage.report(self.rule, False, details=COOPERATED)
        elif totals.has_fallen:
            passage.withdraw(self.rule)
        elif verdict == "non_cooperative" and moment.verdict == "non_cooperative":
            passage.report(
                self.rule,
                True,
                reasons=totals.own.main(),
                details={"outcome": "no_usable_face"},
                since_s=totals.first_unusable_s,
            )

    def _note_pitch(self, person: Person, totals: MomentTotals, moment: Moment) -> None:
        judged = moment.verdict != "not_assessable" or moment.reasons == ("camera_angle",)
        if totals.pitch_deg is None and judged and (pose := person.get(HEAD_POSE)):
            totals.pitch_deg = pose.pitch_deg


def _moment_weight(person: Person) -> float:
    """A checkpoint moment's weight in explaining an unassessed passage. One outside it weighs 1."""
    quality = person.get(FACE_QUALITY)
    if quality is None:
        return FACE_WEIGHT
    has_face = quality.sharpness is not None
    return (FACE_WEIGHT + quality.eye_distance_px**NEARNESS_POWER) * FACE_WEIGHT**has_face
