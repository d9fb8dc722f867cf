"""The optional networks that turn a body or a face into a vector."""

from typing import Literal, Protocol

from coopd.api import Detection, Floats, Frame
from coopd.config.schema import Config


class Embedder(Protocol):
    part: Literal["body", "face"]
    same_above: float
    """The cosine at which one person and two are equally likely."""

    def embed(self, frame: Frame, detection: Detection) -> Floats | None:
        """A unit vector, or `None` if this view of the person is not good enough."""


def create_embedders(config: Config, threads: int | None) -> list[Embedder]:
    return []
