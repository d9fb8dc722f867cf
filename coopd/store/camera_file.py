"""A source's camera calibration data: a few numbers of each walker's box, and no times."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from urllib.parse import quote

from pydantic import BaseModel, Field

from coopd.api import Size
from coopd.store.lock import replace_private

log = logging.getLogger(__name__)

Value = Annotated[float, Field(ge=-1e6, le=1e6)]
Error = Annotated[float, Field(gt=0, le=1e6)]
Walk = tuple[tuple[Value, Value, Value], tuple[Value, Value, Value], tuple[Error, Error, Error]]
"""The fields of a `BoxMotion`."""


class Walks(BaseModel):
    """The file's content: samples of people walking, in a picture of one size."""

    size: Size
    walks: list[Walk] = []
    doubt: Annotated[float, Field(ge=0)] = 0.0
    """The log odds that the view has changed."""
    doubted: Annotated[int, Field(ge=0)] = 0
    """How many of the latest walks contributed to `doubt`."""


@dataclass(frozen=True)
class CameraFile:
    """A source's cache of `Walks`. One that is missing, damaged or of another size is relearnt."""

    state_dir: Path
    source: str
    writable: bool = False

    @property
    def path(self) -> Path:
        return self.state_dir / f"camera-{quote(self.source, safe='')}.json"

    def load(self, size: Size) -> Walks:
        """The stored walks for this size of picture, or an empty set."""
        try:
            stored = Walks.model_validate_json(self.path.read_bytes())
        except OSError, ValueError:
            return Walks(size=size)
        return stored if stored.size == size else Walks(size=size)

    def save(self, walks: Walks) -> None:
        """Replace the file, if it is `writable`. A failure is only logged."""
        try:
            if self.writable:
                replace_private(self.path, walks.model_dump_json().encode())
        except OSError as error:
            log.debug("%s: the camera was not saved: %s", self.source, error)
