"""Trains a cascade by hard negative mining: each stage on the mistakes of those before it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from coopd.api import CoopdError, Image
from coopd.api.toolkit import Floats
from coopd_plugins.cascade.detector import Cascade, Stage
from coopd_plugins.cascade.features import DESCRIPTORS, WINDOW_PX, Features
from coopd_plugins.cascade.windows import Windows, pyramid

HELD_OUT = 0.15
"""The share of faces that no SVM sees. Thresholds set on seen faces would be too strict."""
MIN_NEGATIVES = 50
"""Fewer false positives than this teach a further stage nothing general."""
REGULARISATION = 3e-3
EPOCHS = 10
JITTER_DEG, JITTER_SCALE, JITTER_PX = 10.0, 0.09, 2.0
"""A head's usual tilt, and how far the nearest window of a pyramid can be from a face."""


@dataclass(frozen=True)
class Recipe:
    """The options of a training run."""

    features: Features
    stages: int
    false_positive_rate: float
    """Training stops early once no more than this share of the scenes' windows passes."""
    stage_recall: float
    negatives: int
    mining: bool
    seed: int


@dataclass(frozen=True)
class Round:
    """The cascade after one more stage."""

    cascade: Cascade
    negatives: int
    recall: float
    """The share of held-out faces that pass every stage."""
    false_positive_rate: float
    stop: str | None
    """Why this is the last."""


Scenes = Callable[[int], Iterable[Image]]
"""Reads the scenes afresh, for the cascade with that many stages, so none need stay in memory."""


def train(faces: Sequence[Image], scenes: Scenes, recipe: Recipe) -> Iterator[Round]:
    """Train a cascade, yielding it after each stage.

    `faces` are grey and of the window's size. The same inputs give the same cascade.
    """
    random = np.random.default_rng(recipe.seed)
    order = random.permutation(len(faces))
    held_out, positives = (
        _positives([faces[index] for index in part.tolist()], recipe.features, random)
        for part in np.split(order, [round(HELD_OUT * len(faces))])
    )
    examples = len(held_out)
    cascade = Cascade(recipe.features)
    negatives, rate = _scan(cascade, scenes(0), recipe, random)
    if len(negatives) < MIN_NEGATIVES:
        raise CoopdError("the scenes are too small to learn from; add larger pictures")
    stop = None
    while stop is None:
        weights, bias = _fit_svm(positives, negatives, recipe.seed)
        margins = held_out @ weights + bias
        threshold = float(np.quantile(margins, 1 - recipe.stage_recall, method="lower"))
        held_out = held_out[margins >= threshold]
        cascade = replace(cascade, stages=(*cascade.stages, Stage(weights, bias, threshold)))
        used = len(negatives)
        negatives, rate = _scan(cascade, scenes(len(cascade.stages)), recipe, random)
        if rate <= recipe.false_positive_rate:
            stop = "the false positive rate was reached"
        elif len(cascade.stages) == recipe.stages:
            stop = "the number of stages was reached"
        elif len(negatives) < MIN_NEGATIVES:
            stop = "the scenes give too few false positives for another stage"
        yield Round(cascade, used, len(held_out) / examples, rate, stop)


def _positives(faces: Sequence[Image], features: Features, random: np.random.Generator) -> Floats:
    """Each face and its mirror image, as they are and as a sliding window would meet them."""
    mirrored = [*faces, *(np.ascontiguousarray(face[:, ::-1]) for face in faces)]
    examples = [*mirrored, *(_jittered(face, random) for face in mirrored)]
    return np.stack([DESCRIPTORS[features].describe(face).ravel() for face in examples])


def _jittered(face: Image, random: np.random.Generator) -> Image:
    turn, zoom, *shift = random.uniform(-1, 1, 4)
    centre = ((WINDOW_PX - 1) / 2,) * 2
    turned = cv2.getRotationMatrix2D(centre, turn * JITTER_DEG, 1 + zoom * JITTER_SCALE)
    warp = turned + np.outer(shift, [0, 0, JITTER_PX])
    return np.asarray(cv2.warpAffine(face, warp, face.shape, borderMode=cv2.BORDER_REFLECT))


def _scan(
    cascade: Cascade, scenes: Iterable[Image], recipe: Recipe, random: np.random.Generator
) -> tuple[Floats, float]:
    """The next stage's negatives, and the share of all windows that the cascade lets through.

    With mining they are its most confident false positives; otherwise, any windows at all.
    """
    descriptor = DESCRIPTORS[cascade.features]
    pool = _Pool(recipe.negatives, int(np.prod(descriptor.window_shape)))
    seen = passed = 0
    for level in (level for scene in scenes for level in pyramid(scene, descriptor)):
        windows, ranks = np.arange(level.count), random.random(level.count, np.float32)
        if cascade.stages:
            *_, (mistakes, scores) = cascade.survivors(level)
            passed += len(mistakes)
            if recipe.mining:
                windows, ranks = mistakes, scores
        seen += level.count
        slots, entrants = pool.make_room(ranks)
        pool.vectors[slots] = level.vectors(windows[entrants])
    return pool.vectors[np.isfinite(pool.ranks)], passed / max(seen, 1)


class _Pool:
    """The vectors of highest rank so far, in a fixed amount of memory."""

    def __init__(self, size: int, length: int) -> None:
        self.vectors = np.empty((size, length), np.float32)
        self.ranks = np.full(size, -np.inf, np.float32)

    def make_room(self, ranks: Floats) -> tuple[Windows, Windows]:
        """The slots to overwrite, and which of the newcomers go there."""
        hopeful = np.flatnonzero(ranks > self.ranks.min())
        best = hopeful[np.argsort(-ranks[hopeful])[: len(self.ranks)]]
        worst = np.argsort(self.ranks)[: len(best)]
        wins = ranks[best] > self.ranks[worst]
        self.ranks[worst[wins]] = ranks[best[wins]]
        return worst[wins], best[wins]


def _fit_svm(positives: Floats, negatives: Floats, seed: int) -> tuple[Floats, float]:
    """Hinge loss by averaged SGD, which unlike liblinear needs no fourfold copy of the data."""
    from sklearn.linear_model import SGDClassifier

    samples = np.vstack([positives, negatives])
    is_face = np.arange(len(samples)) < len(positives)
    mean = samples.mean(axis=0)
    samples -= mean  # SGD converges slowly on features that are all positive.
    svm = SGDClassifier(
        alpha=REGULARISATION,
        max_iter=EPOCHS,
        tol=None,
        average=len(samples),  # The first epoch's wild steps stay out of the average.
        class_weight="balanced",
        random_state=seed,
    ).fit(samples, is_face)
    weights = np.asarray(svm.coef_[0], np.float32)
    return weights, float(svm.intercept_[0] - weights @ mean)
