"""Reads the configuration, and words its mistakes for the person who typed them."""

import difflib
import typing
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from coopd.config.locate import find_file, places_in, read_table
from coopd.config.schema import Config
from coopd.errors import CoopdError

FOLDER_KEYS = "state_dir", "models_dir"
MAX_PROBLEMS_SHOWN = 10


def load(given: Path | None = None) -> Config:
    """Find, read and validate the configuration. With no file, the defaults apply."""
    file = find_file(given)
    return from_table(read_table(file), file)


def from_table(table: dict[str, Any], file: Path | None = None) -> Config:
    """A configuration from parsed TOML, as if it stood in `file`."""
    if "places" in table:
        raise CoopdError(f"{file}: unknown key places")
    rest = {key: value for key, value in table.items() if key not in FOLDER_KEYS}
    return validate(Config, {**rest, "places": places_in(file, table)}, file)


def validate[M: BaseModel](
    model: type[M], table: object, file: Path | None, at: Sequence[str] = ()
) -> M:
    """Check a table that stands at the dotted path `at` in the file."""
    try:
        return model.model_validate(table, context={"base": file.parent if file else Path.cwd()})
    except ValidationError as error:
        problems = [_describe(model, at, item) for item in error.errors()[:MAX_PROBLEMS_SHOWN]]
        # The error quotes its input, which may hold a password: do not chain it.
        raise CoopdError(f"{file or 'configuration'}: " + "\n  ".join(problems)) from None


def check_source(config: Config, name: str | None) -> None:
    """Raise `CoopdError` if a name is given and no source has it."""
    if name is not None and name not in config.sources:
        where = config.places.config_file or "the default configuration"
        raise CoopdError(f"{where} has no source {name}{suggest(name, config.sources)}")


def suggest(name: str, valid: Iterable[str]) -> str:
    """A clause that names the nearest valid name, to end a message about an unknown one."""
    nearest = difflib.get_close_matches(name.lower(), list(valid), n=1, cutoff=0)
    return f"; the nearest valid one is {nearest[0]}" if nearest else ""


def _describe(model: type[BaseModel], at: Sequence[str], problem: ErrorDetails) -> str:
    location = problem["loc"]
    steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in (*at, *location))
    path = "".join(steps).removeprefix(".")
    match problem["type"]:
        case "extra_forbidden":
            return f"unknown key {path}{suggest(str(location[-1]), _keys(model, location[:-1]))}"
        case "model_type" | "dict_type":
            return f"{path}: should be a table, written [{path}]"
        case _:
            message = problem["msg"].removeprefix("Value error, ").removeprefix("Input ")
            return f"{path}: {message}"


def _keys(model: type[BaseModel], location: Sequence[int | str]) -> list[str]:
    """The keys that are valid in the table at a location."""
    for step in location:
        if step in model.model_fields:
            annotation = model.model_fields[str(step)].annotation
            kinds = annotation, *typing.get_args(annotation)
            model = next((k for k in kinds if isinstance(k, type(BaseModel))), model)
    keys = list(model.model_fields)
    return [*FOLDER_KEYS, *(key for key in keys if key != "places")] if model is Config else keys
