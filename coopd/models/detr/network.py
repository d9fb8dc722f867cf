"""DETR's layers, from `facebook/detr-resnet-50`. Run as `python -m ... WEIGHTS OUTPUT`.

The graph takes what `inputs.py` makes of a picture. It gives each query's person score, its box as
centre and size in fractions of the picture, and the features that a later run may reuse.

The backbone, all six decoder layers and the 100 queries are kept, as each cut costs recall. The
feature maps' ranges are committed, so every box builds the same file; `training.calibrate_detr`
measures them.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
from onnx import TensorProto
from safetensors import safe_open

from coopd.api.toolkit import Floats
from coopd.models.detr.graph import CONTRIB, Int8Graph
from coopd.models.detr.inputs import PATCH_FEATURES
from coopd.models.detr.pruning import pruned
from coopd.models.pixels import IMAGENET

RANGES_FILE = Path(__file__).with_name("ranges.json")

BLOCKS_PER_STAGE = 3, 4, 6, 3
LAYERS = 6
HEADS = 8
WIDTH = 256
PERSON = 1
EPSILON = 1e-5

PADDING_GREY = 115
"""Bytes have one zero point for all colours, so the picture is padded with the nearest grey."""


class Detr:
    """Writes the network into a graph, reading each weight as it is needed."""

    def __init__(self, graph: Int8Graph, weight: Callable[[str], Floats]) -> None:
        self._graph = graph
        self._weight = weight

    def write(self) -> None:
        """Add the whole network: backbone, encoder, decoder and heads."""
        graph = self._graph
        picture = graph.input("picture", TensorProto.UINT8, [1, "height", "width", 3])
        known = graph.input("known", TensorProto.UINT8, ["known patches", PATCH_FEATURES])
        places = graph.input("places", TensorProto.INT64, [1, "rows", "columns"])
        positions = graph.input("positions", TensorProto.FLOAT, [1, "cells", WIDTH])
        # The backbone is ResNet-50. Its first three stages see little beyond their own patch.
        x = graph.pool(self._stem(picture))
        for stage in 1, 2, 3:
            x = self._stage(x, stage)
        x, features = graph.splice(x, known, places)
        memory = self._encoder(self._projected(self._stage(x, 4)), positions)
        self._heads(self._decoder(memory, positions))
        graph.output("features", features)

    def _stem(self, picture: str) -> str:
        """The first convolution, with the normalisation of pixels folded in.

        Space-to-depth makes 7 x 7 at a stride of 2 into 4 x 4 on blocks of four pixels. That is the
        same sum, and the fast kernels need channels in fours.
        """
        graph = self._graph
        weight, bias = self._folded("conv1", "bn1")
        weight = weight / IMAGENET.spread[:, None, None]
        offsets = weight.sum(axis=(2, 3), dtype=float) * (PADDING_GREY - IMAGENET.mean)
        bias = bias + offsets.sum(axis=1)
        weight = np.pad(weight, [(0, 0), (0, 0), (1, 0), (1, 0)]).reshape(-1, 3, 4, 2, 4, 2)
        weight = weight.transpose(0, 3, 5, 1, 2, 4).reshape(-1, 12, 4, 4)
        rows = graph.op("Div", graph.op("Shape", picture, start=1, end=2), np.array([2]))
        split = graph.op("Reshape", picture, graph.op("Concat", rows, np.array([2, -1, 6]), axis=0))
        paired = graph.op("Transpose", split, perm=[0, 2, 1, 3])
        blocks = graph.op(
            "Unsqueeze", graph.op("Reshape", paired, np.array([0, 0, 12])), np.array([0])
        )
        x = graph.from_bytes(graph.op("Transpose", blocks, perm=[0, 3, 1, 2]), zero=PADDING_GREY)
        return graph.conv(x, weight, bias.astype(np.float32), 1, "conv1", relu=True)

    def _stage(self, x: str, stage: int) -> str:
        for block in range(BLOCKS_PER_STAGE[stage - 1]):
            stride = 2 if block == 0 and stage > 1 else 1
            x = self._bottleneck(x, f"layer{stage}.{block}", stride, projects=block == 0)
        return x

    def _projected(self, x: str) -> str:
        """One row of features for each cell."""
        cells = self._graph.op("Transpose", self._graph.to_floats(x), perm=[0, 2, 3, 1])
        rows = self._graph.op("Reshape", cells, np.array([1, -1, 8 * WIDTH]))
        return self._linear(rows, "model.input_projection")

    def _bottleneck(self, x: str, at: str, stride: int, *, projects: bool) -> str:
        def conv(x: str, name: str, norm: str, stride: int, *, relu: bool) -> str:
            weight, bias = self._folded(f"{at}.{name}", f"{at}.{norm}")
            return self._graph.conv(x, weight, bias, stride, f"{at}.{name}", relu)

        y = conv(x, "conv1", "bn1", 1, relu=True)
        y = conv(y, "conv2", "bn2", stride, relu=True)
        y = conv(y, "conv3", "bn3", 1, relu=False)
        if projects:
            x = conv(x, "downsample.0", "downsample.1", stride, relu=False)
        return self._graph.add_relu(x, y, at)

    def _folded(self, conv: str, norm: str) -> tuple[Floats, Floats]:
        """The weight and bias of a convolution together with its frozen batch norm."""
        root = "model.backbone.conv_encoder.model"
        gain, shift, mean, variance = (
            self._weight(f"{root}.{norm}.{part}")
            for part in ("weight", "bias", "running_mean", "running_var")
        )
        gain = gain / np.sqrt(variance + EPSILON)
        weight = self._weight(f"{root}.{conv}.weight")
        return weight * gain[:, None, None, None], shift - mean * gain

    def _encoder(self, x: str, positions: str) -> str:
        for layer in range(LAYERS):
            at = f"model.encoder.layers.{layer}"
            placed = self._graph.op("Add", x, positions)
            x = self._attend(x, placed, placed, x, f"{at}.self_attn")
            x = self._feed_forward(x, at)
        return x

    def _decoder(self, memory: str, positions: str) -> str:
        """The first self-attention has only constant inputs, so it is folded away on loading."""
        graph = self._graph
        embeddings = self._weight("model.query_position_embeddings.weight")[None]
        queries, x = graph.constant(embeddings), graph.constant(np.zeros_like(embeddings))
        keys = graph.op("Add", memory, positions)
        for layer in range(LAYERS):
            at = f"model.decoder.layers.{layer}"
            placed = graph.op("Add", x, queries)
            x = self._attend(x, placed, placed, x, f"{at}.self_attn")
            x = self._attend(x, graph.op("Add", x, queries), keys, memory, f"{at}.encoder_attn")
            x = self._feed_forward(x, at)
        return self._norm(x, "model.decoder.layernorm")

    def _attend(self, x: str, query: str, key: str, value: str, at: str) -> str:
        inputs = {"q": query, "k": key, "v": value}
        projected = [self._linear(tensor, f"{at}.{name}_proj") for name, tensor in inputs.items()]
        mixed = self._graph.op("MultiHeadAttention", *projected, num_heads=HEADS, domain=CONTRIB)
        return self._add_norm(x, self._linear(mixed, f"{at}.out_proj"), f"{at}_layer_norm")

    def _feed_forward(self, x: str, at: str) -> str:
        hidden = self._graph.op("Relu", self._linear(x, f"{at}.fc1"), to=f"{at}.fc1")
        return self._add_norm(x, self._linear(hidden, f"{at}.fc2"), f"{at}.final_layer_norm")

    def _add_norm(self, x: str, change: str, at: str) -> str:
        return self._norm(self._graph.op("Add", x, change), at)

    def _norm(self, x: str, at: str) -> str:
        return self._graph.op("LayerNormalization", x, *self._parameters(at), epsilon=EPSILON)

    def _heads(self, x: str) -> None:
        """In floats: they are cheap, and a box's edge would show a byte's rounding."""
        graph = self._graph

        def dense(x: str, at: str) -> str:
            weight, bias = self._parameters(at)
            return graph.op("Add", graph.op("MatMul", x, weight.T), bias)

        classes = graph.op("Softmax", dense(x, "class_labels_classifier"))
        graph.output("scores", graph.op("Gather", classes, np.array(PERSON), axis=2))
        for layer, activation in enumerate(["Relu", "Relu", "Sigmoid"]):
            x = graph.op(activation, dense(x, f"bbox_predictor.layers.{layer}"))
        graph.output("boxes", x)

    def _linear(self, x: str, at: str) -> str:
        weight, bias = self._parameters(at)
        return self._graph.linear(x, weight.reshape(len(weight), -1), bias)

    def _parameters(self, at: str) -> tuple[Floats, Floats]:
        return self._weight(f"{at}.weight"), self._weight(f"{at}.bias")


def convert(weights: Path, output: Path) -> None:
    """Write the pruned int8 ONNX file for a safetensors checkpoint."""
    graph = Int8Graph(json.loads(RANGES_FILE.read_text()))
    with safe_open(weights, "numpy") as file:
        Detr(graph, pruned(file.get_tensor)).write()
    output.write_bytes(graph.model.SerializeToString())


if __name__ == "__main__":
    convert(*map(Path, sys.argv[1:]))
