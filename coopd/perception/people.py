"""The people detector that the configuration names."""

from coopd.api import PeopleDetector
from coopd.config.load import suggest
from coopd.config.schema import Config
from coopd.errors import CoopdError
from coopd.models.catalogue import DETR, YOLO11N_POSE
from coopd.models.choice import people_model
from coopd.models.folder import model_file
from coopd.perception.detr import DetrDetector
from coopd.perception.yolo.detector import YoloDetector


def create_detector(config: Config, threads: int | None = None) -> PeopleDetector:
    """One of coopd's own. The engine asks the plugins first."""
    model = people_model(config)
    if model is None:
        name = config.models.people
        nearest = suggest(name, [DETR.name, YOLO11N_POSE.name])
        raise CoopdError(f"[models] people: there is no detector {name}{nearest}")
    detector = DetrDetector if model == DETR else YoloDetector
    return detector(model_file(config, model), threads)
