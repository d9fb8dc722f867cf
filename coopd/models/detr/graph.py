"""An ONNX graph under construction, and the int8 layers that DETR is made of."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

from coopd.api.toolkit import Floats

CONTRIB = "com.microsoft"
"""The domain of ONNX Runtime's fused and quantised operators."""

WEIGHT_LIMIT = 64
"""Without VNNI, x86 sums two byte products in 16 bits. 2 x 255 x 64 fits; 127 would saturate."""


class Graph:
    """Builds an ONNX graph. Tensors are named by strings; an array input becomes a constant."""

    def __init__(self) -> None:
        opsets = [helper.make_opsetid("", 17), helper.make_opsetid(CONTRIB, 1)]
        self.model = onnx.ModelProto(ir_version=8, opset_import=opsets, graph={"name": "detr"})

    def input(self, name: str, element: int, shape: Sequence[int | str]) -> str:
        """Declare an input, and return its name."""
        self.model.graph.input.append(helper.make_tensor_value_info(name, element, shape))
        return name

    def output(self, name: str, tensor: str) -> None:
        """Expose a tensor as an output under a name."""
        self.op("Identity", tensor, to=name)
        self.model.graph.output.append(helper.make_empty_tensor_value_info(name))

    def op(self, kind: str, *inputs: str | NDArray[Any], to: str = "", **attributes: Any) -> str:
        """Add a node, and return the name of its output."""
        names = [value if isinstance(value, str) else self.constant(value) for value in inputs]
        to = to or f"{kind}_{len(self.model.graph.node)}"
        self.model.graph.node.append(helper.make_node(kind, names, [to], **attributes))
        return to

    def constant(self, values: NDArray[Any]) -> str:
        """Add an initializer, and return its name."""
        name = f"constant_{len(self.model.graph.initializer)}"
        self.model.graph.initializer.append(numpy_helper.from_array(values, name))
        return name


class Int8Graph(Graph):
    """A graph with quantised layers.

    Feature maps are bytes that span calibrated ranges. A range that starts at 0 is a ReLU.
    """

    def __init__(self, ranges: Mapping[str, Sequence[float]]) -> None:
        super().__init__()
        self._ranges = dict(ranges)

    def from_bytes(self, x: str, zero: int) -> str:
        """A feature map whose values are the bytes less `zero`."""
        self._ranges[x] = -zero, 255 - zero
        return x

    def conv(self, x: str, weight: Floats, bias: Floats, stride: int, to: str, relu: bool) -> str:
        """A quantised convolution. Any ReLU comes from the range of `to`, not from `relu`."""
        steps, scales = _quantise(weight)
        x_scale, x_zero = self._grid(x)
        return self.op(
            "QLinearConv",
            *(x, x_scale, x_zero),
            *(steps, scales, np.zeros(len(steps), np.int8)),
            *self._grid(to),
            np.rint(bias / (scales * x_scale)).astype(np.int32),
            to=to,
            strides=[stride] * 2,
            pads=padding(weight),
        )

    def pool(self, x: str) -> str:
        """ResNet's 3 x 3 max pooling, at a stride of 2."""
        pooled = self.op("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        self._ranges[pooled] = self._ranges[x]
        return pooled

    def add_relu(self, a: str, b: str, to: str) -> str:
        """A quantised residual sum, whose ReLU comes from the range of `to`."""
        inputs = a, *self._grid(a), b, *self._grid(b), *self._grid(to)
        return self.op("QLinearAdd", *inputs, to=to, domain=CONTRIB)

    def splice(self, x: str, known: str, places: str) -> tuple[str, str]:
        """A feature map put together from the cells of `x` and, numbered after them, known ones.

        It comes as a map, and as the rows that a later run takes for `known`.
        """
        channels = self.op("Shape", known, start=1)
        as_rows = self.op("Concat", np.array([-1]), channels, axis=0)
        fresh = self.op("Reshape", self.op("Transpose", x, perm=[0, 2, 3, 1]), as_rows)
        cells = self.op("Gather", self.op("Concat", fresh, known, axis=0), places)
        whole = self.op("Transpose", cells, perm=[0, 3, 1, 2])
        self._ranges[whole] = self._ranges[x]
        return whole, self.op("Reshape", cells, as_rows)

    def to_floats(self, x: str) -> str:
        """Dequantise a feature map."""
        return self.op("DequantizeLinear", x, *self._grid(x))

    def linear(self, x: str, weight: Floats, bias: Floats) -> str:
        """A dynamically quantised linear layer: floats in and out, the range found on each run."""
        steps, scales = _quantise(weight)
        return self.op("DynamicQuantizeMatMul", x, steps.T, scales, "", bias, domain=CONTRIB)

    def _grid(self, tensor: str) -> tuple[Floats, NDArray[np.uint8]]:
        """A tensor's scale and zero point."""
        low, high = self._ranges[tensor]
        scale = (high - low) / 255
        return np.array(scale, np.float32), np.array(round(-low / scale), np.uint8)


def padding(weight: Floats) -> list[int]:
    """The pads before and after each axis with which a convolution keeps a map's size."""
    side = weight.shape[-1]
    return [side // 2] * 2 + [(side - 1) // 2] * 2


def _quantise(weight: Floats) -> tuple[NDArray[np.int8], Floats]:
    """Whole steps, and the size of a step for each output channel."""
    rows = weight.reshape(len(weight), -1)
    # The floor keeps the bias of a channel with next to no weights inside 32 bits.
    scales = np.maximum(np.abs(rows).max(axis=1) / WEIGHT_LIMIT, np.float32(1e-6))
    return np.rint(rows / scales[:, None]).astype(np.int8).reshape(weight.shape), scales
