"""The `coopd` command. A subcommand's module is imported only when it is called."""

import importlib
import importlib.metadata
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from coopd.cli.output import complain
from coopd.errors import CoopdError

COMMANDS = {
    "run": "run",
    "analyze": "analyze",
    "inspect": "inspect",
    "events": "events",
    "passages": "passages",
    "shots": "shots",
    "files": "files",
    "status": "status",
    "config": "config",
    "models": "models",
    "plugins": "plugins",
}
"""Each command, and the module of `coopd.cli` whose `app` holds it."""


class LazyGroup(TyperGroup):
    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        module = importlib.import_module(f"coopd.cli.{COMMANDS[cmd_name]}")
        return typer.main.get_group(module.app).commands[cmd_name]


app = typer.Typer(cls=LazyGroup, no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"coopd {importlib.metadata.version('coopd')}")
        raise typer.Exit


@app.callback()
def coopd(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Say whether an access-control camera got a usable face, and if not, why."""


def main() -> None:
    try:
        app(prog_name="coopd")
    except (CoopdError, OSError) as error:
        complain(error)
        raise SystemExit(1) from None
