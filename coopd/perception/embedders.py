"""The optional networks that turn a body or a face into a vector."""

from pathlib import Path
from typing import Literal, Protocol

import cv2
import numpy as np

from coopd.api import Frame, Image, Size
from coopd.api.backends import Detection
from coopd.api.toolkit import Floats
from coopd.config.schema import Config
from coopd.errors import CoopdError
from coopd.models import choice
from coopd.models.embedder_export import TAKES_BYTES
from coopd.models.folder import model_file
from coopd.models.onnx_runtime import OnnxModel
from coopd.models.pixels import IMAGENET, SIGNED, Pixels
from coopd.perception.alignment import SIDE_PX, FaceAligner

BODY_SIZE = 128, 256
"""Usual for re-identification, and used where the file leaves the size open."""
MIN_BODY_PX = 32

Part = Literal["body", "face"]


class Embedder(Protocol):
    """Turns a detected person's body or face into an embedding, for re-identification."""

    part: Part

    def embed(self, frame: Frame, detection: Detection) -> Floats | None:
        """A unit vector, or `None` if this view of the person is not good enough."""


def create_embedders(config: Config, threads: int | None) -> list[Embedder]:
    """Load the body and face embedders that are configured, if any."""
    embedders: list[Embedder] = []
    if body := choice.body_embedder(config):
        network = Network(model_file(config, body), threads, BODY_SIZE, IMAGENET)
        embedders.append(BodyEmbedder(network))
    if face := choice.face_embedder(config):
        network = Network(model_file(config, face), threads, (SIDE_PX, SIDE_PX), SIGNED)
        embedders.append(FaceEmbedder(network, FaceAligner(config)))
    return embedders


class Network:
    """An ONNX file that takes RGB pictures, channels first, and gives a vector for each."""

    def __init__(self, file: Path, threads: int | None, usual_size: Size, pixels: Pixels) -> None:
        self._model = OnnxModel(file, threads)
        self._pixels = None if TAKES_BYTES in self._model.metadata else pixels
        match self._model.input_shapes:
            case [[1 | None, 3 | None, height, width]]:
                self.size = width or usual_size[0], height or usual_size[1]
            case shapes:
                raise CoopdError(f"{file}: an embedder takes 1 x 3 x height x width, not {shapes}")
        try:
            self.vector(np.zeros((*self.size[::-1], 3), np.uint8))
        except Exception as error:  # Better now than when the first person comes.
            raise CoopdError(f"{file}: cannot be run on a float32 picture: {error}") from error

    def vector(self, picture: Image) -> Floats | None:
        """The unit embedding of a picture of this network's size; `None` if it is degenerate."""
        values = picture.astype(np.float32)
        if self._pixels:
            values = (values - self._pixels.mean) / self._pixels.spread
        vector = self._model.run(values.transpose(2, 0, 1)[None])[0].ravel().astype(np.float32)
        length = np.linalg.norm(vector)
        return vector / length if 0 < length < np.inf else None


class BodyEmbedder:
    """An `Embedder` of the whole body."""

    part: Part = "body"

    def __init__(self, network: Network) -> None:
        self._network = network

    def embed(self, frame: Frame, detection: Detection) -> Floats | None:
        """Embed the person's box, with the background outside their mask painted over."""
        crop, size = frame.crop(detection.box), self._network.size
        if not crop.size or max(crop.shape) < MIN_BODY_PX:
            return None
        method = cv2.INTER_AREA if len(crop) > size[1] else cv2.INTER_LINEAR
        picture = np.asarray(cv2.resize(crop, size, interpolation=method), np.uint8)
        if detection.mask is not None:
            on_person = cv2.resize((detection.mask > 0).astype(np.float32), size) > 0.5
            picture[~on_person] = IMAGENET.mean.round()
        return self._network.vector(picture)


class FaceEmbedder:
    """An `Embedder` of the aligned face."""

    part: Part = "face"

    def __init__(self, network: Network, aligner: FaceAligner) -> None:
        self._network = network
        self._aligner = aligner

    def embed(self, frame: Frame, detection: Detection) -> Floats | None:
        face = self._aligner.face_of(frame, detection.box, self._network.size)
        return None if face is None else self._network.vector(face)
