"""The zones of a face, as points of the mesh."""

import numpy as np

from coopd.api import Size
from coopd.api.readings import FaceZone
from coopd.api.toolkit import Floats

PARTS: dict[FaceZone, tuple[list[int], ...]] = {
    "eyes": ([33, 159, 133, 145, 229, 231], [263, 386, 362, 374, 449, 451]),
    "nose": ([197, 5, 1, 2, 48, 278, 198, 420],),
    "mouth": ([61, 39, 0, 269, 291, 405, 17, 181, 13, 14, 88, 318],),
    "cheeks": ([118, 50, 123, 205, 147, 207, 192, 214], [347, 280, 352, 425, 376, 427, 416, 434]),
    "forehead": ([9, 151, 108, 337, 69, 299, 107, 336],),
}
"""Points spread over each zone. Eyes and cheeks come in two parts, the picture's left one first."""
PROBES = np.concatenate([np.ravel(parts) for parts in PARTS.values()])
ZONE_OF_PROBE = np.concatenate([np.full(np.size(parts), zone) for zone, parts in PARTS.items()])
SIDE_OF_PROBE = np.concatenate(
    [np.repeat([-1, 1] if len(parts) == 2 else [0], len(parts[0])) for parts in PARTS.values()]
)
OUTER_EYE_CORNERS = [33, 263]
FAR_SIDE_SINE = 0.6
"""Past about 37 degrees of yaw, the nose and the curve of the head hide the far eye and cheek."""


def turn(landmarks: Floats) -> float:
    """The sine of the yaw: positive when the picture's left side of the face is the farther."""
    left, right = landmarks[OUTER_EYE_CORNERS]
    return float((left[2] - right[2]) / np.linalg.norm(left - right))


def shares(cover: Floats, landmarks: Floats, size: Size) -> dict[FaceZone, float]:
    """Each zone's mean cover, over its probes that are in the picture and face the camera."""
    points = landmarks[PROBES, :2]
    seen = ((points >= 0) & (points < size)).all(axis=1)
    seen &= SIDE_OF_PROBE * turn(landmarks) > -FAR_SIDE_SINE
    values = {zone: cover[seen & (zone == ZONE_OF_PROBE)] for zone in PARTS}
    return {zone: float(each.mean()) for zone, each in values.items() if len(each)}
