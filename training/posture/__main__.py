"""Fits `gait/posture.npz` on synthetic figures alone, so that every real data set is left out."""

from importlib import resources
from itertools import islice
from pathlib import Path

import numpy as np

from coopd.api.toolkit import Classifier, Floats
from coopd_plugins.gait import posture_model
from coopd_plugins.gait.settings import GaitSettings
from training import network
from training.posture.scenes import Scenes

EXAMPLES, HIDDEN, STEPS = 300_000, 128, 80_000
NOISE, DECAY = 0.03, 0.01


def examples(seed: int, count: int) -> tuple[Floats, Floats]:
    """Features, once for each of the two answers, and those answers."""
    tilt_deg = GaitSettings().lying_tilt_deg
    features, labels = [], []
    for each in islice(Scenes(seed), count):
        features.append(posture_model.features(each.evidence, tilt_deg))
        labels.append((each.lying, each.up))
    return np.stack([features] * 2, axis=1), np.array(labels, np.float32)


def main() -> None:
    features, labels = examples(0, EXAMPLES)
    weights = network.fit(features.astype(np.float16), labels, HIDDEN, STEPS, NOISE, DECAY)
    target = Path(str(resources.files("coopd_plugins.gait"))) / posture_model.WEIGHTS
    np.savez(target, allow_pickle=False, **weights)

    features, labels = examples(1, EXAMPLES // 20)
    answers = Classifier(**weights).logits(features) > 0
    for name, said, true in zip(("lying", "up"), answers.T, labels.T > 0, strict=True):
        print(f"{name}: {said[true].mean():.1%} found, {said[~true].mean():.1%} false")


if __name__ == "__main__":
    main()
