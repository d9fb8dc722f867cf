"""Reads the face of a tracked person, or the faces of a still picture.

In video, the last mesh gives the next ROI, and the detector checks on it now and then. A still
picture is searched whole and in tiles.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from coopd.api import Box, Frame, Person
from coopd.api.backends import FaceDetector
from coopd.api.face import FACE_CLAIMS, FaceClaims
from coopd.api.readings import Face
from coopd.api.toolkit import LatestWins
from coopd.config.schema import Config
from coopd.perception.face.finder import MIN_SCORE, PROMISING_SCORE, FaceFinder
from coopd.perception.face.mesh import region_of
from coopd.perception.region import Region

MIN_BODY_PX = 40
"""A narrower body has under 6 px between the eyes, where the mesh finds nothing."""
FOLLOW_S = 1.2
"""How old a mesh may be and still say where to look."""
REDETECT_S = 2.0
"""A mesh that follows itself could cling to something face-like, so the detector checks on it."""
RETRY_S = (0.0, 0.0, 0.15, 0.3)
"""The wait after each search in a row that failed. The last is shorter than a usable glance."""
HEAD_PER_FACE = 3.0
"""The side of the square that is searched around a face whose place is known."""
SAME_FACE = 0.5
"""The share of a box inside a known face that makes it a part of that face."""


@dataclass
class _Trail(LatestWins):
    """Where a passage's face last was. It holds no pixels and no landmarks."""

    region: Region | None = None
    body: Box | None = None
    seen_s: float = -math.inf
    detected_s: float = -math.inf
    misses: int = 0
    retry_s: float = -math.inf

    def expected(self, body: Box, time_s: float) -> Region | None:
        """The last region, moved along with the top of the body."""
        if self.region is None or self.body is None:
            return None
        if time_s - self.seen_s > FOLLOW_S or time_s - self.detected_s > REDETECT_S:
            return None
        x, y = self.region.centre
        moved = x + body.centre[0] - self.body.centre[0], y + body.y1 - self.body.y1
        return replace(self.region, centre=moved)


class FaceReader:
    """Finds and fits faces, with BlazeFace or a plugin's detector. It is made once per process."""

    def __init__(self, config: Config, detector: FaceDetector | None = None) -> None:
        self._finder = FaceFinder(config, detector)

    def load_details(self, *, eyes: bool, hands: bool) -> None:
        """Load now what `Face.detail` would load on first use, in the middle of a stream."""
        if eyes:
            _ = self._finder.mesh.iris
        if hands:
            _ = self._finder.mesh.hands

    def read(self, person: Person) -> Face | None:
        """This person's own face, if it shows."""
        trail, time_s = person.passage.state(_Trail), person.frame.time_s
        if min(person.box.width, person.box.height) < MIN_BODY_PX or time_s < trail.retry_s:
            return None
        face = self._follow(person, trail.expected(person.box, time_s))
        if face is None:
            face, trail.detected_s = self._search(person), time_s
        if face is None:
            trail.region = None
            trail.retry_s = time_s + RETRY_S[min(trail.misses, len(RETRY_S) - 1)]
            trail.misses += 1
        else:
            trail.region, trail.body = region_of(face), person.box
            trail.seen_s, trail.misses = time_s, 0
        return face

    def find_all(self, frame: Frame) -> list[Face]:
        """Every face of a still picture, largest first."""
        image = frame.rgb()
        faces: list[Face] = []
        for candidate in self._finder.everywhere(image):
            if _is_new(candidate.box, faces):
                face = self._finder.confirm(image, candidate, always_refit=True)
                if face and _is_new(face.box, faces):
                    faces.append(self._finder.polish(image, face))
        return sorted(faces, key=lambda face: -face.box.area)

    def _follow(self, person: Person, region: Region | None) -> Face | None:
        if region is None:
            return None
        face = self._finder.settle(person.frame.rgb(), region, 1, PROMISING_SCORE)
        return face if face.score >= MIN_SCORE and _is_own(person, face.box) else None

    def _search(self, person: Person) -> Face | None:
        image, tracked = person.frame.rgb(), _claims(person).own
        head = tracked.grown(HEAD_PER_FACE) if tracked else head_square(person.box)
        for candidate in self._finder.at_head(image, head):
            if _is_own(person, candidate.box):
                face = self._finder.confirm(image, candidate, always_refit=False)
                if face and _is_own(person, face.box):
                    return face
        return None


def head_square(body: Box) -> Box:
    """Where a body's head can be: the top of an upright one, anywhere on one that lies."""
    side = max(body.width, body.height / 2.5)
    centre = body.centre[0], body.y1 + min(side, body.height) / 2.5
    return Box.around(centre, 1.3 * side, 1.3 * side)


def _claims(person: Person) -> FaceClaims:
    return person.get(FACE_CLAIMS) or FaceClaims()


def _is_own(person: Person, face: Box) -> bool:
    """Whether a face is this person's: by the tracker's face if it has one, else by body boxes."""
    claims = _claims(person)
    if claims.own:
        return claims.own.contains(face.centre)
    taken = any(other.contains(face.centre) for other in claims.others)
    return not taken and owns(person.box, face, person.others)


def owns(body: Box, face: Box, others: Sequence[Box]) -> bool:
    """Whether a face lies in a body's box, and suits no other body better."""
    rivals = (_misfit(other, face) for other in others if other.contains(face.centre))
    return body.contains(face.centre) and _misfit(body, face) <= min(rivals, default=math.inf)


def _misfit(body: Box, face: Box) -> float:
    """How far a face is from the top middle of a body, in face sizes."""
    x, y = face.centre
    # Arms and bags move the middle of a box more than anything moves its top.
    return math.hypot((x - body.centre[0]) / 2, y - body.y1 - 0.7 * face.height) / face.height


def _is_new(box: Box, faces: Sequence[Face]) -> bool:
    return all(box.overlap(f.box) < SAME_FACE for f in faces)
