"""Which plugin, if any, supplies each detector that `[models]` names."""

from collections.abc import Collection

from coopd.api.backends import Backend
from coopd.config.load import suggest
from coopd.config.models import ModelsConfig
from coopd.config.schema import Config
from coopd.engine.registry import Plugin
from coopd.errors import CoopdError
from coopd.models.choice import own_people_model


def chosen_backends(config: Config, plugins: Collection[Plugin]) -> dict[str, Backend]:
    """The plugins' detectors that `[models]` names, by job.

    A name that neither a plugin nor coopd knows is an error.
    """
    names = {"people": config.models.people, "face_detector": config.models.face_detector}
    offers = {(b.job, b.name): (plugin, b) for plugin in plugins for b in plugin.backends}
    chosen: dict[str, Backend] = {}
    for (job, name), (plugin, backend) in offers.items():
        if names[job] != name:
            continue
        if not plugin.enabled:
            raise CoopdError(
                f'[models] {job} = "{name}" comes from a plugin that is off; '
                f'add "{plugin.name}" to [plugins] enable'
            )
        chosen[job] = backend

    if "people" not in chosen:
        own_people_model(config)
    face, own_face = config.models.face_detector, ModelsConfig().face_detector
    if "face_detector" not in chosen and face != own_face:
        known = [own_face, *(name for job, name in offers if job == "face_detector")]
        raise CoopdError(
            f"[models] face_detector: there is no detector {face}{suggest(face, known)}"
        )
    return chosen
