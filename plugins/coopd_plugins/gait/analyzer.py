"""Puts speed, posture and stride together into a gait class and its events."""

import math

from pydantic import JsonValue

from coopd.api import Analyzer, Camera, EventRule, Passage, Person, Scene, Summary, View, provides
from coopd.api.readings import FOUND_LYING, GAIT, SKELETON, Gait, GaitClass
from coopd_plugins.gait import motion
from coopd_plugins.gait.abnormal import GaitStatistics
from coopd_plugins.gait.handover import Handover
from coopd_plugins.gait.motion import Trail, Velocity
from coopd_plugins.gait.parameters import BRISK_PACE_MPS, LEGS_PX, LOOK_EVERY_S, RELEASE_S, SAMPLES
from coopd_plugins.gait.posture import Posture
from coopd_plugins.gait.running import is_running
from coopd_plugins.gait.settings import GaitSettings, ground_plane
from coopd_plugins.gait.totals import GaitTotals


class GaitAnalyzer(Analyzer[GaitSettings]):
    """Classifies each person's gait, and raises `running`, `person_down` and `abnormal_walk`."""

    name = "gait"
    kinds = "running", "person_down", "abnormal_walk"
    settings_model = GaitSettings
    needs = (SKELETON,)
    uses = (FOUND_LYING,)

    def __init__(self, settings: GaitSettings, view: View) -> None:
        super().__init__(settings, view)
        self._running = EventRule("running", settings.running_hold_s, RELEASE_S)
        self._down = EventRule("person_down", settings.down_hold_s, RELEASE_S, urgent=True)
        self._abnormal = EventRule("abnormal_walk", RELEASE_S, RELEASE_S, once=True)
        self._ground = ground_plane(settings.ground)
        self._handover = Handover()
        self._sampled_s = self._paid_s = -math.inf

    @provides(GAIT)
    def gait(self, person: Person) -> Gait | None:
        """The person's latest gait class and speed."""
        return person.passage.state(GaitTotals).gait

    def analyze(self, scene: Scene) -> None:
        self._handover.review(scene)
        for person in scene.people:
            gait, passage = self._judge(person, scene.camera), person.passage
            is_unknown = passage.state(Posture).down is None
            passage.state(GaitTotals).add(scene.frame.time_s, gait, unknown=is_unknown)
        self._sample_a_walker(scene)

    def summarize(self, passage: Passage) -> Summary:
        totals, walk_statistics = passage.state(GaitTotals), passage.state(GaitStatistics)
        kind = totals.usual_kind()
        if totals.seconds("lying") >= max(self.settings.down_hold_s, 1e-3):
            kind = "lying"
        elif totals.seconds("running"):
            kind = "running"
        elif kind == "walking" and walk_statistics.faults(self.settings):
            kind = "abnormal_walk"
        readings = walk_statistics.readings() | {"posture_unknown_s": round(totals.unknown_s, 1)}
        return Summary(gait=kind, speed_mps=totals.median_speed_mps(), readings=readings)

    def _judge(self, person: Person, camera: Camera) -> Gait | None:
        passage, settings = person.passage, self.settings
        trail, posture = passage.state(Trail), passage.state(Posture)
        travel = trail.travel()
        posture.update(person, camera, travel or 0.0, settings)
        trail.add(person, settings.speed_window_s, upright=posture.upright)
        if posture.down:
            shares = zip(person.box.xyxy, person.frame.size * 2, strict=True)
            place: list[JsonValue] = [round(edge / side, 2) for edge, side in shares]
            passage.report(
                self._down,
                True,
                reasons=[posture.reason],
                details={"box": place},
                since_s=min(posture.lying_since_s, person.frame.time_s),
            )
            passage.report(self._running, False)
            return Gait("lying", None, None)
        passage.report(self._down, posture.down)
        if velocity := self._velocity(trail, camera):
            if self._runs(person, velocity, camera):
                return Gait("running", velocity.speed_mps, velocity.approach_mps)
            kind = self._walking_kind(person, velocity.speed_mps)
            return Gait(kind, velocity.speed_mps, velocity.approach_mps)
        passage.report(self._running, False)
        if travel is None:
            return None
        return Gait(self._walking_kind(person, travel * settings.stature_m), None, None)

    def _velocity(self, trail: Trail, camera: Camera) -> Velocity | None:
        if not trail.can_measure:
            return None
        exact = self._ground and motion.by_marks(trail.whole, self._ground, camera.size)
        return exact or motion.by_camera(trail.whole, camera, self.settings.stature_m)

    def _runs(self, person: Person, velocity: Velocity, camera: Camera) -> bool:
        haste = 1.0 if self._ground else max((camera.pace_mps or 0) / BRISK_PACE_MPS, 1)
        limit_mps = haste * self.settings.running_speed_mps
        runs = is_running(person, velocity, limit_mps, by_legs=not self._ground)
        details = {"speed_mps": round(velocity.speed_mps, 1)} if runs else {}
        person.passage.report(self._running, runs, details=details, since_s=velocity.since_s)
        return runs

    def _walking_kind(self, person: Person, speed_mps: float) -> GaitClass:
        passage, settings = person.passage, self.settings
        is_moving = speed_mps >= settings.still_speed_mps
        if not passage.state(GaitTotals).vote(person.frame.time_s, is_moving, settings.vote_s):
            return "still"
        faults = passage.state(GaitStatistics).faults(settings)
        if settings.abnormal_walk_events:
            passage.report(self._abnormal, bool(faults), reasons=faults)
        return "abnormal_walk" if faults else "walking"

    def _sample_a_walker(self, scene: Scene) -> None:
        """Read the skeleton of at most one walker, for their gait statistics.

        Unless events are wanted, a token bucket allows one a second, with two rounds saved up.
        """
        now_s = scene.frame.time_s
        eager = self.settings.abnormal_walk_events
        if now_s - self._sampled_s < LOOK_EVERY_S or (now_s < self._paid_s and not eager):
            return
        for person in sorted(scene.people, key=lambda person: -person.box.height):
            gait, walk_statistics = self.gait(person), person.passage.state(GaitStatistics)
            walks = gait and gait.kind in ("walking", "abnormal_walk") and gait.speed_mps
            wanted = eager or not walk_statistics.is_resting(now_s)
            least_px = max(LEGS_PX, person.box.width)
            # The limbs of someone in front would be taken for theirs.
            in_front = (other for other in person.others if other.y2 > person.box.y2)
            is_clear = not any(map(person.box.shared_area, in_front))
            if walks and wanted and is_clear and person.box.height >= least_px:
                walk_statistics.add(person.get(SKELETON), now_s)
                self._sampled_s = now_s
                self._paid_s = max(self._paid_s, now_s - 2 * SAMPLES) + 1
                return
