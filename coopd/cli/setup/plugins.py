"""`coopd plugins`: list the installed plugins, or write the skeleton of a new one."""

import json
from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.text import Text

from coopd.cli.terminal import selection
from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, Row, notice, say, show
from coopd.text import printable

if TYPE_CHECKING:
    from coopd.config.schema import Config
    from coopd.engine.plan import Plan
    from coopd.engine.registry import Plugin

app = typer.Typer()
group = typer.Typer()
app.add_typer(group, name="plugins")

RECENT_FAULTS = 1000


def _about(row: Row) -> Text:
    values = {key: value for table in row["settings"].values() for key, value in table.items()}
    settings = " ".join(f"{key}={json.dumps(value)}" for key, value in values.items())
    lines = [
        Text(printable(row["summary"])),
        Text(printable(row["error"] or row["last_fault"] or ""), style="red"),
        Text(printable(settings), style="dim"),
    ]
    return Text("\n").join(filter(None, lines))


COLUMNS = (
    Column("Plugin", "name", whole=True),
    Column("Origin", "origin"),
    Column("State", "state", whole=True),
    Column("ms/frame", "ms_per_frame", numeric=True),
    Column("Faults", "faults", numeric=True),
    Column("About", _about),
)


@group.callback(
    invoke_without_command=True,
    epilog=selection.examples("coopd plugins --time gate.mp4", "coopd plugins new tailgating"),
)
def plugins(
    context: typer.Context,
    video: Annotated[
        Path | None,
        typer.Option(
            "--time", metavar="VIDEO", description="Time them on this, not in the daemon."
        ),
    ] = None,
    config: ConfigOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """List the installed plugins, with their settings, cost and faults."""
    if selection.has_subcommand(context):
        return
    from coopd.config.load import load
    from coopd.engine.plan import Plan

    plan = Plan(load(config))
    ms_per_frame = _timed_on(plan.config, video) if video else _timed_live(plan.config)
    faults = _stored_faults(plan.config)
    rows = [_row(plan, plugin, ms_per_frame, faults) for plugin in plan.plugins.values()]
    show(rows, COLUMNS, form)
    if form is Format.TABLE and not ms_per_frame:
        notice("Times come from the running daemon, or from `coopd plugins --time VIDEO`.")


@group.command()
def new(
    name: Annotated[str, typer.Argument(description="Lower-case letters, digits and _.")],
    folder: Annotated[
        Path | None, typer.Option("--dir", metavar="DIR", description="Where; by default ./NAME.")
    ] = None,
) -> None:
    """Write a plugin package that works and has a passing test, to make your own."""
    from coopd.engine.scaffold import write_package

    folder = folder or Path(name)
    write_package(name, folder)
    say(f"Wrote {folder}. Its README says how to test, install and enable it.")


def _row(plan: Plan, plugin: Plugin, ms: dict[str, float], faults: list[Row]) -> Row:
    parts = plugin.parts if plugin.enabled else ()
    names = {plugin.name, *(part.name for part in parts)}
    own_faults = [fault for fault in faults if fault.get("plugin") in names]
    own_ms = [ms[name] for name in names if name in ms]
    return {
        "name": plugin.name,
        "origin": plugin.origin,
        "state": _state(plan, plugin),
        "summary": plugin.summary,
        "error": plugin.error,
        "settings": {part.name: plan.settings(part).model_dump(mode="json") for part in parts},
        "ms_per_frame": round(sum(own_ms), 3) if own_ms else None,
        "faults": len(own_faults),
        "last_fault": own_faults[-1].get("error") if own_faults else None,
    }


def _state(plan: Plan, plugin: Plugin) -> str:
    if not plugin.enabled:
        return "disabled"
    if plugin.error:
        return "broken"
    return "enabled" if set(plugin.analyzers) <= set(plan.analyzers) else "idle"


def _stored_faults(config: Config) -> list[Row]:
    from coopd.store import queries
    from coopd.store.database import reading

    which = queries.Filter(kinds=("plugin_fault",), limit=RECENT_FAULTS)
    with reading(config.places.state_dir) as db:
        return [event["details"] for event in queries.events(db, which)]


def _timed_live(config: Config) -> dict[str, float]:
    from coopd.daemon.ipc.control import snapshot

    live = snapshot(config.places.state_dir)
    # Folders that share a worker each report its stats, so count each worker once.
    workers = {source.worker_pid: source.figures for source in live.sources} if live else {}
    frames = sum(figures.analysed_frames for figures in workers.values())
    seconds: defaultdict[str, float] = defaultdict(float)
    for figures in workers.values():
        for name, plugin in figures.plugins.items():
            seconds[name] += plugin.seconds
    return {name: 1000 * total / frames for name, total in seconds.items() if frames}


def _timed_on(config: Config, video: Path) -> dict[str, float]:
    from coopd.cli.setup.models import ensure_models
    from coopd.engine.pipeline import Pipeline

    ensure_models(config)
    pipeline = Pipeline(config)
    for _ in pipeline.run(pipeline.read(video)):
        pass
    meter = pipeline.meter
    return {name: 1000 * usage.seconds / meter.frames for name, usage in meter.usage.items()}
