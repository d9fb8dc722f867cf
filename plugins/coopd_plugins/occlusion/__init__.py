"""Reads which zones of a face are covered, and sums them to a weighted score.

Beards and clear glasses are not covers. A poor picture needs more evidence, and a reading that it
cannot support is unknown. `python -m training.faces.classifiers covers` makes `cover.npz`.
"""

import math
from dataclasses import dataclass
from statistics import fmean
from typing import Literal

import numpy as np
from pydantic import Field

from coopd.api import Analyzer, Passage, Person, Scene, Settings, Summary, hookimpl, provides
from coopd.api.readings import (
    FACE,
    FACE_QUALITY,
    HEAD_POSE,
    OCCLUSION,
    UTILITY,
    Face,
    FaceDetail,
    FaceZone,
    HeadPose,
    Occlusion,
)
from coopd.api.toolkit import LatestWins, Means, doubt_about
from coopd_plugins.occlusion import hands, learned, skin, zones

COOPD_API = 1

MIN_CONTRAST = 0.13
"""A face this dark or flat is little but the camera's noise."""
SURE_MESH_SCORE = 0.9
"""The points of a less sure mesh may have drifted off the face."""
POOR_FIT_DOUBT = 0.6
TURN_BACK_S = 0.5
"""For this long after a profile, a poor fit is put down to the profile and not to a mask."""
LOWER_FACE = "nose", "mouth", "cheeks"
MOST = 0.5
SUSPECT_SHARE = 0.02
"""The hand networks cost five times the mesh, so they run only on this much sign of a cover."""

Shares = dict[FaceZone, float]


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
    max_turn_deg: float = Field(default=55.0, gt=0, le=180)
    """So are those of a face that points further than this from the camera."""
    covered_share: float = Field(default=0.15, gt=0, lt=1)
    """Learned method: a zone is covered when this share of it is."""
    doubtful_share: float = Field(default=0.55, gt=0, lt=1)
    """Learned method: that rises to this as the picture gets poorer."""
    hands: bool = True
    """Learned method: look for a hand when the classifier suspects one."""
    skin_distance: float = Field(default=14.0, gt=0)
    """Skin method: how far a pixel's chroma may be from the forehead's, on a scale of 255."""
    skin_share: float = Field(default=0.4, gt=0, le=1)
    """Skin method: a zone with a smaller share of matching pixels is covered."""


class Covers(Means):
    # A passage's mean score, and the share of samples in which each zone was covered.
    pass


@dataclass
class LastProfile(LatestWins):
    """When a passage's head was last turned too far to be read."""

    time_s: float = -math.inf


class OcclusionAnalyzer(Analyzer[OcclusionSettings]):
    """Provides the occlusion reading."""

    name = "occlusion"
    settings_model = OcclusionSettings
    needs = (FACE,)
    uses = HEAD_POSE, FACE_QUALITY, UTILITY

    @provides(OCCLUSION)
    def read(self, person: Person) -> Occlusion | None:
        """The covered zones; `None` if the face is too small, turned or poorly seen to tell."""
        face = person.get(FACE)
        if face is None or face.eye_distance_px < self.settings.min_eye_distance_px:
            return None
        if self._in_profile(person, face):
            return None
        if self.settings.method == "skin":
            shares = self._by_skin(person, face)
        else:
            shares = self._by_classifier(person, face, face.detail) if face.detail else None
        if not shares:
            return None
        limit = self._limit(person, face)
        covered = tuple(zone for zone, share in shares.items() if share >= limit)
        suspected = max(shares.values()) > (self.settings.covered_share + limit) / 2
        if suspected and not covered and self.settings.method == "learned":
            return None  # Something may be there, but this picture cannot show it.
        partly = tuple(zone for zone in covered if shares[zone] < MOST)
        return Occlusion(covered, weighted_score(covered, self.settings.weights), partly)

    def analyze(self, scene: Scene) -> None:
        for person in scene.people:
            covers = person.passage.state(Covers)
            if covers.samples_face(person) and (occlusion := person.get(OCCLUSION)):
                shares = {
                    f"{zone}_share": zone in occlusion.covered for zone in Weights.model_fields
                }
                covers.add(score=occlusion.score, **shares)

    def summarize(self, passage: Passage) -> Summary:
        means = passage.state(Covers).rounded(digits=2)
        return Summary(readings={name: v for name, v in means.items() if v or name == "score"})

    def _in_profile(self, person: Person, face: Face) -> bool:
        """Whether the head is, or just was, in profile.

        There the mesh slides onto hair and background, which would read as covers.
        """
        pose, last = person.get(HEAD_POSE), person.passage.state(LastProfile)
        if pose and turn_deg(pose) > self.settings.max_turn_deg:
            last.time_s = person.frame.time_s
            return True
        return face.score < SURE_MESH_SCORE and person.frame.time_s - last.time_s <= TURN_BACK_S

    def _limit(self, person: Person, face: Face) -> float:
        """The share of a zone that must be hidden for it to count as covered."""
        if self.settings.method == "skin":
            return 1 - self.settings.skin_share
        turned = abs(zones.turn(face.landmarks)) > zones.FAR_SIDE_SINE
        is_poor_fit = turned or face.score < SURE_MESH_SCORE
        doubt, sure = (
            max(doubt_about(person, face), POOR_FIT_DOUBT * is_poor_fit),
            self.settings.covered_share,
        )
        return sure + (self.settings.doubtful_share - sure) * doubt

    def _by_classifier(self, person: Person, face: Face, detail: FaceDetail) -> Shares | None:
        if detail.contrast < MIN_CONTRAST:
            return None
        cover = learned.cover(face.landmarks, detail)
        shares = zones.shares(cover, face.landmarks, person.frame.size)
        shares = _without_patches(shares, doubt_about(person, face))
        lower = (shares.get("mouth", 0), shares.get("cheeks", 0))
        suspect = any(SUSPECT_SHARE < share < self._limit(person, face) for share in lower)
        if not (suspect and self.settings.hands) or face.indistinct:
            return shares
        hidden = hands.under(detail.hands, face.landmarks[zones.PROBES, :2], face.eye_distance_px)
        return zones.shares(np.maximum(cover, hidden), face.landmarks, person.frame.size)

    def _by_skin(self, person: Person, face: Face) -> Shares | None:
        tone = person.passage.state(skin.SkinTone)
        return skin.foreign_shares(person.frame, face, tone, self.settings.skin_distance)


def _without_patches(shares: Shares, doubt: float) -> Shares:
    """Lower each lower-face share toward their mean, as far as the picture is in doubt.

    In a poor picture a highlight can pass for a small cover, but not for a mask.
    """
    lower = [share for zone, share in shares.items() if zone in LOWER_FACE]
    return {
        zone: min(share, share + doubt * (fmean(lower) - share)) if zone in LOWER_FACE else share
        for zone, share in shares.items()
    }


def turn_deg(pose: HeadPose) -> float:
    """The angle between the nose's direction and the camera's."""
    yaw, pitch = math.radians(pose.yaw_deg), math.radians(pose.pitch_deg or 0)
    return math.degrees(math.acos(math.cos(yaw) * math.cos(pitch)))


def weighted_score(covered: tuple[FaceZone, ...], weights: Weights) -> float:
    """The covered zones' share of all the weights, 0 to 100."""
    by_zone: dict[str, float] = weights.model_dump()
    return 100 * sum(by_zone[zone] for zone in covered) / sum(by_zone.values())


@hookimpl
def coopd_analyzers() -> list[type[OcclusionAnalyzer]]:
    return [OcclusionAnalyzer]
