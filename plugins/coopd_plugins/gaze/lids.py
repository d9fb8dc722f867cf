"""Closed-eye detection: the eye aspect ratio, and a classifier combined with the lids' arch."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from coopd.api.readings import Eye, FaceDetail
from coopd.api.toolkit import Classifier, Floats, LatestWins

EYE_POINTS = np.array([[33, 159, 133, 145], [263, 386, 362, 374]])
"""Each eye's corners and the middles of its lids, in the mesh."""
CLOSED_ARCH = 0.195
"""Where the outline alone speaks neither way. An open eye has about 0.25, a closed one 0.06."""
LOGITS_PER_ARCH = 20.0
OWN_SHARE = 0.75
"""Eyes that keep this share of their own usual opening are open, however narrow they look."""
ADAPTATION = 0.2


@dataclass
class UsualOpening(LatestWins):
    """A passage's aspect ratio at the moments when its eyes were plainly open."""

    ratio: float | None = None

    def learn(self, ratio: float) -> None:
        """Add a ratio to the exponential moving average."""
        self.ratio = ratio if self.ratio is None else self.ratio + ADAPTATION * (ratio - self.ratio)

    def says_open(self, ratio: float) -> bool:
        """Whether a ratio is near enough to the usual one for the eyes to count as open."""
        return self.ratio is not None and ratio >= OWN_SHARE * self.ratio


def aspect_ratio(eyes: tuple[Eye, Eye]) -> float:
    """The gap between the lids over the eye's width, averaged over both."""
    gaps = np.linalg.norm([eye.upper_lid[[2, 4]] - eye.lower_lid[[3, 5]] for eye in eyes], axis=2)
    widths = np.linalg.norm([eye.lower_lid[0] - eye.lower_lid[-1] for eye in eyes], axis=1)
    return float((gaps.mean(axis=1) / widths).mean())


def features(landmarks: Floats, detail: FaceDetail) -> Floats:
    """The classifier's input: Iris's and FaceMesh's inner features, a row for each eye."""
    around = detail.features(landmarks[EYE_POINTS.ravel()]).reshape(*EYE_POINTS.shape, -1)
    return np.hstack([[eye.features for eye in detail.eyes], around.mean(axis=1)])


def arch(eye: Eye) -> float:
    """The upper lid's rise above the corners, plus half the lower lid's drop, in eye widths.

    A closed lid sags while a narrow, smiling one arches, though the gap may be the same.
    """
    outer, inner = eye.lower_lid[[0, -1]]
    up = np.array([inner[1] - outer[1], outer[0] - inner[0]]) * np.sign(inner[0] - outer[0])
    upper, lower = eye.upper_lid[2:5].mean(axis=0) - outer, eye.lower_lid[3:6].mean(axis=0) - outer
    return float((upper - lower / 2) @ up / (up @ up))


def closed_logit(landmarks: Floats, detail: FaceDetail) -> float:
    """The log-odds that the eyes are closed, from their look and from their outline.

    `training.faces.classifiers` fits the first. The two err on different faces.
    """
    look = float(_classifier().logits(features(landmarks, detail)).mean())
    return look + LOGITS_PER_ARCH * (CLOSED_ARCH - sum(map(arch, detail.eyes)) / 2)


@cache
def _classifier() -> Classifier:
    return Classifier.load(__package__, "closed.npz")
