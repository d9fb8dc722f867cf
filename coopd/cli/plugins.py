"""`coopd plugins`: what is installed, what is on, and with what settings."""

from typing import TYPE_CHECKING

import typer

from coopd.cli.options import ConfigOption, FormatOption
from coopd.cli.output import Column, Format, Row, show

if TYPE_CHECKING:
    from coopd.engine.plan import Plan
    from coopd.engine.registry import Plugin

app = typer.Typer()
group = typer.Typer(invoke_without_command=True)
app.add_typer(group, name="plugins")

COLUMNS = (
    Column("Plugin", "name"),
    Column("Origin", "origin"),
    Column("State", "state"),
    Column("Does", lambda row: row["error"] or row["summary"]),
)


@group.callback()
def plugins(
    context: typer.Context, config: ConfigOption = None, form: FormatOption = Format.TABLE
) -> None:
    """List the installed plugins."""
    if context.invoked_subcommand:
        return
    from coopd.config.load import load
    from coopd.engine.plan import Plan

    plan = Plan(load(config))
    show([_row(plan, plugin) for plugin in plan.plugins.values()], COLUMNS, form)


def _row(plan: "Plan", plugin: "Plugin") -> Row:
    parts = plugin.parts if plugin.enabled else ()
    return {
        "name": plugin.name,
        "origin": plugin.origin,
        "state": _state(plan, plugin),
        "summary": plugin.summary,
        "error": plugin.error,
        "settings": {part.name: plan.settings(part).model_dump(mode="json") for part in parts},
    }


def _state(plan: "Plan", plugin: "Plugin") -> str:
    if not plugin.enabled:
        return "disabled"
    if plugin.error:
        return "broken"
    return "enabled" if set(plugin.analyzers) <= set(plan.analyzers) else "idle"
