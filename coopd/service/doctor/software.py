"""Whether this release can run with the configuration, plugins, models and database."""

from collections.abc import Iterator

from coopd.config.schema import Config
from coopd.engine.pipeline import Pipeline
from coopd.engine.plan import Plan
from coopd.engine.registry import BUILT_IN
from coopd.errors import CoopdError
from coopd.models.choice import needed_models
from coopd.models.folder import model_file
from coopd.service.doctor.finding import Finding
from coopd.store import integrity
from coopd.store.database import DATABASE, exists


def configuration(config: Config) -> Iterator[Finding]:
    """Check that there are sources, and that every enabled plugin loads."""
    plan = Plan(config)
    file = str(config.places.config_file or "defaults")
    if config.sources:
        yield Finding("ok", file, f"valid, with sources {', '.join(config.sources)}")
    else:
        yield Finding("warning", file, "valid, but there is no [sources.NAME] table to watch")
    for plugin in plan.enabled:
        if plugin.error:
            yield Finding("failure", f"plugin {plugin.name}", plugin.error)
        elif plugin.origin != BUILT_IN:
            yield Finding("ok", f"plugin {plugin.name}", f"loads, from {plugin.origin}")


def models(config: Config) -> Iterator[Finding]:
    """Check that each needed model is present and intact, and that the pipeline loads."""
    needed, faults = needed_models(config), []
    for model in needed:
        try:
            model_file(config, model)
        except CoopdError as error:
            faults.append(Finding("failure", model.name, str(error)))
    yield from faults
    if not faults:
        Pipeline(config, threads=1)
        names = ", ".join(model.name for model in needed)
        yield Finding("ok", str(config.places.models_dir), f"intact and loadable: {names}")


def database(config: Config) -> Iterator[Finding]:
    """Check the database's integrity. Damage raises, and `examine` reports it as a failure."""
    file = config.places.state_dir / DATABASE
    if exists(file) and integrity.check(file):
        yield Finding("ok", str(file), "sound")
    else:
        yield Finding("ok", str(file), "nothing is stored yet")
