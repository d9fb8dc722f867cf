"""Reads which zones of a face are covered, and sums them to a weighted score."""

from typing import Literal

import numpy as np
from pydantic import Field

from coopd.api import (
    FACE,
    OCCLUSION,
    Analyzer,
    Face,
    FaceDetail,
    FaceZone,
    Means,
    Occlusion,
    Passage,
    Person,
    Scene,
    Settings,
    Summary,
    hookimpl,
    provides,
)
from coopd_plugins.occlusion import hands, learned, skin, zones

COOPD_API = 1

MIN_CONTRAST = 0.13
"""A face this dark or flat is little but the camera's noise."""
PROFILE_SINE = 0.82
"""Past about 55 degrees of yaw, the mesh's points drift off the face."""
SUSPECT_SHARE = 0.02
"""The hand networks cost five times the mesh, so they run only on this much sign of a cover."""

Zones = tuple[FaceZone, ...]


class Weights(Settings):
    eyes: float = Field(default=3.0, gt=0)
    nose: float = Field(default=3.0, gt=0)
    mouth: float = Field(default=2.0, ge=0)
    cheeks: float = Field(default=1.0, ge=0)
    forehead: float = Field(default=1.0, ge=0)


class OcclusionSettings(Settings):
    method: Literal["learned", "skin"] = "learned"
    """A classifier on the mesh network's features, or a match with the person's skin colour."""
    weights: Weights = Weights()
    """What each zone adds to the score."""
    min_eye_distance_px: float = Field(default=14.0, ge=0)
    """The zones of a smaller face are unknown."""
    covered_share: float = Field(default=0.15, gt=0, lt=1)
    """Learned method: a zone is covered when this share of it is."""
    indistinct_share: float = Field(default=0.45, gt=0, lt=1)
    """Learned method: the same for a face that is small, hazy or near profile."""
    hands: bool = True
    """Learned method: look for a hand when the classifier suspects one."""
    skin_distance: float = Field(default=14.0, gt=0)
    """Skin method: how far a pixel's chroma may be from the forehead's, on a scale of 255."""
    skin_share: float = Field(default=0.4, gt=0, le=1)
    """Skin method: a zone with a smaller share of matching pixels is covered."""


class Covers(Means):
    pass


class OcclusionAnalyzer(Analyzer[OcclusionSettings]):
    name = "occlusion"
    settings_model = OcclusionSettings
    needs = (FACE,)

    @provides(OCCLUSION)
    def read(self, person: Person) -> Occlusion | None:
        face = person.get(FACE)
        if face is None or face.eye_distance_px < self.settings.min_eye_distance_px:
            return None
        if self.settings.method == "skin":
            covered = self._by_skin(person, face)
        else:
            covered = self._by_classifier(person, face, face.detail) if face.detail else None
        if covered is None:
            return None
        return Occlusion(covered, weighted_score(covered, self.settings.weights))

    def analyze(self, scene: Scene) -> None:
        for person in scene.people:
            covers = person.passage.state(Covers)
            if covers.is_due(scene.frame.time_s) and (occlusion := person.get(OCCLUSION)):
                shares = {
                    f"{zone}_share": zone in occlusion.covered for zone in Weights.model_fields
                }
                covers.add(scene.frame.time_s, score=occlusion.score, **shares)

    def summarize(self, passage: Passage) -> Summary:
        return Summary(readings=passage.state(Covers).rounded(digits=2))

    def _by_classifier(self, person: Person, face: Face, detail: FaceDetail) -> Zones | None:
        if detail.contrast < MIN_CONTRAST:
            return None
        cover = learned.cover(face.landmarks, detail)
        shares = zones.shares(cover, face.landmarks, person.frame.size)
        coarse = face.indistinct or abs(zones.turn(face.landmarks)) > PROFILE_SINE
        limit = self.settings.indistinct_share if coarse else self.settings.covered_share
        suspect = any(SUSPECT_SHARE < shares.get(zone, 0) < limit for zone in ("mouth", "cheeks"))
        if self.settings.hands and suspect and not face.indistinct:
            points = face.landmarks[zones.PROBES, :2]
            cover = np.maximum(cover, hands.under(detail.hands, points, face.eye_distance_px))
            shares = zones.shares(cover, face.landmarks, person.frame.size)
        return tuple(zone for zone, share in shares.items() if share >= limit)

    def _by_skin(self, person: Person, face: Face) -> Zones | None:
        tone = person.passage.state(skin.SkinTone)
        shares = skin.foreign_shares(person.frame, face, tone, self.settings.skin_distance)
        if shares is None:
            return None
        return tuple(zone for zone, share in shares.items() if 1 - share < self.settings.skin_share)


def weighted_score(covered: Zones, weights: Weights) -> float:
    by_zone: dict[str, float] = weights.model_dump()
    return 100 * sum(by_zone[zone] for zone in covered) / sum(by_zone.values())


@hookimpl
def coopd_analyzers() -> list[type[OcclusionAnalyzer]]:
    return [OcclusionAnalyzer]
