"""The `coopd` command. A subcommand's module is imported only when it is called."""

import atexit
import difflib
import gc
import importlib
import os
from contextlib import suppress
from functools import cache
from typing import Annotated, Any

import typer
from typer.core import TyperGroup, TyperOption

from coopd.cli.terminal.output import complain
from coopd.errors import CoopdError

COMMANDS = {
    "run": "monitor.run",
    "analyze": "analysis.analyze",
    "inspect": "analysis.inspect",
    "events": "query.events",
    "passages": "query.passages",
    "stats": "query.stats",
    "counts": "query.counts",
    "report": "query.report",
    "feedback": "data.feedback",
    "learn": "data.learn",
    "shots": "query.shots",
    "files": "monitor.files",
    "status": "monitor.status",
    "top": "monitor.top",
    "web": "monitor.web",
    "view": "monitor.view",
    "config": "setup.config",
    "models": "setup.models",
    "plugins": "setup.plugins",
    "zones": "setup.zones",
    "walktest": "setup.walktest",
    "reanalyze": "analysis.reanalyze",
    "try": "analysis.trial",
    "colours": "analysis.colours",
    "erase": "data.erase",
    "privacy": "data.privacy",
    "db": "data.db",
    "service": "setup.service",
    "doctor": "setup.doctor",
    "bench": "analysis.bench",
}
"""Each command, and the module of `coopd.cli` whose `app` holds it."""

LIBRARY_SETTINGS = {
    "OPENBLAS_NUM_THREADS": "1",  # The matrices are tiny, and idle BLAS threads spin.
    "OPENCV_FOR_THREADS_NUM": "1",
    "OPENCV_IO_MAX_IMAGE_PIXELS": "120000000",
    "OPENCV_LOG_LEVEL": "OFF",
}
"""Read by these libraries when they load, in this process and in the daemon's workers."""


class LazyGroup(TyperGroup):
    """The root command group. It imports subcommands on demand, and adds the plugins'."""

    def list_commands(self, ctx: Any) -> list[str]:
        with suppress(CoopdError):  # Help must work while the configuration is being mended.
            return list(COMMANDS | _plugin_commands())
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            command = _plugin_commands().get(cmd_name)
            return command and _with_bare_flags(command, ctx)
        module = importlib.import_module(f"coopd.cli.{COMMANDS[cmd_name]}")
        return _with_bare_flags(typer.main.get_group(module.app).commands[cmd_name], ctx)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        """Suggest the nearest name for an unknown command. Typer knows only the loaded ones."""
        name = args[0]
        if name not in COMMANDS and not ctx.resilient_parsing and name not in _plugin_commands():
            for near in difflib.get_close_matches(name, self.list_commands(ctx), n=1):
                ctx.fail(f"No such command {name!r}. Did you mean {near!r}?")
        return super().resolve_command(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _with_bare_flags(self, ctx)
        super().format_help(ctx, formatter)


def _with_bare_flags(command: Any, ctx: Any) -> Any:
    """Hide the `<bool>` that Typer's help shows after a flag, as if it took a value."""
    for parameter in command.get_params(ctx):
        if isinstance(parameter, TyperOption) and parameter.is_flag:
            parameter.metavar = ""
    if isinstance(command, TyperGroup):
        for subcommand in command.commands.values():
            _with_bare_flags(subcommand, ctx)
    return command


@cache
def _plugin_commands() -> dict[str, Any]:
    from coopd.cli.setup.plugin_console import Console
    from coopd.config.load import load
    from coopd.engine.registry import discover

    commands = {}
    for plugin in discover(load()).values():
        try:
            for plugin_app in plugin.commands(console=Console()) if plugin.commands else ():
                command = typer.main.get_command(plugin_app)
                commands[command.name or ""] = command
        except Exception as error:  # One plugin's mistake must not take the others' commands.
            complain(f"plugin {plugin.name} failed to make its commands ({error!r})")
    return commands


app = typer.Typer(cls=LazyGroup, no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"coopd {version('coopd')}")
        raise typer.Exit


@app.callback()
def coopd(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, description="Show the version and exit."),
    ] = False,
) -> None:
    """Say whether an access-control camera got a usable face, and if not, why."""


def configure_libraries() -> None:
    """Set the defaults in `LIBRARY_SETTINGS`. Call it before NumPy or OpenCV is imported."""
    for name, value in LIBRARY_SETTINGS.items():
        os.environ.setdefault(name, value)


def _worded(error: Exception) -> str:
    if not (isinstance(error, OSError) and error.strerror):
        return str(error)
    return error.strerror if error.filename is None else f"{error.filename}: {error.strerror}"


def main() -> None:
    """Run the command line. A `CoopdError` or `OSError` becomes a message and exit status 1."""
    configure_libraries()
    atexit.register(gc.freeze)  # Skips the garbage collection at exit, which is slow and useless.
    try:
        app(prog_name="coopd")
    except (CoopdError, OSError) as error:
        complain(_worded(error))
        raise SystemExit(1) from None
