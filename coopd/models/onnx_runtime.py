"""Runs ONNX files."""

from pathlib import Path
from typing import Any

import onnxruntime
from numpy.typing import NDArray

from coopd.errors import CoopdError
from coopd.models.cpus import available_cpus
from coopd.models.memory import release_freed_memory
from coopd.models.preloaded import loaded

FATAL_ONLY = 4
"""Errors reach us as exceptions, so the library need not print them as well."""

SLOWER_WHEN_FUSED = ["SkipLayerNormFusion"]
"""That operator takes four times as long as the two that it replaces."""

onnxruntime.set_default_logger_severity(FATAL_ONLY)


class OnnxModel:
    """A loaded network. `threads=None` uses every core of the CPU quota."""

    def __init__(self, path: Path, threads: int | None = None) -> None:
        self._session = loaded(_session, path, threads or available_cpus())
        self.input_shapes: list[list[int | None]] = [
            [side if isinstance(side, int) else None for side in port.shape]
            for port in self._session.get_inputs()
        ]
        """`None` stands for a side of any length."""
        self.metadata: dict[str, str] = self._session.get_modelmeta().custom_metadata_map
        self._input_names = [port.name for port in self._session.get_inputs()]

    def run(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        """The outputs for the inputs, both in the order that the file lists them."""
        return list(self._session.run(None, dict(zip(self._input_names, inputs, strict=True))))


def _session(path: Path, threads: int) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = FATAL_ONLY
    options.intra_op_num_threads = threads
    # Idle threads would burn the time that the decoder and the other networks need.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    # A memory plan for each picture size would cost 35 MB and save no time.
    options.enable_mem_pattern = False
    try:
        session = onnxruntime.InferenceSession(
            path, options, ["CPUExecutionProvider"], disabled_optimizers=SLOWER_WHEN_FUSED
        )
    except Exception as error:  # The library's exceptions share no narrower base.
        raise CoopdError(f"{path}: not an ONNX model that can be run: {error}") from error
    release_freed_memory()
    return session
