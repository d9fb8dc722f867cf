"""Fits the cover and closed-eye classifiers: `python -m training.faces.classifiers WHICH`.

Every example is an open face, repainted and rephotographed, and labelled by what was drawn.
"""

import argparse
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np

from coopd_plugins.gaze import lids
from coopd_plugins.occlusion import learned
from coopd_plugins.occlusion.zones import PROBES
from testbed.data import ROOT
from training import network
from training.faces import covers, looks
from training.faces.camera import Viewpoint
from training.faces.canvas import Array, floats
from training.faces.sitters import SIZE
from training.faces.studio import Studio, photograph

PLUGINS = ROOT / "plugins" / "coopd_plugins"
COVER_HARSHNESS, EYE_HARSHNESS = (0.1, 0.45), (0.0, 0.35)
"""Each face is photographed once at each: well, and as badly as may still be read."""

Example = tuple[Array, Array]
"""Features, points x channels, and a label for each point."""


def covered_face(studio: Studio, rng: np.random.Generator) -> Iterator[Example]:
    canvas = studio.canvas(rng, sharp=False)
    if canvas.chance(0.4):
        looks.move_lids(canvas, 0 if canvas.chance(0.5) else canvas.between(0.25, 0.8))
    looks.vary(canvas)
    covers.cover(canvas)
    for harshness in COVER_HARSHNESS:
        view = Viewpoint.random(canvas)
        photo = photograph(canvas, view, harshness)
        if (face := studio.face_in(photo)) and face.detail:
            probes = face.landmarks[PROBES, :2] * SIZE / len(photo)
            x, y = np.clip(probes, 0, SIZE - 1).astype(int).T
            yield learned.features(face.landmarks, face.detail), view.of(canvas.cover)[y, x]


def eyes(studio: Studio, rng: np.random.Generator) -> Iterator[Example]:
    """Most open eyes are narrowed, since those are the ones that get called closed."""
    canvas = studio.canvas(rng, sharp=True)
    closed = canvas.chance(0.35)
    if closed or canvas.chance(0.65):
        looks.move_lids(canvas, 0 if closed else canvas.between(0.22, 0.65))
    looks.vary(canvas)
    for thing, share in ((covers.mask, 0.08), (covers.fringe, 0.15)):
        if canvas.chance(share):
            thing(canvas)
    for harshness in EYE_HARSHNESS:
        face = studio.face_in(photograph(canvas, Viewpoint.random(canvas), harshness))
        if face and face.detail:
            for eye in lids.features(face.landmarks, face.detail):
                yield eye[None], floats([closed])


def collect(draw: Callable[[np.random.Generator], Iterator[Example]], faces: int) -> Example:
    rng = np.random.default_rng(0)
    examples = [(x.astype(np.float16), y) for _ in range(faces) for x, y in draw(rng)]
    return np.array([x for x, _ in examples]), np.array([y for _, y in examples])


def train(target: Path, examples: Example, hidden: int, steps: int) -> None:
    weights = network.fit(*examples, hidden, steps)
    halves = {name: values.astype(np.float16) for name, values in weights.items()}
    np.savez(target, allow_pickle=False, **halves)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("which", choices=["eyes", "covers"])
    if parser.parse_args().which == "eyes":
        train(PLUGINS / "gaze/closed.npz", collect(partial(eyes, Studio()), 8_000), 24, 300)
    else:
        examples = collect(partial(covered_face, Studio()), 18_000)
        train(PLUGINS / "occlusion/cover.npz", examples, 128, 30_000)


if __name__ == "__main__":
    main()
