"""What one skeleton says about a posture. Each measure is unknown if its joints are not seen."""

import cmath
import math

from coopd.api.readings import Joint, Skeleton

SHOULDERS = Joint.LEFT_SHOULDER, Joint.RIGHT_SHOULDER
WRISTS = Joint.LEFT_WRIST, Joint.RIGHT_WRIST
HIPS = Joint.LEFT_HIP, Joint.RIGHT_HIP
KNEES = Joint.LEFT_KNEE, Joint.RIGHT_KNEE
ANKLES = Joint.LEFT_ANKLE, Joint.RIGHT_ANKLE

Pair = tuple[Joint, Joint]


def limbs(skeleton: Skeleton, starts: Pair, ends: Pair) -> list[complex]:
    """The left and the right limb between two pairs of joints, as x + iy in pixels.

    Seen from the side, one of them is the model's guess. There are none if neither is seen.
    """
    sides = list(zip(starts, ends, strict=True))
    if not any(skeleton.joint(*side) for side in sides):
        return []
    found = [complex(*(skeleton.points[end] - skeleton.points[start])) for start, end in sides]
    return found if all(found) and found[0] != -found[1] else []


def tilt_deg(skeleton: Skeleton, base: Pair = HIPS) -> float | None:
    """The tilt of the line from `base` to the shoulders: 0 upright, 90 level, 180 head down."""
    sides = limbs(skeleton, SHOULDERS, base)
    return _angle_deg(sum(sides), 1j) if sides else None


def torso_px(skeleton: Skeleton) -> float | None:
    """The length from the shoulders to the hips."""
    sides = limbs(skeleton, SHOULDERS, HIPS)
    return abs(sum(sides)) / 2 if sides else None


def knee_bend_deg(skeleton: Skeleton) -> float | None:
    """The bend of the knee that bends more: 0 is a straight leg."""
    thighs, shins = limbs(skeleton, HIPS, KNEES), limbs(skeleton, KNEES, ANKLES)
    return max(map(_angle_deg, thighs, shins, strict=False), default=None)


def heel_lift(skeleton: Skeleton) -> float | None:
    """How far one heel is kicked up: 0 with both shins upright, 1 with one of them level.

    It is measured along the vertical, so it shows from the front as well as from the side.
    """
    shins = limbs(skeleton, KNEES, ANKLES)
    return 1 - min(shin.imag for shin in shins) / max(map(abs, shins)) if shins else None


def is_foreshortened(skeleton: Skeleton) -> bool:
    """Whether the torso is broader than long: seen from so high that the legs are a guess."""
    return math.dist(*skeleton.points[list(SHOULDERS)]) > (torso_px(skeleton) or 0)


def drop(skeleton: Skeleton, starts: Pair, ends: Pair) -> float | None:
    """How far down the lower of two limbs reaches, in torso lengths."""
    sides, torso = limbs(skeleton, starts, ends), torso_px(skeleton)
    return max(side.imag for side in sides) / torso if sides and torso else None


def _angle_deg(one: complex, other: complex) -> float:
    return abs(math.degrees(cmath.phase(one / other)))
