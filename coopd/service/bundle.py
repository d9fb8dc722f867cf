"""Makes the folder that `coopd service install --from` takes."""

import shutil
import sys
import tempfile
from pathlib import Path

from coopd.config.schema import Config
from coopd.errors import CoopdError
from coopd.models.choice import needed_models
from coopd.models.folder import model_file
from coopd.service.programs import pip
from coopd.service.wheels import extras_in_use, make_wheel, to_carry


def make_bundle(bundle: Path, config: Config) -> None:
    """Fill an empty folder with wheels and models, for installing without a network.

    The wheels suit this processor and this version of Python. The models must be pulled first.
    """
    if bundle.exists() and any(bundle.iterdir()):
        raise CoopdError(f"{bundle} is not empty; name a new folder")
    with tempfile.TemporaryDirectory(prefix="coopd-") as scratch:
        own = [str(make_wheel(each, Path(scratch))) for each in to_carry()]
        arguments = ["wheel", f"--wheel-dir={bundle}", *own, *extras_in_use()]
        pip(sys.executable, *arguments, failure="pip cannot get the packages")
    for model in dict.fromkeys(needed_models(config)):
        folder = model_file(config, model).parent
        shutil.copytree(folder, bundle / "models" / folder.name)
