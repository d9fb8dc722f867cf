"""Remembers DETR's answers on disk, so that a second run of the benchmark costs a fraction.

The answers hold its features, so after all the benchmarks the file is over ten gigabytes.
"""

import pickle
import sqlite3
import zlib
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coopd.models.detr.inputs import PATCH_PX
from coopd.models.onnx_runtime import OnnxModel
from coopd.perception.detr import DetrDetector
from testbed.data import ROOT

FILE = ROOT / "build" / "detections.sqlite"
BACKBONE_SHARE = 0.7
"""Of the time of a pass that reuses nothing."""


class CachedDetr(DetrDetector):
    def __init__(self, file: Path) -> None:
        self._model = self.network = CachedNetwork(file)


class CachedNetwork(OnnxModel):
    """An answer is filed under the model's folder and the checksums of its inputs."""

    def __init__(self, file: Path) -> None:
        super().__init__(file, threads=1)
        self._name = file.parent.name
        FILE.parent.mkdir(exist_ok=True)
        self._db = sqlite3.connect(FILE, timeout=60, isolation_level=None)
        self._db.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA synchronous = OFF;"
            "CREATE TABLE IF NOT EXISTS answers (question TEXT PRIMARY KEY, answer BLOB)"
        )
        self.pixels = 0.0
        """The work that was asked for, remembered or not, in pixels of whole passes."""

    def run(self, *inputs: NDArray[Any]) -> list[NDArray[Any]]:
        shown, whole = inputs[0][..., 0].size, inputs[2].size * PATCH_PX**2
        self.pixels += BACKBONE_SHARE * shown + (1 - BACKBONE_SHARE) * whole
        sums = [(each.shape, zlib.crc32(np.ascontiguousarray(each))) for each in inputs]
        question = f"{self._name} {sums}"
        row = self._db.execute("SELECT answer FROM answers WHERE question = ?", [question])
        if known := row.fetchone():
            return list(pickle.loads(known[0]))
        answer = super().run(*inputs)
        self._db.execute("REPLACE INTO answers VALUES (?, ?)", [question, pickle.dumps(answer)])
        return answer
