"""`coopd service`: install, upgrade and remove the systemd service."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coopd.cli.terminal.options import ConfigOption
from coopd.cli.terminal.output import notice, say
from coopd.config.locate import SYSTEM_FILE, locate
from coopd.errors import CoopdError
from coopd.service.layout import INBOX, USER, Root

if TYPE_CHECKING:
    from coopd.service.steps import InstallStep

app = typer.Typer()
group = typer.Typer(
    no_args_is_help=True, description="Install, upgrade and remove the systemd service."
)
app.add_typer(group, name="service")

RootOption = Annotated[
    Path, typer.Option(metavar="DIR", description="Work on this tree, such as a mounted image.")
]
DryRunOption = Annotated[
    bool, typer.Option("--dry-run", description="List the steps; change nothing.")
]


@group.command(epilog="Example: coopd service install --dry-run")
def install(
    source: Annotated[
        Path | None,
        typer.Option("--from", metavar="DIR", description="Use no network, but a `bundle` folder."),
    ] = None,
    root: RootOption = Path("/"),
    dry_run: DryRunOption = False,
) -> None:
    """Install this coopd and its plugins as the service, or upgrade the service to it."""
    from coopd.service.steps import Installation

    # The caller's own settings are not the service's, and the daemon must read what root writes.
    for name in "COOPD_STATE_DIR", "COOPD_MODELS_DIR":
        os.environ.pop(name, None)
    os.umask(0o022)

    tree = Root(root.resolve())
    _carry_out(Installation(tree, source and source.resolve()).steps(), dry_run)
    if not dry_run:
        say(f"coopd {'is running' if tree.is_booted else 'will start when systemd boots'}.")
        say(f"To let someone drop videos in {INBOX} and query: sudo usermod -aG {USER} NAME")
        say(f"To add cameras and zones: edit {SYSTEM_FILE}, then sudo systemctl reload coopd")


@group.command()
def remove(root: RootOption = Path("/"), dry_run: DryRunOption = False) -> None:
    """Stop and remove the service. The configuration, events, videos and models stay."""
    from coopd.service.steps import removal

    if steps := removal(Root(root.resolve())):
        say(f"The configuration, events, videos and models stay, and so does the user {USER}.")
        _carry_out(steps, dry_run)
    else:
        say("The service is not installed.")


@group.command()
def bundle(
    folder: Annotated[Path, typer.Argument(metavar="DIR", description="A new or empty folder.")],
    config: ConfigOption = None,
) -> None:
    """Put this coopd, its plugins, their packages and the models in a folder, to install from."""
    from coopd.cli.setup.models import ensure_models
    from coopd.config.load import load
    from coopd.service.bundle import make_bundle

    settings = load(config)
    ensure_models(settings)
    notice("Collecting the wheels")
    make_bundle(folder.resolve(), settings)
    say(f"Copy {folder} to the box, and name it in `coopd service install --from`.")


@group.command()
def reload(config: ConfigOption = None) -> None:
    """Have the daemon check and apply its configuration, as `systemctl reload coopd` does."""
    from coopd.service.reload import reload_daemon

    reload_daemon(locate(config).state_dir)
    say("The configuration is in force.")


def _carry_out(steps: Sequence[InstallStep], dry_run: bool) -> None:
    if not dry_run and os.geteuid() != 0:
        raise CoopdError("this takes root; run it with sudo, or see its steps with --dry-run")
    for number, step in enumerate(steps, 1):
        say(f"[{number}/{len(steps)}] {step.description}")
        if not dry_run:
            step.carry_out()
    if dry_run:
        say("This was a dry run: nothing was changed.")
