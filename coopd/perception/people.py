"""The people detector that the configuration names."""

from coopd.api.backends import PeopleDetector
from coopd.config.schema import Config
from coopd.models.catalogue import DETR
from coopd.models.choice import own_people_model
from coopd.models.folder import model_file
from coopd.perception.detr import DetrDetector
from coopd.perception.yolo.detector import YoloDetector


def create_detector(config: Config, threads: int | None = None) -> PeopleDetector:
    """Load the configured built-in detector, DETR or YOLO. The engine asks the plugins first."""
    model = own_people_model(config)
    detector = DetrDetector if model == DETR else YoloDetector
    return detector(model_file(config, model), threads)
