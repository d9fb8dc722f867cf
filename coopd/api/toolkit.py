"""Helpers that the built-in analyzers share. A plugin can do without any of them."""

from coopd.api.classifier import Classifier
from coopd.api.evidence import doubt_about
from coopd.api.frame import Floats
from coopd.api.geometry import ZoneRole
from coopd.api.ground import foot_region
from coopd.api.means import Means
from coopd.api.motion import BoxMotion, cut_edges
from coopd.api.odds import probability
from coopd.api.state import LatestWins
from coopd.scoring import PREDICTORS, ScoreModel

__all__ = [
    "PREDICTORS",
    "BoxMotion",
    "Classifier",
    "Floats",
    "LatestWins",
    "Means",
    "ScoreModel",
    "ZoneRole",
    "cut_edges",
    "doubt_about",
    "foot_region",
    "probability",
]
