"""Judges one person in one frame. The cheap questions come first, and spare the costly ones."""

from coopd.api import (
    EYES,
    FACE,
    FACE_QUALITY,
    GAIT,
    HEAD_POSE,
    OCCLUSION,
    Box,
    HeadPose,
    Moment,
    Person,
    Zone,
    ground_point,
)
from coopd_plugins.cooperation.settings import CooperationSettings

MOVING_MPS = 0.4
"""Toward the camera or away from it."""
BACK_OF_HEAD_DEG = 120.0
PROFILE_DEG = 60.0
"""Past this, it is no surprise that no face is found."""
ESSENTIAL_ZONES = frozenset({"eyes", "nose", "mouth"})
"""A hat or a hand on the cheek leaves a face usable."""


def at_checkpoint(person: Person, checkpoints: tuple[Zone, ...]) -> bool:
    """By the feet; with those hidden, by the lowest and the middle point of what shows."""
    ground = ground_point(person)
    points = [ground] if ground else [person.box.foot, person.box.centre]
    size = person.frame.size
    return not checkpoints or any(z.contains(p, size) for z in checkpoints for p in points)


def judge(
    person: Person, limits: CooperationSettings, camera_pitch_deg: float, came_closer: bool
) -> Moment:
    if excused := _excuse(person):
        return excused
    face, pose, gait = person.get(FACE), person.get(HEAD_POSE), person.get(GAIT)
    if face and pose:
        reasons = _head_reasons(pose, limits, camera_pitch_deg)
        reasons += _face_reasons(person, head_is_straight=not reasons)
    elif pose and abs(pose.yaw_deg) >= PROFILE_DEG:
        reasons = ["head_turned"]
    elif (face and _is_covered(person)) or came_closer:
        reasons = ["face_covered"]
    else:
        return Moment("not_assessable", () if face else ("facing_away",))

    if gait and gait.kind == "running":
        reasons.append("running")
    posture = ["unusual_posture"] if gait and gait.kind == "abnormal_walk" else []
    if reasons:
        return Moment("non_cooperative", (*reasons, *posture))
    if pose and abs(pose.pitch_deg or 0) > limits.max_pitch_deg:
        return Moment("not_assessable", ("camera_angle",))
    return Moment("cooperative", tuple(posture))


def _excuse(person: Person) -> Moment | None:
    """The judgement, if this is a moment in which nobody could be expected to give a face."""
    gait = person.get(GAIT)
    if gait and gait.kind == "lying":
        return Moment("not_assessable")
    quality = person.get(FACE_QUALITY)
    if quality is None or quality.faults:
        return Moment("not_assessable", quality.faults if quality else ())
    face = person.get(FACE)
    if _is_behind_someone(person, face.box if face else None):
        return Moment("not_assessable")
    if gait and (gait.approach_mps or 0) < -MOVING_MPS and face is None:
        return Moment("not_assessable", ("facing_away",))
    pose = person.get(HEAD_POSE)
    if pose and abs(pose.yaw_deg) >= BACK_OF_HEAD_DEG:
        return Moment("not_assessable", ("facing_away",))
    return None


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
    """Looking straight ahead under a high camera is as right as looking up into it."""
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


def _face_reasons(person: Person, *, head_is_straight: bool) -> list[str]:
    reasons = ["face_covered"] if _is_covered(person) else []
    # The eyes of a turned head add nothing to the verdict, and are hard to read.
    eyes = person.get(EYES) if head_is_straight else None
    if eyes and eyes.open is False:
        reasons.append("eyes_closed")
    elif eyes and eyes.gaze_on_camera is False:
        reasons.append("gaze_averted")
    return reasons
