"""A face detector that a site can train on its own backgrounds.

A sliding window over an image pyramid (`windows`) gives dense SIFT or HOG features (`features`) to
a cascade of linear SVMs (`detector`), trained with hard negative mining (`training`). It finds
upright faces that look roughly at the camera. No model ships: `coopd cascade train` makes one.
"""

from dataclasses import replace
from typing import TYPE_CHECKING

from coopd.api import CoopdError, Image, hookimpl
from coopd.api.backends import Backend, Detection
from coopd.api.console import Console
from coopd_plugins.cascade.settings import CascadeSettings

if TYPE_CHECKING:
    import typer

COOPD_API = 1
ENABLED_BY_DEFAULT = False

FACE_SHARE = 0.7
"""The window holds a whole head, and the face mesh wants the box from brows to chin."""


class CascadeFaces:
    """A `FaceDetector` that runs the configured cascade model."""

    def __init__(self, settings: CascadeSettings) -> None:
        from coopd_plugins.cascade.model_file import load

        if settings.model is None:
            raise CoopdError(
                'the cascade face detector needs `model = "FILE"` in [plugins.cascade]; '
                "make one with `coopd cascade train`"
            )
        self._cascade = load(settings.model)
        self._settings = settings

    def detect(self, image: Image) -> list[Detection]:
        heads = self._cascade.detect(image, self._settings.min_face_px, self._settings.min_score)
        return [replace(head, box=head.box.grown(FACE_SHARE)) for head in heads]


@hookimpl
def coopd_backends() -> list[Backend]:
    return [Backend("cascade", "face_detector", CascadeFaces, CascadeSettings)]


@hookimpl
def coopd_commands(console: Console) -> list[typer.Typer]:
    from coopd_plugins.cascade.commands import app

    return [app(console)]
