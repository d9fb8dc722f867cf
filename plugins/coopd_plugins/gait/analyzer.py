"""Puts speed, posture and stride together into a gait class and its events."""

import math
from dataclasses import dataclass

from pydantic import JsonValue

from coopd.api import (
    FOUND_LYING,
    GAIT,
    SKELETON,
    Analyzer,
    EventRule,
    Gait,
    GaitClass,
    Passage,
    Person,
    Scene,
    Summary,
    View,
    provides,
)
from coopd_plugins.gait import motion
from coopd_plugins.gait.abnormal import Carriage
from coopd_plugins.gait.camera import Camera
from coopd_plugins.gait.handover import Handover
from coopd_plugins.gait.motion import Trail, Velocity
from coopd_plugins.gait.posture import Posture
from coopd_plugins.gait.running import Stride
from coopd_plugins.gait.settings import GaitSettings, ground_plane
from coopd_plugins.gait.tally import Tally

RELEASE_S = 1.0
ABNORMAL_HOLD_S = 1.0
LESSON_EVERY_S = 0.5
STEADY_WALK_MPS = 0.5
"""Slower people are shuffling about, and teach nothing about the camera."""
SAMPLE_EVERY_S = 0.25
"""Between skeletons taken for abnormal walk, however many people are in view."""
SAMPLE_COST_S = 1.0
SAMPLE_SAVINGS_S = 16.0
"""Unless events are wanted, they average one a second, and quiet time is saved up for a burst."""
SAMPLE_MIN_HEIGHT_PX = 70


@dataclass
class _Lesson:
    due_s: float = 0.0


class GaitAnalyzer(Analyzer[GaitSettings]):
    name = "gait"
    kinds = "running", "person_down", "abnormal_walk"
    settings_model = GaitSettings
    needs = (SKELETON,)
    uses = (FOUND_LYING,)

    def __init__(self, settings: GaitSettings, view: View) -> None:
        super().__init__(settings, view)
        self._running = EventRule("running", settings.running_hold_s, RELEASE_S)
        self._down = EventRule("person_down", settings.down_hold_s, RELEASE_S)
        self._abnormal = EventRule("abnormal_walk", ABNORMAL_HOLD_S, RELEASE_S, once=True)
        self._ground = ground_plane(settings.ground)
        self._handover = Handover()
        self._camera: Camera | None = None
        self._sampled_s = self._paid_s = -math.inf

    @provides(GAIT)
    def gait(self, person: Person) -> Gait | None:
        return person.passage.state(Tally).gait

    def analyze(self, scene: Scene) -> None:
        self._camera = self._camera or Camera(self.view, scene.frame.size)
        self._handover.review(scene)
        for person in scene.people:
            person.passage.state(Tally).add(scene.frame.time_s, self._judge(person, self._camera))
        self._sample_a_walker(scene)

    def summarize(self, passage: Passage) -> Summary:
        tally, carriage = passage.state(Tally), passage.state(Carriage)
        kind = tally.usual_kind()
        if tally.seconds("lying") >= max(self.settings.down_hold_s, 1e-3):
            kind = "lying"
        elif tally.seconds("running"):
            kind = "running"
        elif kind == "walking" and carriage.faults(self.settings):
            kind = "abnormal_walk"
        return Summary(gait=kind, speed_mps=tally.median_speed_mps(), readings=carriage.readings())

    def _judge(self, person: Person, camera: Camera) -> Gait | None:
        passage, settings = person.passage, self.settings
        trail, posture = passage.state(Trail), passage.state(Posture)
        trail.add(person, settings.speed_window_s)
        posture.update(person, trail.steps[-1], settings)
        if posture.reason:
            shares = zip(person.box.xyxy, person.frame.size * 2, strict=True)
            place: list[JsonValue] = [round(edge / side, 2) for edge, side in shares]
            passage.report(self._down, True, reasons=[posture.reason], details={"box": place})
            passage.report(self._running, False)
            return Gait("lying", None, None)
        passage.report(self._down, False)
        velocity = self._velocity(person, trail, camera)
        if velocity is None:
            return None
        kind = self._upright_kind(person, velocity)
        if not velocity.measured:
            return Gait(kind, None, None)
        return Gait(kind, velocity.speed_mps, velocity.approach_mps)

    def _velocity(self, person: Person, trail: Trail, camera: Camera) -> Velocity | None:
        if self._ground and (exact := motion.on_ground(trail.steps, self._ground, camera.size)):
            return exact
        velocity = motion.by_size(trail.steps, camera, self.settings.stature_m)
        lesson, step = person.passage.state(_Lesson), trail.steps[-1]
        steady = velocity and velocity.measured and velocity.speed_mps > STEADY_WALK_MPS
        if velocity and steady and step.whole and step.time_s >= lesson.due_s:
            lesson.due_s = step.time_s + LESSON_EVERY_S
            camera.learn(step.box, velocity.across_mps, velocity.approach_mps)
        return velocity

    def _upright_kind(self, person: Person, velocity: Velocity) -> GaitClass:
        passage, settings = person.passage, self.settings
        moving = velocity.speed_mps >= settings.still_speed_mps
        moving = passage.state(Tally).vote(person.frame.time_s, moving, settings.vote_s)
        if self._runs(person, velocity):
            details = {"speed_mps": round(velocity.speed_mps, 1)} if velocity.measured else {}
            passage.report(self._running, True, details=details, since_s=velocity.since_s)
            return "running"
        passage.report(self._running, False)
        if not moving:
            return "still"
        faults = passage.state(Carriage).faults(settings)
        if settings.abnormal_walk_events:
            passage.report(self._abnormal, bool(faults), reasons=faults)
        return "abnormal_walk" if faults else "walking"

    def _runs(self, person: Person, velocity: Velocity) -> bool:
        if velocity.at_least_mps(caution=0.5) <= self.settings.running_speed_mps:
            return False
        if motion.is_stooping(person.passage.state(Trail).steps, velocity):
            return False
        if self._ground and velocity.measured:
            return True
        return person.passage.state(Stride).is_a_run(person, velocity)

    def _sample_a_walker(self, scene: Scene) -> None:
        now_s = scene.frame.time_s
        eager = self.settings.abnormal_walk_events
        if now_s - self._sampled_s < SAMPLE_EVERY_S or (now_s < self._paid_s and not eager):
            return
        for person in sorted(scene.people, key=lambda person: -person.box.height):
            gait, carriage = self.gait(person), person.passage.state(Carriage)
            walks = gait and gait.kind in ("walking", "abnormal_walk") and gait.speed_mps
            wanted = eager or not carriage.is_resting(now_s)
            least_px = max(SAMPLE_MIN_HEIGHT_PX, motion.MIN_SLENDERNESS * person.box.width)
            if walks and wanted and person.box.height >= least_px:
                carriage.add(person.get(SKELETON), now_s)
                self._sampled_s = now_s
                self._paid_s = max(self._paid_s, now_s - SAMPLE_SAVINGS_S) + SAMPLE_COST_S
                return
