"""Small ONNX files that stand in for networks whose weights cannot be had."""

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper


def save(path, nodes, constants, shape, outputs, element=TensorProto.FLOAT, **metadata):
    graph = helper.make_graph(
        nodes,
        "test",
        [helper.make_tensor_value_info("picture", element, shape)],
        [helper.make_tensor_value_info(name, element, None) for name in outputs],
        [numpy_helper.from_array(np.float32(value), name) for name, value in constants.items()],
    )
    model = helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])
    helper.set_model_props(model, {key: str(value) for key, value in metadata.items()})
    onnx.save(model, path)
    return path


def untrained_embedder(path, shape=(1, 3, 112, 112)):
    """One convolution that takes normalised pixels, as ArcFace's first layer does."""
    nodes = [
        helper.make_node("Conv", ["picture", "weight"], ["maps"], strides=[28, 28]),
        helper.make_node("Flatten", ["maps"], ["vector"]),
    ]
    weight = np.random.default_rng(0).normal(0.1, 1, (8, 3, 28, 28))
    return save(path, nodes, {"weight": weight}, shape, ["vector"])


def fixed_yolo(path, candidates, prototypes=None, shape=(1, 3, "height", "width"), **metadata):
    """Gives the same rows of candidates whatever it is shown."""
    constants = {"candidates": np.transpose(candidates)[None]}
    constants |= {} if prototypes is None else {"prototypes": prototypes[None]}
    nodes = [helper.make_node("Identity", [name], [f"{name} out"]) for name in constants]
    usual = {"task": "detect", "names": {0: "person"}, "stride": 32}
    return save(path, nodes, constants, shape, [n.output[0] for n in nodes], **usual | metadata)
