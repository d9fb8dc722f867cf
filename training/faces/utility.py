"""Fits `utility` to a recogniser's results: `python -m training.faces.utility RECOGNISER.onnx`."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import Ridge

from coopd.api import Frame
from coopd.api.toolkit import Floats
from coopd_plugins.face_quality import utility
from training.faces.classifiers import PLUGINS
from training.faces.lessons import lessons
from training.faces.studio import Studio

LOOKS = 2800
RIDGE = 300.0
INNER_FEATURES, INNER_WEIGHT = 480, 0.12
"""FaceMesh's features are many, and could learn the sitters. They are held to smaller weights."""


def fit(studio: Studio, teacher: Path, looks: int) -> dict[str, Floats]:
    rows, answers, rng = [], [], np.random.default_rng(0)
    for lesson in lessons(studio, teacher, looks):
        if (face := studio.followed_in(lesson.photo, rng)) and face.detail:
            rows.append(utility.features(Frame.of(lesson.photo), face, face.detail))
            answers.append((lesson.similarity, lesson.clarity))
    features = np.array(rows)
    mean, scale = features.mean(axis=0), 1 / (features.std(axis=0) + 1e-3)
    scale[-INNER_FEATURES:] *= INNER_WEIGHT
    regression = Ridge(RIDGE).fit((features - mean) * scale, answers)
    weights = (regression.coef_ * scale).T.astype(np.float32)
    return {"weights": weights, "bias": np.float32(regression.intercept_ - mean @ weights)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teacher", type=Path, help="a face recogniser's ONNX file")
    arrays = fit(Studio(), parser.parse_args().teacher, LOOKS)
    np.savez(PLUGINS / "face_quality/utility.npz", allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
