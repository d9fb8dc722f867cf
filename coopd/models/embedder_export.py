"""Readies an embedder's ONNX file. Run as `python -m ... ORIGINAL OUTPUT`."""

import sys
from pathlib import Path

TAKES_BYTES = "coopd.takes_bytes"
"""The metadata key that marks a network which normalises its own pixels."""


def export(original: Path, output: Path) -> None:
    """Copy an embedder with the picture as its only input.

    One that starts by subtracting from that input is marked with `TAKES_BYTES`.
    """
    import onnx

    try:
        model = onnx.load(original, format="protobuf")
    except Exception:  # Protobuf's errors and ONNX's share no narrower base.
        sys.exit("it is cut off, or not an ONNX file")
    graph = model.graph
    # Old exporters list the weights as inputs too, and quantisers leave such inputs dangling.
    weights = {tensor.name for tensor in graph.initializer}
    fed = {name for node in graph.node for name in node.input} - weights
    pictures = [port for port in graph.input if port.name in fed]
    if len(pictures) != 1:
        sys.exit(f"an embedder has one input, a picture, and this has {len(pictures)}")
    graph.ClearField("input")
    graph.input.extend(pictures)
    model.ir_version = max(model.ir_version, 4)  # The first in which weights need not be inputs.
    pixels = {pictures[0].name}
    for node in graph.node:
        if node.op_type == "Identity" and pixels.intersection(node.input):
            pixels.update(node.output)
    if any(node.op_type == "Sub" and pixels.intersection(node.input) for node in graph.node):
        model.metadata_props.add(key=TAKES_BYTES, value="yes")
    output.write_bytes(model.SerializeToString())


if __name__ == "__main__":
    export(*map(Path, sys.argv[1:]))
