"""Judges one person in one frame. Cheap readings come first, and may spare the costly ones."""

from dataclasses import dataclass

from coopd.api import Box, Person, Zone, ground_point
from coopd.api.readings import (
    EYES,
    FACE,
    FACE_QUALITY,
    GAIT,
    HEAD_POSE,
    OCCLUSION,
    UTILITY,
    FaceQuality,
    HeadPose,
    Moment,
)
from coopd_plugins.cooperation.settings import CooperationSettings

MOVING_MPS = 0.4
"""Toward the camera or away from it."""
BACK_OF_HEAD_DEG = 120.0
PROFILE_DEG = 60.0
"""Past this, it is no surprise that no face is found."""
ESSENTIAL_ZONES = frozenset({"eyes", "nose", "mouth"})
"""A hat or a hand on the cheek leaves a face usable."""
AMPLE_EYE_DISTANCE_PX = 24.0
AMPLE_BRIGHTNESS = 60.0
"""Under these, size or light is the likeliest cause of a poor picture."""


@dataclass(frozen=True)
class Circumstances:
    """What a moment's judgement takes from the camera, and from the passage so far."""

    camera_pitch_deg: float
    is_still: bool
    should_show_face: bool
    """They are coming closer, or their face was covered when it was last found."""
    has_long_looked_away: bool


def at_checkpoint(person: Person, checkpoints: tuple[Zone, ...]) -> bool:
    """Whether a person is in a checkpoint zone.

    It goes by the feet or, with those hidden, by the lowest and the middle point of what shows.
    """
    ground = ground_point(person)
    points = [ground] if ground else [person.box.foot, person.box.centre]
    size = person.frame.size
    return any(z.contains(p, size) for z in checkpoints for p in points)


def judge(person: Person, limits: CooperationSettings, known: Circumstances) -> Moment:
    """The verdict and reasons for one person in one frame."""
    if excuses := _excuses(person):
        return Moment("not_assessable", excuses)
    face, pose, gait = person.get(FACE), person.get(HEAD_POSE), person.get(GAIT)
    strict = limits.rule == "strict"
    if face and pose:
        reasons = _head_reasons(pose, limits, known.camera_pitch_deg)
        reasons += _face_reasons(person, head_is_straight=not reasons, strict=strict)
    elif pose and abs(pose.yaw_deg) >= PROFILE_DEG:
        reasons = ["head_turned"]
    elif _is_covered(person) if face else known.should_show_face and _is_ample(person):
        reasons = ["face_covered"]
    else:
        return Moment("not_assessable", (_picture_fault(person) if face else "facing_away",))

    if gait and gait.kind in ("running", "abnormal_walk"):
        reasons.append("running" if gait.kind == "running" else "unusual_posture")
    return _weigh(person, tuple(reasons), limits, known)


def _weigh(
    person: Person, reasons: tuple[str, ...], limits: CooperationSettings, known: Circumstances
) -> Moment:
    """Reach a verdict from the person's reasons and the picture's quality."""
    strict, pose = limits.rule == "strict", person.get(HEAD_POSE)
    lesser = {"unusual_posture"}
    if not (strict or known.has_long_looked_away):
        lesser.add("gaze_averted")
    blames, utility = not lesser.issuperset(reasons), None if strict else person.get(UTILITY)
    # Nobody is blamed for a face that the picture would have spoiled anyway.
    if blames and (utility is None or utility.clarity >= limits.min_clarity):
        return Moment("non_cooperative", reasons)
    needed = limits.min_still_utility if known.is_still else limits.min_utility
    if not blames and utility and utility.score >= needed:
        return Moment("cooperative", reasons)
    if not blames and pose and abs(pose.pitch_deg or 0) > limits.max_pitch_deg:
        return Moment("not_assessable", ("camera_angle",))
    if utility:
        return Moment("not_assessable", (_picture_fault(person),))
    return Moment("cooperative", reasons)


def _excuses(person: Person) -> tuple[str, ...]:
    """Why nobody could be expected to give a face at this moment, if that is so."""
    gait = person.get(GAIT)
    if gait and gait.kind == "lying":
        return ("on_floor",)
    quality = person.get(FACE_QUALITY)
    if quality is None or quality.faults:
        return quality.faults if quality else ("head_out_of_view",)
    face = person.get(FACE)
    if _is_behind_someone(person, face.box if face else None):
        return ("hidden",)
    if gait and (gait.approach_mps or 0) < -MOVING_MPS and face is None:
        return ("facing_away",)
    pose = person.get(HEAD_POSE)
    return ("facing_away",) if pose and abs(pose.yaw_deg) >= BACK_OF_HEAD_DEG else ()


def _picture_fault(person: Person) -> str:
    """The likeliest cause of a picture that passes each limit, but is poor as a whole."""
    quality = person.get(FACE_QUALITY) or FaceQuality(0, ())
    shares = {
        "blurred": 1.0,
        "face_too_small": quality.eye_distance_px / AMPLE_EYE_DISTANCE_PX,
        "too_dark": (quality.brightness or 0) / AMPLE_BRIGHTNESS,
    }
    return min(shares, key=shares.__getitem__)


def _is_ample(person: Person) -> bool:
    """Whether a bare face would surely have been found."""
    quality = person.get(FACE_QUALITY)
    return quality is not None and quality.eye_distance_px >= AMPLE_EYE_DISTANCE_PX


def _is_behind_someone(person: Person, face: Box | None) -> bool:
    box = person.box
    head = face or Box(box.x1, box.y1, box.x2, box.y1 + box.height / 5).grown(0.6)
    # A face that was found shows that the head is not wholly hidden, so it takes more overlap.
    most = 0.9 if face else 0.3
    return any(
        other.y2 >= box.y2 and other.width > box.width and head.covered_by(other) > most
        for other in person.others
    )


def _head_reasons(pose: HeadPose, limits: CooperationSettings, camera_deg: float) -> list[str]:
    """The reasons that the head's pose gives.

    Looking straight ahead under a high camera is as right as looking up into it.
    """
    pitch_deg = pose.pitch_deg or 0
    nod_deg = min(abs(pitch_deg), abs(pitch_deg + camera_deg))
    if min(0, -camera_deg) < pitch_deg < max(0, -camera_deg):
        nod_deg = 0
    tilted = nod_deg > limits.max_pitch_deg or abs(pose.roll_deg or 0) > limits.max_roll_deg
    checks = {"head_turned": abs(pose.yaw_deg) > limits.max_yaw_deg, "head_tilted": tilted}
    return [reason for reason, holds in checks.items() if holds]


def _is_covered(person: Person) -> bool:
    occlusion = person.get(OCCLUSION)
    return occlusion is not None and not ESSENTIAL_ZONES.isdisjoint(occlusion.covered)


def _face_reasons(person: Person, *, head_is_straight: bool, strict: bool) -> list[str]:
    reasons = ["face_covered"] if _is_covered(person) else []
    # The eyes of a turned head add nothing to the verdict, and are hard to read.
    eyes = person.get(EYES) if head_is_straight else None
    if eyes and eyes.open is False:
        reasons.append("eyes_closed")
    elif eyes and eyes.gaze_on_camera is False and (strict or eyes.gaze_is_clear):
        reasons.append("gaze_averted")
    return reasons
