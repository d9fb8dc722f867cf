"""What one skeleton says about a posture. Each measure is unknown if its joints are not seen."""

import math

from coopd.api import Joint, Point, Skeleton

LEGS = ((Joint.LEFT_KNEE, Joint.LEFT_ANKLE), (Joint.RIGHT_KNEE, Joint.RIGHT_ANKLE))
ARMS = ((Joint.LEFT_SHOULDER, Joint.LEFT_WRIST), (Joint.RIGHT_SHOULDER, Joint.RIGHT_WRIST))


def torso(skeleton: Skeleton) -> Point | None:
    """From the hips to the shoulders, in pixels."""
    hips = skeleton.joint(Joint.LEFT_HIP, Joint.RIGHT_HIP)
    shoulders = skeleton.joint(Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER)
    if hips is None or shoulders is None or hips == shoulders:
        return None
    return shoulders[0] - hips[0], shoulders[1] - hips[1]


def torso_tilt_deg(skeleton: Skeleton) -> float | None:
    """0 upright, 90 horizontal, 180 head down."""
    spine = torso(skeleton)
    return None if spine is None else abs(math.degrees(math.atan2(spine[0], -spine[1])))


def heel_lift(skeleton: Skeleton) -> float | None:
    """How far one heel is kicked up: 0 with both shins upright, 1 with one of them level.

    It is measured along the vertical, so it reads the same from the side and from the front.
    """
    if not any(skeleton.joint(*leg) for leg in LEGS):
        return None
    shins = [skeleton.points[ankle] - skeleton.points[knee] for knee, ankle in LEGS]
    length = max(math.hypot(*shin) for shin in shins)
    lifted, planted = sorted(float(shin[1]) for shin in shins)
    # With neither foot down, they are kneeling.
    return 1 - lifted / length if planted > length / 2 else 0.0


def wrist_offsets(skeleton: Skeleton) -> tuple[complex, complex] | None:
    """Each wrist from its shoulder, as x + iy in torso lengths."""
    spine = torso(skeleton)
    if spine is None or not all(skeleton.joint(*arm) for arm in ARMS):
        return None
    left, right = (
        complex(*(skeleton.points[wrist] - skeleton.points[shoulder])) / math.hypot(*spine)
        for shoulder, wrist in ARMS
    )
    return left, right
