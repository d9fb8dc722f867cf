"""Any ONNX face recogniser that takes ArcFace's crop, as a teacher or as a yardstick."""

import tempfile
from pathlib import Path

from coopd.api import Image
from coopd.api.toolkit import Floats
from coopd.models.embedder_export import export
from coopd.models.pixels import SIGNED
from coopd.perception.alignment import SIDE_PX, aligned
from coopd.perception.embedders import Network


class Recogniser:
    def __init__(self, file: Path) -> None:
        with tempfile.TemporaryDirectory() as folder:
            export(file, ready := Path(folder) / "ready.onnx")
            self._network = Network(ready, 1, (SIDE_PX, SIDE_PX), SIGNED)

    def embed(self, image: Image, five_points: Floats) -> Floats:
        """A unit vector for the face with these eyes, nose and corners of the mouth."""
        vector = self._network.vector(aligned(image, five_points, self._network.size))
        assert vector is not None, "the recogniser gave no direction"
        return vector
