"""`[models]`: which network does which job."""

from coopd.api import Settings


class ModelsConfig(Settings):
    people: str = "detr-resnet-50"
    face_detector: str = "blazeface"
