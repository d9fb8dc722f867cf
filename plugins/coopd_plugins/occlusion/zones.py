"""The zones of a face, as points of the mesh."""

import numpy as np

from coopd.api import FaceZone, Floats

PARTS: dict[FaceZone, tuple[list[int], ...]] = {
    "eyes": ([33, 160, 158, 133, 153, 144], [263, 387, 385, 362, 380, 373]),
    "nose": ([197, 5, 1, 2, 48, 278, 198, 420],),
    "mouth": ([61, 39, 0, 269, 291, 405, 17, 181, 13, 14, 88, 318],),
    "cheeks": ([117, 101, 50, 123, 205, 187, 207, 192], [346, 330, 280, 352, 425, 411, 427, 416]),
    "forehead": ([9, 151, 108, 337, 69, 299, 107, 336],),
}
"""Points spread over each zone. Eyes and cheeks come in two parts, the picture's left one first."""


def probes(landmarks: Floats) -> dict[FaceZone, Floats]:
    """Where each zone's points are: parts x points x 2."""
    return {zone: landmarks[np.array(parts), :2] for zone, parts in PARTS.items()}
