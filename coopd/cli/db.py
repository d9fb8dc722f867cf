"""`coopd db`."""

from pathlib import Path
from typing import Annotated

import typer

from coopd.cli.options import ConfigOption
from coopd.cli.output import say
from coopd.cli.selection import examples
from coopd.cli.wording import counted
from coopd.config.locate import locate
from coopd.errors import CoopdError
from coopd.store import backups, integrity
from coopd.store.database import DATABASE, exists

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, help="Back up, restore and check the database.")
app.add_typer(group, name="db")


@group.command(epilog=examples("coopd db backup", "coopd db backup /mnt/usb/coopd.db"))
def backup(
    file: Annotated[
        Path | None,
        typer.Argument(help="A new file. By default, one in the state folder's `backups`."),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Copy the database, without its crops. The daemon may be running."""
    say(str(backups.back_up(locate(config).state_dir, file)))


@group.command(epilog=examples("coopd db restore /mnt/usb/coopd.db"))
def restore(
    file: Annotated[Path, typer.Argument(help="A backup.")], config: ConfigOption = None
) -> None:
    """Put a backup in the database's place. Stop the daemon first."""
    from coopd.store.restore import restore

    kept = restore(locate(config).state_dir, file)
    say(f"Restored {file}.")
    if kept:
        say(f"The database that it replaced is kept as {kept}.")


@group.command(epilog=examples("coopd db check", "coopd db check /mnt/usb/coopd.db"))
def check(
    file: Annotated[Path | None, typer.Argument(help="A backup to check instead.")] = None,
    config: ConfigOption = None,
) -> None:
    """Read the whole database, and say whether it is sound."""
    if file is not None and not file.is_file():
        raise CoopdError(f"{file}: no such file")
    file = file or locate(config).state_dir / DATABASE
    if exists(file) and integrity.check(file):
        say(f"ok: {file} is sound ({counted(file.stat().st_size >> 10, 'kilobyte')}).")
    else:
        say(f"ok: nothing is stored in {file} yet.")
