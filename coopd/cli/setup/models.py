"""`coopd models`: list the models, and pull them."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, notice, show
from coopd.cli.terminal.progress import bar

if TYPE_CHECKING:
    from coopd.config.schema import Config
    from coopd.models.catalogue import Model
    from coopd.models.download import Report

app = typer.Typer()
group = typer.Typer()
app.add_typer(group, name="models")

COLUMNS = [
    Column("Model", "name"),
    Column("Job", "job"),
    Column("Maker", "maker"),
    Column("Licence", "licence"),
    Column("Needed", "needed"),
    Column("State", "state"),
]


@group.callback(invoke_without_command=True)
def models(
    context: typer.Context, config_file: ConfigOption = None, form: FormatOption = Format.TABLE
) -> None:
    """List the models with their licences, and pull them."""
    context.obj = config_file
    if context.invoked_subcommand:
        return
    from coopd.config.load import load
    from coopd.models.catalogue import CATALOGUE
    from coopd.models.choice import needed_models
    from coopd.models.folder import network_path, state

    config = load(config_file)
    needed = needed_models(config)
    rows = []
    for model in dict.fromkeys([*needed, *CATALOGUE.values()]):
        file = network_path(config.places.models_dir, model)
        about = {key: getattr(model, key) for key in ("name", "job", "maker", "licence")}
        rows.append(about | {"needed": model in needed, "state": state(file), "file": str(file)})
    show(rows, COLUMNS, form)
    if form is Format.TABLE:
        _say_state(config)


@group.command(epilog="Example: coopd models pull --from /mnt/usb/models")
def pull(
    context: typer.Context,
    names: Annotated[
        list[str] | None,
        typer.Argument(metavar="NAME", description="By default, all that the configuration needs."),
    ] = None,
    source: Annotated[
        Path | None,
        typer.Option(
            "--from",
            metavar="PATH",
            description="Use no network: the makers' files, or another box's models folder.",
        ),
    ] = None,
    config_file: ConfigOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Get models from their makers, check them and convert them."""
    from coopd.config.load import load
    from coopd.models.choice import named_models, needed_models
    from coopd.models.offline import files_of_any, files_of_each

    config = load(config_file or context.obj)
    wanted = named_models(config, names) if names else needed_models(config)
    if source is None:
        pulled = _install(config, dict.fromkeys(wanted, ()))
    else:
        find = files_of_each if names else files_of_any
        pulled = _install(config, find(wanted, source.absolute()))
    _say_state(config)
    if form is not Format.TABLE:
        show([{"pulled": pulled, "models_dir": str(config.places.models_dir)}], (), form)


def ensure_models(config: Config) -> None:
    """Pull whatever the configuration needs and the models folder lacks."""
    from coopd.models.choice import needed_models
    from coopd.models.folder import lacking

    _install(config, dict.fromkeys(lacking(config, needed_models(config)), ()))


def _install(config: Config, files: Mapping[Model, Sequence[Path]]) -> list[str]:
    """Install the models that are missing, and return their names."""
    from coopd.models.folder import lacking
    from coopd.models.install import installing

    for model in files:
        if model.terms:
            notice(f"{model.name}: {model.terms}")
    if absent := lacking(config, files):
        with _progress() as report, installing(config.places.models_dir, report) as installer:
            for model in absent:
                installer.install(model, files[model])
                notice(f"Pulled {model.name} ({model.maker}, {model.licence})")
    return [model.name for model in absent]


def _say_state(config: Config) -> None:
    from coopd.models.choice import needed_models
    from coopd.models.folder import lacking

    if absent := lacking(config, needed_models(config)):
        names = ", ".join(model.name for model in absent)
        notice(f"The configuration still needs {names}: run `coopd models pull`.")
    else:
        notice(f"All that the configuration needs is in {config.places.models_dir}")


@contextlib.contextmanager
def _progress() -> Iterator[Report]:
    with bar() as advance:
        yield lambda doing, done, total: advance(doing, done / total if total else None)
