"""The learned method: a classifier says of each probe point whether it still shows the face."""

from functools import cache

from coopd.api.readings import FaceDetail
from coopd.api.toolkit import Classifier, Floats, probability
from coopd_plugins.occlusion.zones import PROBES


def features(landmarks: Floats, detail: FaceDetail) -> Floats:
    """The classifier's input: FaceMesh's inner features at each probe point."""
    return detail.features(landmarks[PROBES])


def cover(landmarks: Floats, detail: FaceDetail) -> Floats:
    """The chance that each probe is covered. `training.faces.classifiers` fits it."""
    return probability(_classifier().logits(features(landmarks, detail)))


@cache
def _classifier() -> Classifier:
    return Classifier.load(__package__, "cover.npz")
