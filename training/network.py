"""Fits a network with one hidden layer, by Adam on the cross-entropy."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from coopd.api.toolkit import Floats

BATCH = 512
LEARNING_RATE = 3e-3
DECAY = 0.1
NOISE = 0.35
"""Added to the standardised features, so that no one of them can carry a drawing's tell-tale."""


def fit(
    features: NDArray[np.float16],
    labels: Floats,
    hidden: int,
    steps: int,
    jitter: float = NOISE,
    decay: float = DECAY,
) -> dict[str, Floats]:
    """The arrays of a `Classifier`.

    `features` is examples x points x channels and `labels` is examples x points.
    """
    rng = np.random.default_rng(0)
    examples, points, channels = features.shape
    some = features[:1000].astype(np.float32)
    mean, spread = some.mean(axis=(0, 1)), some.std(axis=(0, 1)) + 1e-2
    w1 = rng.standard_normal((channels, hidden), np.float32) / np.float32(channels**0.5)
    w2 = np.tile(rng.standard_normal(hidden, np.float32) / np.float32(hidden**0.5), (points, 1))
    b1, b2 = np.zeros_like(w2), np.zeros(points, np.float32)
    adam = [
        (weights, np.zeros_like(weights), np.zeros_like(weights)) for weights in (w1, b1, w2, b2)
    ]
    noise = jitter * rng.standard_normal((16 * BATCH // points, points, channels), np.float32)
    for step in range(1, steps + 1):
        chosen = rng.integers(examples, size=BATCH // points)
        x = (features[chosen] - mean) / spread + noise[rng.integers(len(noise), size=len(chosen))]
        x = x.reshape(-1, channels)
        active = np.maximum((x @ w1).reshape(-1, points, hidden) + b1, 0)
        error = (expit((active * w2).sum(axis=2) + b2) - labels[chosen])[..., None]
        back = error * w2 * (active > 0)
        slopes = (
            x.T @ back.reshape(-1, hidden),
            back.sum(0),
            (error * active).sum(0),
            error.sum((0, 2)),
        )
        rate = LEARNING_RATE * min(step / 100, 1 - step / steps)
        for (weights, momentum, power), slope in zip(adam, slopes, strict=True):
            momentum += 0.1 * (slope - momentum)
            power += 0.01 * (slope**2 - power)
            weights -= rate * (momentum / (np.sqrt(power) + 1e-6) + decay * weights)
    return {"w1": w1 / spread[:, None], "b1": b1 - (mean / spread) @ w1, "w2": w2, "b2": b2}
