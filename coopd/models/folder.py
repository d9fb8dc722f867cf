"""The models folder. Each model has a subfolder: its network, and a receipt with the checksum."""

import hashlib
import os
from collections.abc import Iterable
from pathlib import Path

from coopd.config.schema import Config
from coopd.errors import CoopdError
from coopd.models.catalogue import Model

RECEIPT = "SHA256SUMS"


def model_file(config: Config, model: Model) -> Path:
    """The checked file of a pulled model. It never downloads: the daemon must not."""
    file = network_path(config.places.models_dir, model)
    if not is_intact(file):
        raise CoopdError(
            f"the model {model.name} is {state(file)} in {config.places.models_dir}; "
            "run `coopd models pull`"
        )
    return file


def lacking(config: Config, models: Iterable[Model]) -> list[Model]:
    """The models that are missing or damaged."""
    return [m for m in models if not is_intact(network_path(config.places.models_dir, m))]


def network_path(models_dir: Path, model: Model) -> Path:
    """Where a model's network is or will be. Revisions lie side by side, so a rollback works."""
    name = "model.onnx" if model.converter else model.weights_name
    return models_dir / f"{model.name}.r{model.revision}" / name


def state(file: Path) -> str:
    """Whether a network's file is `ready`, `damaged` or `missing`."""
    if is_intact(file):
        return "ready"
    return "damaged" if os.path.lexists(file.parent) else "missing"


def is_intact(file: Path) -> bool:
    """Whether a network's file matches the checksum in its receipt."""
    receipt = file.with_name(RECEIPT)
    return file.is_file() and receipt.is_file() and receipt.read_bytes() == _receipt(file)


def write_receipt(file: Path) -> None:
    """Write a network's checksum beside it, and sync both, so a power cut cannot undo a pull."""
    file.with_name(RECEIPT).write_bytes(_receipt(file))
    for path in (file, file.with_name(RECEIPT)):
        with path.open("rb") as stream:
            os.fsync(stream.fileno())


def sha256(file: Path) -> str:
    """A file's SHA-256, in hexadecimal."""
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _receipt(file: Path) -> bytes:
    """In the format of `sha256sum --check`."""
    return os.fsencode(f"{sha256(file)}  {file.name}\n")
