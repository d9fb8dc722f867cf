"""`coopd config`: check the configuration, or print an example of one."""

from typing import TYPE_CHECKING

import typer

from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, Row, notice, show
from coopd.errors import CoopdError

if TYPE_CHECKING:
    from coopd.config.schema import Config

app = typer.Typer()
group = typer.Typer(
    no_args_is_help=True, description="Check the configuration, or print an example."
)
app.add_typer(group, name="config")

COLUMNS = Column("Setting", lambda row: row["setting"].replace("_", " ")), Column("Value", "value")


@group.command()
def check(config: ConfigOption = None, form: FormatOption = Format.TABLE) -> None:
    """Check every key, plugin and model name, and show what is in force."""
    from coopd.config.load import load
    from coopd.engine.plan import Plan
    from coopd.models.choice import needed_models
    from coopd.models.folder import lacking

    settings = load(config)
    plan = Plan(settings)
    plan.check_sinks_sources()
    for name, error in plan.broken.items():
        raise CoopdError(f"plugin {name} {error}")
    absent = [model.name for model in lacking(settings, needed_models(settings))]
    places = settings.places
    facts: Row = {
        "file": places.config_file and str(places.config_file),
        "state_dir": str(places.state_dir),
        "models_dir": str(places.models_dir),
        "sources": _sources(settings),
        "plugins": [plugin.name for plugin in plan.enabled],
        "models_to_pull": absent,
    }
    if form is Format.TABLE:
        show([{"setting": k, "value": v or None} for k, v in facts.items()], COLUMNS, form)
        notice("The configuration is valid.")
    else:
        show([{"valid": True, **facts}], COLUMNS, form)


@group.command()
def example() -> None:
    """Print a commented configuration to start from."""
    from coopd.config.shipped import shipped_text

    print(shipped_text("etc/coopd.toml"), end="")


def _sources(settings: Config) -> list[str]:
    """Describe each source, without a camera's address: it may hold a password."""
    return [
        f"{name} ({source.folder or 'camera'}{''.join(f', zone {zone}' for zone in source.zones)})"
        for name, source in settings.sources.items()
    ]
