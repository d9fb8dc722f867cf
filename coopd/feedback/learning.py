"""Fits the score to a gate's outcomes: ridge logistic regression, judged by cross-validation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy import stats
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedGroupKFold

from coopd.errors import CoopdError
from coopd.scoring import ScoreModel
from coopd.store.outcomes import Example

Array = NDArray[np.float64]

FOLDS = 5
MIN_OF_EACH = FOLDS
"""Accepted people, and refused ones."""
RIDGE = 3.0
"""The penalty on standardised weights."""
RESAMPLES = 200
SURE_SHARE = 0.95
"""A model is better if it wins in this share of bootstrap resamples."""
UNSCORED = 50.0
"""A passage that had no score said nothing either way."""


@dataclass(frozen=True)
class Refit:
    """A new score model, and how it compares with the scores that passages were given."""

    model: ScoreModel
    auc_before: float
    auc_after: float
    """The chance that an accepted passage outscores a refused one, on people left out."""
    is_better: bool


def fit(predictors: Sequence[Mapping[str, float]], accepted: Sequence[bool]) -> ScoreModel:
    """Fit a ridge logistic regression on standardised predictors. A missing one counts as 0."""
    names = sorted({name for each in predictors for name in each})
    values = np.array([[each.get(name, 0.0) for name in names] for each in predictors])
    mean, spread = values.mean(axis=0), values.std(axis=0) + 1e-3
    regression = LogisticRegression(alpha=RIDGE, max_iter=1000)
    regression.fit((values - mean) / spread, accepted)
    weights = regression.coef_[0] / spread
    bias = float(regression.intercept_[0] - weights @ mean)
    return ScoreModel(round(bias, 4), dict(zip(names, weights.round(4).tolist(), strict=True)))


def cross_validated(examples: Sequence[Example]) -> Array:
    """Each passage's chance, by a model that was fitted without that person."""
    accepted, people = [e.accepted for e in examples], [e.person for e in examples]
    chances = np.zeros(len(examples))
    folds = StratifiedGroupKFold(FOLDS, shuffle=True, random_state=0)
    for known, left_out in folds.split(chances, accepted, people):
        model = fit([examples[i].predictors for i in known], [accepted[i] for i in known])
        chances[left_out] = [model.chance(examples[i].predictors) for i in left_out]
    return chances


def try_refit(examples: Sequence[Example]) -> Refit:
    """Fit a model, and compare it with the scores that the passages were given.

    It `is_better` only if its cross-validated AUC beats both those scores and chance.
    """
    yes, no = (len({e.person for e in examples if e.accepted == v}) for v in (True, False))
    if min(yes, no) < MIN_OF_EACH:
        raise CoopdError(
            f"learning takes {MIN_OF_EACH} people whom the gate accepted and {MIN_OF_EACH} whom it "
            f"refused, and there are {yes} and {no}; add more with `coopd feedback import`"
        )
    accepted = np.array([each.accepted for each in examples])
    before = np.array([UNSCORED if each.score is None else each.score for each in examples])
    after = cross_validated(examples)
    rng, classes = np.random.default_rng(0), (np.flatnonzero(accepted), np.flatnonzero(~accepted))
    resamples = [rng.choice(rows, (RESAMPLES, len(rows))) for rows in classes]
    wins = auc(after, *resamples) > np.maximum(auc(before, *resamples), 1 / 2)
    model = fit([each.predictors for each in examples], accepted.tolist())
    is_better = bool(wins.mean() >= SURE_SHARE)
    return Refit(model, float(auc(before, *classes)), float(auc(after, *classes)), is_better)


def auc(scores: Array, accepted: NDArray[np.intp], refused: NDArray[np.intp]) -> Array:
    """The area under the ROC curve, by Mann and Whitney's U, for each row of these indexes."""
    pairs = accepted.shape[-1] * refused.shape[-1]
    test = stats.mannwhitneyu(scores[accepted], scores[refused], axis=-1, method="asymptotic")
    return np.asarray(test.statistic / pairs)
