"""Reads which zones of a face are covered, and sums them to a weighted score."""

from pydantic import Field

from coopd.api import (
    FACE,
    OCCLUSION,
    Analyzer,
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
from coopd_plugins.occlusion import skin

COOPD_API = 1


class Weights(Settings):
    eyes: float = Field(default=3.0, gt=0)
    nose: float = Field(default=3.0, gt=0)
    mouth: float = Field(default=2.0, ge=0)
    cheeks: float = Field(default=1.0, ge=0)
    forehead: float = Field(default=1.0, ge=0)


class OcclusionSettings(Settings):
    weights: Weights = Weights()
    """What each zone adds to the score."""
    min_eye_distance_px: float = Field(default=14.0, ge=0)
    """The zones of a smaller face are unknown."""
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
        tone = person.passage.state(skin.SkinTone)
        shares = skin.foreign_shares(person.frame, face, tone, self.settings.skin_distance)
        if shares is None:
            return None
        covered = tuple(z for z, share in shares.items() if 1 - share < self.settings.skin_share)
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


def weighted_score(covered: tuple[FaceZone, ...], weights: Weights) -> float:
    by_zone: dict[str, float] = weights.model_dump()
    return 100 * sum(by_zone[zone] for zone in covered) / sum(by_zone.values())


@hookimpl
def coopd_analyzers() -> list[type[OcclusionAnalyzer]]:
    return [OcclusionAnalyzer]
