"""How much evidence a fine reading of a face needs, given what the picture can support."""

from coopd.api.cooperation import UTILITY
from coopd.api.face import Face
from coopd.api.scene import Person

# For each measure: where doubt begins, and where it is complete.
EYE_DISTANCE_PX = 30.0, 22.0
CONTRAST = 0.55, 0.35
CLARITY = 60.0, 20.0
"""It also shows blur, noise and compression."""


def doubt_about(person: Person, face: Face) -> float:
    """0 for a picture on which readings are sure, up to 1. List `UTILITY` in `uses`."""
    utility = person.get(UTILITY)
    measures = (
        (face.eye_distance_px, *EYE_DISTANCE_PX),
        (face.detail.contrast if face.detail else 1, *CONTRAST),
        (utility.clarity if utility else 100, *CLARITY),
    )
    return min(max(0, *((ample - it) / (ample - scant) for it, ample, scant in measures)), 1)
