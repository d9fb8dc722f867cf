"""Follows each passage's moments, and raises `non_cooperation`."""

import statistics
from collections import deque

from pydantic import JsonValue

from coopd.api import (
    EYES,
    FACE,
    FACE_QUALITY,
    GAIT,
    HEAD_POSE,
    MOMENT,
    OCCLUSION,
    Analyzer,
    EventRule,
    Moment,
    Passage,
    Person,
    Scene,
    Summary,
    View,
    provides,
)
from coopd_plugins.cooperation.moment import MOVING_MPS, at_checkpoint, judge
from coopd_plugins.cooperation.settings import CooperationSettings
from coopd_plugins.cooperation.tally import Tally

PASSAGES_TO_LEARN_PITCH = 7
PITCH_MEMORY = 101
MIN_CAMERA_PITCH_DEG = 10.0
"""Less than this is how people hold their heads, not where the camera hangs."""


class Cooperation(Analyzer[CooperationSettings]):
    name = "cooperation"
    settings_model = CooperationSettings
    needs = FACE, FACE_QUALITY, HEAD_POSE
    uses = EYES, OCCLUSION, GAIT
    rule = EventRule("non_cooperation", once=True)

    def __init__(self, settings: CooperationSettings, view: View) -> None:
        super().__init__(settings, view)
        self.checkpoints = view.zones_of("checkpoint")
        self.camera_pitch_deg = view.camera_pitch_deg
        self.pitches_deg: deque[float] = deque(maxlen=PITCH_MEMORY)

    @provides(MOMENT)
    def moment(self, person: Person) -> Moment:
        if person.passage.scenery or not at_checkpoint(person, self.checkpoints):
            return Moment("not_assessable")
        came_closer = person.passage.state(Tally).came_closer
        return judge(person, self.settings, self.camera_pitch_deg, came_closer)

    def analyze(self, scene: Scene) -> None:
        time_s = scene.frame.time_s
        for person in scene.people:
            tally = person.passage.state(Tally)
            if not tally.clock.is_due(time_s, tally.look_every_s()):
                continue
            gait = person.get(GAIT)
            if gait and gait.approach_mps and abs(gait.approach_mps) > MOVING_MPS:
                tally.came_closer = gait.approach_mps > 0
            if moment := person.get(MOMENT):
                tally.add(moment, time_s, self.settings)
                self._report(person.passage, tally, moment)
                self._note_pitch(person, tally, moment)

    def finish(self, passage: Passage) -> None:
        """When most faces are seen from above, it is the camera that is high."""
        if (pitch_deg := passage.state(Tally).pitch_deg) is not None:
            self.pitches_deg.append(pitch_deg)
        if not self.view.camera_pitch_deg and len(self.pitches_deg) >= PASSAGES_TO_LEARN_PITCH:
            usual_deg = -statistics.median(self.pitches_deg)
            self.camera_pitch_deg = usual_deg if abs(usual_deg) >= MIN_CAMERA_PITCH_DEG else 0.0

    def summarize(self, passage: Passage) -> Summary:
        if passage.scenery:
            return Summary()
        tally = passage.state(Tally)
        verdict, own, installation = (
            tally.verdict(self.settings),
            tally.own.main(),
            tally.installation.main(),
        )
        readings: dict[str, JsonValue] = {
            "usable_s": round(tally.usable_s, 1),
            "unusable_s": round(tally.unusable_s, 1),
            "person": list(own),
            "installation": list(installation),
        }
        if verdict == "not_assessable":
            return Summary(verdict, reasons=installation, readings=readings)
        if verdict == "cooperative":
            own = tuple(reason for reason in own if reason == "unusual_posture")
        return Summary(verdict, tally.score(), own, readings=readings)

    def _report(self, passage: Passage, tally: Tally, moment: Moment) -> None:
        verdict = tally.verdict(self.settings)
        if verdict == "cooperative":
            passage.report(self.rule, False, details={"outcome": "cooperated"})
        elif verdict == "non_cooperative" and moment.verdict == "non_cooperative":
            passage.report(
                self.rule,
                True,
                reasons=tally.own.main(),
                details={"outcome": "no_usable_face"},
                since_s=tally.first_unusable_s,
            )

    def _note_pitch(self, person: Person, tally: Tally, moment: Moment) -> None:
        judged = moment.verdict != "not_assessable" or moment.reasons == ("camera_angle",)
        if tally.pitch_deg is None and judged and (pose := person.get(HEAD_POSE)):
            tally.pitch_deg = pose.pitch_deg
