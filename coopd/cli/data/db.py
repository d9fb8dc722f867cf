"""`coopd db`: back up, restore and check the database."""

from pathlib import Path
from typing import Annotated

import typer

from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Format, conclude, say
from coopd.cli.terminal.selection import examples
from coopd.config.locate import locate
from coopd.store import backups, integrity
from coopd.store.database import DATABASE, exists
from coopd.text import counted

app = typer.Typer()
group = typer.Typer(no_args_is_help=True, description="Back up, restore and check the database.")
app.add_typer(group, name="db")


@group.command(epilog=examples("coopd db backup", "coopd db backup /mnt/usb/coopd.db"))
def backup(
    file: Annotated[
        Path | None,
        typer.Argument(description="A new file. By default, one in the state folder's `backups`."),
    ] = None,
    form: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """Copy the database, without its crops. The daemon may be running."""
    written = str(backups.back_up(locate(config).state_dir, file))
    conclude({"file": written}, written, form)


@group.command(epilog=examples("coopd db restore /mnt/usb/coopd.db"))
def restore(
    file: Annotated[Path, typer.Argument(description="A backup.")], config: ConfigOption = None
) -> None:
    """Put a backup in the database's place. Stop the daemon first."""
    from coopd.store.restore import restore

    kept = restore(locate(config).state_dir, file)
    say(f"Restored {file}.")
    if kept:
        say(f"The database that it replaced is kept as {kept}.")


@group.command(epilog=examples("coopd db check", "coopd db check /mnt/usb/coopd.db"))
def check(
    file: Annotated[Path | None, typer.Argument(description="A backup to check instead.")] = None,
    form: FormatOption = Format.TABLE,
    config: ConfigOption = None,
) -> None:
    """Read the whole database, and say whether it is sound."""
    is_backup, file = file is not None, file or locate(config).state_dir / DATABASE
    if is_backup:
        integrity.check_backup(file)
    if is_backup or (exists(file) and integrity.check(file)):
        size = file.stat().st_size
        sentence = f"ok: {file} is sound ({counted(size >> 10, 'kilobyte')})."
    else:
        size, sentence = 0, f"ok: nothing is stored in {file} yet."
    conclude({"ok": True, "file": str(file), "bytes": size}, sentence, form)
