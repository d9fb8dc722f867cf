"""`[models]`: which network does which job. A file's relative path starts at the configuration."""

from pydantic import Field

from coopd.api import Settings

COSINE_MARGIN = 0.1
"""The gain in two embeddings' cosine that makes one person e times as likely."""


class ModelsConfig(Settings):
    """The `[models]` table."""

    people: str = "detr-resnet-50"
    """Or an Ultralytics model's name, its `.pt` or `.onnx` file, or a plugin's detector."""
    face_detector: str = "blazeface"
    """Or a plugin's detector."""
    face_embedder: str | None = None
    """`arcface`, or an `.onnx` file that takes faces aligned as ArcFace's are."""
    face_same_above: float = Field(default=0.4, gt=0, lt=1)
    """The cosine between two faces' vectors at which one person and two are equally likely."""
    body_embedder: str | None = None
    """An `.onnx` file that turns a person's picture into a vector."""
    body_same_above: float = Field(default=0.6, gt=0, lt=1)
    """Likewise for bodies. It differs from network to network, so measure it."""
