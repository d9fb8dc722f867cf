"""Log odds to probability and back. SciPy has both, but importing that costs each worker 20 MB."""

import math

import numpy as np

from coopd.api.frame import Floats

SURE = 0.9999
"""A score of 1 counts as this."""


def probability(log_odds: Floats | float) -> Floats:
    """The logistic function, without overflow."""
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))


def log_odds(chance: float) -> float:
    """The logit of a probability, clipped to stay finite."""
    chance = min(max(chance, 1 - SURE), SURE)
    return math.log(chance / (1 - chance))
