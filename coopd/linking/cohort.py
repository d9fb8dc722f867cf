"""Removes a camera's colour and light from a descriptor, by cohort normalisation.

What all of a camera's people have in common is the camera's doing, or says nothing about any one
of them. So their mean is subtracted, and what is left is compared.
"""

import math
from collections.abc import Sequence

import numpy as np

from coopd.api.toolkit import Floats
from coopd.linking.parameters import LinkParameters
from coopd.perception.appearance import BAND_WEIGHTS, CHROMA_BINS, LIGHTNESS_BINS, Colours

GENERIC_LENGTH = 0.8
"""Of the mean of many people's unit vectors."""


def _generic() -> Floats:
    """The prior mean of clothing colours: any lightness, and mostly drab."""
    levels, hues = LIGHTNESS_BINS.shape[1], CHROMA_BINS.shape[1]
    drab = [math.comb(hues - 1, index) for index in range(hues)]
    counts = np.tile(np.outer(drab, drab).ravel(), (len(BAND_WEIGHTS), levels))
    return np.asarray(GENERIC_LENGTH * root_shares(counts), np.float32)


def root_shares(counts: Floats) -> Floats:
    """A unit vector for each band's histogram, or zeros if the band was never seen."""
    bands = counts.reshape(len(BAND_WEIGHTS), -1)
    return np.asarray(np.sqrt(bands / bands.sum(axis=1, keepdims=True).clip(1e-9)), np.float32)


class Cohort:
    """The mean colours of the people that one camera has seen."""

    def __init__(self, parameters: LinkParameters) -> None:
        self._p = parameters
        self._past, self._past_count = _generic(), parameters.cohort_prior
        self._mean, self.count = self._past, 0.0

    def retire(self, colours: Floats) -> None:
        """Fold the colours of someone who is being forgotten into the running mean."""
        self._past_count = min(self._past_count + 1, self._p.cohort_size)
        self._past = self._past + (colours - self._past) / self._past_count

    def refresh(self, present: Sequence[Floats]) -> None:
        """Recompute the mean from the past and from the people still remembered."""
        total = self._past_count + len(present)
        self._mean = (self._past * self._past_count + sum(present)) / total
        self.count = total - self._p.cohort_prior

    def normalised(self, colours: Floats) -> Colours:
        """A person's colours with the camera's mean subtracted, rescaled for comparison."""
        seen = BAND_WEIGHTS * colours.any(axis=1)
        left = (colours - self._mean) * seen[:, None]
        length = math.sqrt(self._p.best_likeness) * np.linalg.norm(seen)
        return Colours(left * length / np.linalg.norm(left).clip(1e-9), seen)
