"""Runs MediaPipe's TFLite files with LiteRT."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from ai_edge_litert.interpreter import Interpreter

from coopd.api.toolkit import Floats
from coopd.models.memory import release_freed_memory
from coopd.models.preloaded import loaded

STDERR = 2


class LiteModel:
    """A loaded network with one input, for one thread at a time.

    `taps` names inner tensors to return beside the network's own outputs. With `only`, all but
    those outputs are dropped, and so is the work that leads to them. These networks are so small
    that a second thread costs more than it saves.
    """

    def __init__(self, path: Path, *, taps: Sequence[str] = (), only: Sequence[str] = ()) -> None:
        self._interpreter = loaded(_interpreter, path, tuple(taps), tuple(only))
        (port,) = self._interpreter.get_input_details()
        self.input_shape: tuple[int, ...] = tuple(port["shape"].tolist())
        self._input = port["index"]
        self._outputs = {o["name"]: o["index"] for o in self._interpreter.get_output_details()}

    def run(self, values: Floats) -> dict[str, Floats]:
        """The outputs by name, in the file's order. The input's batch axis may be left out."""
        self._interpreter.set_tensor(self._input, np.reshape(values, self.input_shape))
        self._interpreter.invoke()
        return {name: self._interpreter.get_tensor(at) for name, at in self._outputs.items()}


def _interpreter(path: Path, taps: Sequence[str], only: Sequence[str]) -> Interpreter:
    content = path.read_bytes()
    if taps or only:
        content = _with_outputs(content, [*taps, *only], keep_own=not only)
    with _silenced_stderr():
        interpreter = Interpreter(model_content=content, num_threads=1)
        interpreter.allocate_tensors()
    release_freed_memory()
    return interpreter


def _with_outputs(content: bytes, names: Sequence[str], *, keep_own: bool) -> bytes:
    """The same network with other outputs. Keeping all tensors instead would turn XNNPACK off."""
    from ai_edge_litert.tools import flatbuffer_utils

    model = flatbuffer_utils.convert_bytearray_to_object(content)
    graph = model.subgraphs[0]
    tensors = [tensor.name.decode() for tensor in graph.tensors]
    graph.outputs = [*(graph.outputs if keep_own else ()), *map(tensors.index, names)]
    needed, kept = set(graph.outputs), []
    for operator in reversed(graph.operators):
        if needed.intersection(operator.outputs):
            needed.update(operator.inputs)
            kept.append(operator)
    graph.operators = kept[::-1]
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


@contextlib.contextmanager
def _silenced_stderr() -> Iterator[None]:
    """LiteRT announces its delegate from C++, and has no switch for that."""
    saved = os.dup(STDERR)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), STDERR)
        yield
    finally:
        os.dup2(saved, STDERR)
        os.close(saved)
