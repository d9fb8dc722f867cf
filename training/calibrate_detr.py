"""Measures the range of each of DETR's feature maps, and writes coopd/models/detr/ranges.json.

    python -m training.calibrate_detr model.safetensors

It reads only openly licensed footage: GMDCSA24 and Intel's sample clips. Raise the model's
revision in the catalogue whenever the file changes.
"""

import json
import sys
import tempfile
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from safetensors import safe_open

from coopd.api import Image
from coopd.api.backends import Search
from coopd.api.toolkit import Floats
from coopd.models.detr.graph import Int8Graph, padding
from coopd.models.detr.inputs import inputs
from coopd.models.detr.network import RANGES_FILE, Detr
from coopd.models.onnx_runtime import OnnxModel
from coopd.perception.detr import picture_size
from coopd.sources.decode import read_frames
from testbed.data import VIDEO

SIDE_PX = 512
FRAME = 30
"""By this frame the clips' people are in view."""


class FloatGraph(Int8Graph):
    """The same layers unquantised. It notes the feature maps that would need a range."""

    def __init__(self) -> None:
        super().__init__({})
        self.feature_maps: list[str] = []

    def from_bytes(self, x: str, zero: int) -> str:
        return self.op("DequantizeLinear", x, np.array(1, np.float32), np.array(zero, np.uint8))

    def conv(self, x: str, weight: Floats, bias: Floats, stride: int, to: str, relu: bool) -> str:
        y = self.op("Conv", x, weight, bias, strides=[stride] * 2, pads=padding(weight))
        self.feature_maps.append(to)
        return self.op("Relu" if relu else "Identity", y, to=to)

    def pool(self, x: str) -> str:
        return self.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)

    def add_relu(self, a: str, b: str, to: str) -> str:
        self.feature_maps.append(to)
        return self.op("Relu", self.op("Add", a, b), to=to)

    def splice(self, x: str, known: str, places: str) -> tuple[str, str]:
        return x, known

    def to_floats(self, x: str) -> str:
        return x

    def linear(self, x: str, weight: Floats, bias: Floats) -> str:
        return self.op("Add", self.op("MatMul", x, weight.T), bias)


def float_graph(weights: Path) -> FloatGraph:
    graph = FloatGraph()
    with safe_open(weights, "numpy") as file:
        Detr(graph, file.get_tensor).write()
    return graph


def load(graph: Int8Graph) -> OnnxModel:
    with tempfile.NamedTemporaryFile() as file:
        Path(file.name).write_bytes(graph.model.SerializeToString())
        return OnnxModel(Path(file.name), threads=1)


def open_clips() -> list[Path]:
    return sorted(VIDEO.glob("*/intel/*.mp4")) + sorted(VIDEO.glob("falls/gmdcsa24/*.mp4"))[::2]


def pictures() -> Iterator[Image]:
    for clip in open_clips():
        *_, frame = islice(read_frames(clip), FRAME)
        yield frame.rgb(picture_size(frame.size, Search(SIDE_PX)))


def main(weights: Path) -> None:
    graph = float_graph(weights)
    for name in graph.feature_maps:
        graph.output(f"seen {name}", name)
    model = load(graph)
    extremes = []
    for picture in pictures():
        maps = model.run(*inputs(picture))[-len(graph.feature_maps) :]
        extremes.append([(values.min(), values.max()) for values in maps])
    # The mean of the pictures' extremes clips a few rare values for finer steps everywhere else.
    ranges = np.mean(extremes, axis=0, dtype=float).round(4).tolist()
    lines = (f'  "{n}": {json.dumps(r)}' for n, r in zip(graph.feature_maps, ranges, strict=True))
    RANGES_FILE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
