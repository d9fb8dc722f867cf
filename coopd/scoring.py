"""A logistic regression model of whether the gate accepts a passage."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

PREDICTORS = "predictors"
"""The key of an analyzer's readings under which it offers numbers for `coopd learn` to weigh."""


@dataclass(frozen=True)
class ScoreModel:
    """The coefficients that `coopd learn` fits."""

    bias: float
    weights: dict[str, float]
    """Log odds for each unit of a predictor. One that a passage lacks counts as 0."""

    def chance(self, predictors: Mapping[str, float]) -> float:
        """The probability, from 0 to 1, that the gate accepts a passage with these predictors."""
        log_odds = self.bias + sum(w * predictors.get(name, 0) for name, w in self.weights.items())
        return (1 + math.tanh(log_odds / 2)) / 2


def predictors_in(readings: Mapping[str, Mapping[str, Any]]) -> dict[str, float]:
    """Collect the predictors in a passage's readings, each named `analyzer.predictor`."""
    return {
        f"{analyzer}.{name}": value
        for analyzer, values in readings.items()
        if isinstance(offered := values.get(PREDICTORS), dict)
        for name, value in offered.items()
        if isinstance(value, int | float)
    }
