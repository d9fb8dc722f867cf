"""Finds the idle units of DETR's feed-forward layers, and writes coopd/models/detr/units.json.

    python -m training.prune_detr model.safetensors

It reads only openly licensed footage, which is all indoors and shows few people. Collages of it
stand in for crowds and distance, and changed colours for other light. Raise the model's revision in
the catalogue whenever the file changes.
"""

import sys
from collections.abc import Sequence
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from coopd.api import Image
from coopd.api.toolkit import Floats
from coopd.models.detr.inputs import PATCH_PX, inputs
from coopd.models.detr.network import LAYERS
from coopd.models.detr.pruning import write_units
from coopd.sources.decode import read_frames
from training.calibrate_detr import SIDE_PX, float_graph, load, open_clips

COLLAGES = 300
SIZES = (512, 384), (512, 288), (416, 320), (320, 176)
EVERY_FRAMES = 40
LOST_SHARE = 0.007
"""Of the mean square of what a layer's units add, each taken alone."""
MULTIPLE = 16
"""The matrix kernels work on this many units at a time."""


def changed(picture: Image, random: np.random.Generator) -> Image:
    picture = picture[:, :: random.choice([-1, 1])]
    match random.integers(8):
        case 0 | 1:
            picture = picture[..., random.permutation(3)]
        case 2:
            picture = picture[..., [1, 1, 1]]
        case 3:
            picture = np.rot90(picture)
    return (255 * (picture / 255) ** random.lognormal(0, 0.4)).astype(np.uint8)


def collage(pictures: Sequence[Image], random: np.random.Generator) -> Image:
    count = random.choice([1, 1, 2, 3])
    size = tuple(int(side // count // PATCH_PX * PATCH_PX) for side in random.choice(SIZES))
    chosen = random.integers(len(pictures), size=(count, count))
    tiles = [
        [cv2.resize(changed(pictures[i], random), size, interpolation=cv2.INTER_AREA) for i in row]
        for row in chosen
    ]
    return np.vstack([np.hstack(row) for row in tiles])


def worth_keeping(power: Floats) -> NDArray[np.bool_]:
    order = np.argsort(power)
    idle = np.count_nonzero(power[order].cumsum() < LOST_SHARE * power.sum())
    return ~np.isin(np.arange(len(power)), order[: idle // MULTIPLE * MULTIPLE])


def main(weights: Path) -> None:
    layers = [f"model.{half}coder.layers.{n}" for half in ("en", "de") for n in range(LAYERS)]
    graph = float_graph(weights)
    for layer in layers:
        graph.output(f"seen {layer}", f"{layer}.fc1")
    model, random = load(graph), np.random.default_rng(0)
    pictures = [
        frame.rgb(frame.fit(SIDE_PX))
        for clip in open_clips()
        for frame in read_frames(clip)
        if frame.index % EVERY_FRAMES == 0 and frame.index < 10 * EVERY_FRAMES
    ]
    runs = (model.run(*inputs(collage(pictures, random)))[-len(layers) :] for _ in range(COLLAGES))
    activity = np.mean(
        [[np.square(units[0]).mean(axis=0) for units in run] for run in runs], axis=0
    )
    with safe_open(weights, "numpy") as file:
        reach = [np.square(file.get_tensor(f"{layer}.fc2.weight")).sum(axis=0) for layer in layers]
    write_units(dict(zip(layers, map(worth_keeping, activity * reach), strict=True)))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
