"""Fits the cover and closed-eye classifiers: `python -m training.faces.classifiers`.

Every example is an open face, repainted and rephotographed, and labelled by what was drawn.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from benchmarks.data import ROOT
from coopd.api import Face
from coopd.config.load import load
from coopd.perception.face import FaceReader
from coopd.perception.face.finder import WEAK_MESH_SCORE, Finder
from coopd.perception.region import Region
from coopd_plugins.gaze import lids
from coopd_plugins.occlusion import learned
from coopd_plugins.occlusion.zones import PROBES
from training.faces import camera, covers, looks, network, sitters
from training.faces.canvas import Array, Canvas, floats

PLUGINS = ROOT / "plugins" / "coopd_plugins"
WHOLE_FACE = Region((sitters.SIZE / 2, sitters.SIZE / 2), sitters.SIZE / sitters.ROOM)
CLIP_SHARE = 0.06

Example = tuple[Array, Array]
"""Features, points x channels, and a label for each point."""


class Studio:
    def __init__(self) -> None:
        config = load()
        reader = FaceReader(config)
        self._finder = Finder(config, None)
        self._london, self._clips = sitters.from_london(reader), list(sitters.from_clips(reader))
        self._scenes = sitters.scenes()

    def covered_face(self, rng: np.random.Generator) -> Iterator[Example]:
        canvas = self._canvas(rng, self._clips if rng.random() < CLIP_SHARE else self._london)
        if canvas.chance(0.4):
            looks.move_lids(canvas, 0 if canvas.chance(0.5) else canvas.between(0.25, 0.8))
        looks.vary(canvas)
        covers.cover(canvas)
        face, cover = self._shoot(canvas)
        if face.detail and face.score >= WEAK_MESH_SCORE:
            x, y = np.clip(face.landmarks[PROBES, :2], 0, sitters.SIZE - 1).astype(int).T
            yield learned.features(face.landmarks, face.detail), cover[y, x]

    def eyes(self, rng: np.random.Generator) -> Iterator[Example]:
        """Most open eyes are narrowed, since those are the ones that get called closed."""
        canvas = self._canvas(rng, self._london)
        closed = canvas.chance(0.35)
        if closed or canvas.chance(0.65):
            looks.move_lids(canvas, 0 if closed else canvas.between(0.22, 0.65))
        looks.vary(canvas)
        for thing, share in ((covers.mask, 0.08), (covers.fringe, 0.15)):
            if canvas.chance(share):
                thing(canvas)
        face, _ = self._shoot(canvas)
        if face.detail and face.score >= WEAK_MESH_SCORE:
            for eye in lids.features(face.landmarks, face.detail):
                yield eye[None], floats([closed])

    def _canvas(self, rng: np.random.Generator, among: list[sitters.Sitter]) -> Canvas:
        return Canvas(among[rng.integers(len(among))], self._scenes, rng)

    def _shoot(self, canvas: Canvas) -> tuple[Face, Array]:
        image, cover = camera.photograph(canvas)
        return self._finder.settle(image, WHOLE_FACE, refits=2, least_score=0.0), cover


def collect(draw: Callable[[np.random.Generator], Iterator[Example]], faces: int) -> Example:
    rng = np.random.default_rng(0)
    examples = [(x.astype(np.float16), y) for _ in range(faces) for x, y in draw(rng)]
    return np.array([x for x, _ in examples]), np.array([y for _, y in examples])


def train(target: Path, examples: Example, hidden: int, steps: int) -> None:
    weights = network.fit(*examples, hidden, steps)
    halves = {name: values.astype(np.float16) for name, values in weights.items()}
    np.savez(target, allow_pickle=False, **halves)


def main() -> None:
    studio = Studio()
    train(PLUGINS / "gaze/closed.npz", collect(studio.eyes, 12_000), hidden=24, steps=300)
    train(PLUGINS / "occlusion/cover.npz", collect(studio.covered_face, 20_000), 96, 16_000)


if __name__ == "__main__":
    main()
