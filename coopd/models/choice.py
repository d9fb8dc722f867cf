"""From the names in `[models]` to models."""

import re
from collections.abc import Sequence
from pathlib import Path

from coopd.config.load import suggest
from coopd.config.schema import Config
from coopd.errors import CoopdError
from coopd.models import catalogue
from coopd.models.catalogue import CATALOGUE, Model, Release
from coopd.models.folder import sha256

YOLO_NAME = re.compile(r"yolov?\d{1,2}[a-z]?6?u?(-seg|-pose)?(-p6)?")


def needed_models(config: Config) -> list[Model]:
    """Every model that a configuration may load."""
    faces = () if config.privacy.body_only else catalogue.FACE_MODELS
    chosen = people_model(config), body_embedder(config), face_embedder(config)
    return [*filter(None, chosen), *catalogue.BODY_MODELS, *faces]


def named_models(config: Config, names: Sequence[str]) -> list[Model]:
    """The models that `coopd models` lists under these names, or that Ultralytics publishes."""
    listed = {model.name: model for model in needed_models(config)} | CATALOGUE
    models = []
    for name in names:
        if not (model := listed.get(name) or by_name(name)):
            raise CoopdError(f"there is no model {name}{suggest(name, listed)}")
        models.append(model)
    return models


def by_name(name: str) -> Model | None:
    """A model of the catalogue, or one that Ultralytics publishes."""
    name = name.removesuffix(".pt")
    if name not in CATALOGUE and YOLO_NAME.fullmatch(name):
        return catalogue.published_yolo(name)
    return CATALOGUE.get(name)


def people_model(config: Config) -> Model | None:
    """The people detector's model, or `None` for a name that only a plugin could know."""
    name = config.models.people
    model = by_name(name)
    if model and model.job == "people" and not _resolve(config, name).is_file():
        return model
    if name.endswith(".pt"):
        return catalogue.yolo(*_users_file(config, "people", name))
    if name.endswith(".onnx"):
        return _users_onnx(config, "people", name, "people", converter=None)
    return None


def own_people_model(config: Config) -> Model:
    """Like `people_model`, but an unknown name is an error. For when no plugin offers it."""
    if model := people_model(config):
        return model
    name = config.models.people
    nearest = suggest(name, [catalogue.DETR.name, catalogue.YOLO11N_POSE.name])
    raise CoopdError(f"[models] people: there is no detector {name}{nearest}")


def face_embedder(config: Config) -> Model | None:
    """The face embedder's model, if one is configured and faces are in use."""
    name = config.models.face_embedder
    if name is None or config.privacy.body_only:
        return None
    if name == catalogue.ARCFACE.name:
        return catalogue.ARCFACE
    return _users_onnx(
        config, "face_embedder", name, "face embedding", catalogue.EMBEDDER_CONVERTER
    )


def body_embedder(config: Config) -> Model | None:
    """The body embedder's model, if one is configured."""
    name = config.models.body_embedder
    if name is None:
        return None
    return _users_onnx(
        config, "body_embedder", name, "body embedding", catalogue.EMBEDDER_CONVERTER
    )


def _users_onnx(config: Config, key: str, name: str, job: str, converter: str | None) -> Model:
    name, release = _users_file(config, key, name)
    return Model(name, job, "its own licence", "your file", release, converter=converter)


def _users_file(config: Config, key: str, name: str) -> tuple[str, Release]:
    """A name and a release for a user's own file.

    The name includes the file's checksum, so a replaced file is converted again.
    """
    path = _resolve(config, name)
    if not path.is_file():
        hint = suggest(name, ["arcface"]) if key == "face_embedder" and not path.suffix else ""
        raise CoopdError(f"[models] {key}: there is no file {path}{hint}")
    digest = sha256(path)
    return f"{path.stem[:64]}-{digest[:12]}", Release(path.name, digest, path=path)


def _resolve(config: Config, name: str) -> Path:
    file = config.places.config_file
    return (file.parent if file else Path.cwd()) / Path(name).expanduser()
