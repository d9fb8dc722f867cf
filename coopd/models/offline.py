"""Finds models in what `--from` names: the makers' files, or another box's models folder."""

import os
from collections.abc import Sequence
from itertools import islice
from pathlib import Path

from coopd.errors import CoopdError
from coopd.models.catalogue import ARCFACE, Model
from coopd.models.choice import by_name
from coopd.models.folder import network_path

MAX_FOLDERS = 5000
"""Enough for a memory stick or a hub cache, and it stops a search of the whole disk."""


def files_of_each(models: Sequence[Model], source: Path) -> dict[Model, list[Path]]:
    """The files that may hold each model. One model's one file may have any name."""
    if len(models) == 1 and source.is_file():
        return {models[0]: [source]}
    files = _list_files(source)
    found = {model: _candidates(model, files) for model in models}
    if absent := [model for model in models if not found[model]]:
        raise _not_there(source, absent)
    return found


def files_of_any(models: Sequence[Model], source: Path) -> dict[Model, list[Path]]:
    """Like `files_of_each`, for whichever models are there, or one file of an opt-in model."""
    files = _list_files(source)
    opt_in = [by_name(source.name), ARCFACE] if source.is_file() else []
    found = {model: _candidates(model, files) for model in (*models, *filter(None, opt_in))}
    if not any(found.values()):
        raise _not_there(source, models)
    return {model: paths for model, paths in found.items() if paths or model.release.path}


def is_installed_copy(model: Model, file: Path) -> bool:
    """Whether a file lies where a models folder keeps this model's network."""
    return file == network_path(file.parent.parent, model)


def _not_there(source: Path, models: Sequence[Model]) -> CoopdError:
    names = ", ".join(dict.fromkeys(model.release.file_name for model in models))
    return CoopdError(f"--from {source}: found none of {names}, and no pulled copy")


def _list_files(source: Path) -> list[Path]:
    """The file itself, or those under a folder, nearest first."""
    if source.is_file():
        return [source]
    if not source.is_dir():
        raise CoopdError(f"--from {source}: there is no such file or folder")
    folders = list(islice(os.walk(source), MAX_FOLDERS + 1))
    if len(folders) > MAX_FOLDERS:
        raise CoopdError(
            f"--from {source}: over {MAX_FOLDERS} folders; name the one with the models"
        )
    files = (Path(folder, name) for folder, _, names in folders for name in names)
    return sorted(files, key=lambda file: (len(file.parts), file))


def _candidates(model: Model, files: list[Path]) -> list[Path]:
    """The files that are named as if they held a model, with those already converted first."""
    named = [file for file in files if _is_makers(model, file)]
    return [file for file in files if is_installed_copy(model, file)] + named


def _is_makers(model: Model, file: Path) -> bool:
    # Every platform's wheel carries the same networks.
    wheel = (model.release.requirement or "").replace("==", "-")
    is_wheel = bool(wheel) and file.match(f"{wheel}-*.whl")
    return is_wheel or file.name in (model.release.file_name, model.weights_name)
