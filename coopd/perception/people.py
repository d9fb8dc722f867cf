"""The people detector that the configuration names."""

from coopd.api import PeopleDetector
from coopd.config.schema import Config
from coopd.models.catalogue import DETR
from coopd.models.folder import model_file
from coopd.perception.detr import DetrDetector


def create_detector(config: Config, threads: int | None = None) -> PeopleDetector:
    return DetrDetector(model_file(config, DETR), threads)
