"""Fits the shipped score: `python -m training.faces.score RECOGNISER.onnx`.

The passages are composed from London's faces, and the recogniser stands in for a gate.
"""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

import numpy as np

from coopd.api.toolkit import PREDICTORS
from coopd.feedback.learning import fit
from coopd_plugins.face_quality.utility import chance_of_match
from testbed.recogniser import Recogniser
from training.faces import covers, looks
from training.faces.camera import Viewpoint
from training.faces.classifiers import PLUGINS
from training.faces.lessons import Enrolment
from training.faces.studio import Studio, photograph
from training.faces.walkups import Door

PASSAGES = 700
FRAMES_PER_VIEW = 4


def walk_up(
    studio: Studio, door: Door, gate: Recogniser, rng: np.random.Generator
) -> tuple[dict[str, float], bool]:
    """A passage's predictors, and whether the gate matched any of its views."""
    canvas = studio.canvas(rng, sharp=True)
    looks.vary(canvas)
    enrolment = Enrolment(gate, canvas)
    if canvas.chance(0.3):
        covers.cover(canvas)
    harshness, portraits, best = canvas.between(0.3, 1), [], 0.0
    for _ in range(rng.integers(1, 5, endpoint=True)):
        view = Viewpoint.random(canvas)
        photo = photograph(canvas, view, harshness)
        portraits += [photo] * FRAMES_PER_VIEW
        best = max(best, float(enrolment.embed(photo, view) @ enrolment.vector))
    readings = door.passage(portraits).readings["cooperation"]
    return readings[PREDICTORS], canvas.chance(float(chance_of_match(best)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("teacher", type=Path, help="a face recogniser's ONNX file")
    parts = Studio(), Door(), Recogniser(parser.parse_args().teacher), np.random.default_rng(0)
    model = fit(*zip(*(walk_up(*parts) for _ in range(PASSAGES)), strict=True))
    (PLUGINS / "cooperation/score.json").write_text(json.dumps(asdict(model), indent=2) + "\n")


if __name__ == "__main__":
    main()
