"""A trained cascade as a JSON file: numbers only, so opening one can run nothing."""

import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import Field, ValidationError

from coopd.api import CoopdError, Settings
from coopd_plugins.cascade.detector import Cascade, Stage
from coopd_plugins.cascade.features import DESCRIPTORS, Features

MAX_STAGES = 50
MAX_BYTES = 8 << 20
"""Twice what the most stages take."""


class _StageRecord(Settings):
    bias: float
    threshold: float
    weights: list[float]


class _ModelRecord(Settings):
    format: Literal["coopd-cascade-1"]
    """Its number must change whenever the features do."""
    features: Features
    crc32: int
    stages: list[_StageRecord] = Field(min_length=1, max_length=MAX_STAGES)


def save(cascade: Cascade, path: Path) -> None:
    """Write a cascade atomically: the file appears whole, or an earlier one stays as it was."""
    stages = [
        _StageRecord(bias=stage.bias, threshold=stage.threshold, weights=stage.weights.tolist())
        for stage in cascade.stages
    ]
    record = _ModelRecord(
        format="coopd-cascade-1", features=cascade.features, crc32=_checksum(stages), stages=stages
    )
    partial = path.with_name(f".{path.name}.part")
    try:
        partial.write_text(record.model_dump_json())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def load(path: Path) -> Cascade:
    """Read a cascade. Raises `CoopdError` if the file is missing, damaged or of another format."""

    def refusal(cause: str) -> CoopdError:
        return CoopdError(f"{path}: {cause}; make a model with `coopd cascade train`")

    try:
        if not path.is_file() or path.stat().st_size > MAX_BYTES:
            raise refusal(f"not a file of up to {MAX_BYTES >> 20} MiB")
        record = _ModelRecord.model_validate_json(path.read_bytes())
    except OSError as error:
        raise CoopdError(f"{path}: {error.strerror}") from error
    except ValidationError as error:
        raise refusal("damaged, or not a cascade model for this version of coopd") from error
    length = np.prod(DESCRIPTORS[record.features].window_shape)
    fits = all(len(stage.weights) == length for stage in record.stages)
    if not fits or record.crc32 != _checksum(record.stages):
        raise refusal("damaged: its numbers are not those that were saved")
    stages = (Stage(np.array(s.weights, np.float32), s.bias, s.threshold) for s in record.stages)
    return Cascade(record.features, tuple(stages))


def _checksum(stages: Iterable[_StageRecord]) -> int:
    numbers = [value for s in stages for value in (s.bias, s.threshold, *s.weights)]
    return zlib.crc32(np.array(numbers, "<f8").tobytes())
