"""`coopd run`: the daemon."""

import ctypes
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from coopd.cli.terminal.options import ConfigOption
from coopd.cli.terminal.output import complain
from coopd.errors import CoopdError

app = typer.Typer()


@app.command(epilog="Example: coopd run --watch inbox/")
def run(
    watch: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", description="Also watch this folder for videos."),
    ] = None,
    camera: Annotated[
        list[str] | None,
        typer.Option(
            metavar="URL", description="Also watch this camera: RTSP, HTTP or /dev/videoN."
        ),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Watch cameras and folders until stopped. SIGHUP reloads the configuration."""
    _hide_from_process_list(camera or [])
    # Until the supervisor has its own handlers, there is nothing to wind down or reload.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    signal.signal(signal.SIGHUP, signal.SIG_IGN)

    from coopd.cli.setup.models import ensure_models
    from coopd.daemon import systemd
    from coopd.daemon.settings import read_settings
    from coopd.daemon.supervisor import Supervisor
    from coopd.daemon.workers.runner import SetupError

    for folder in watch or []:
        if folder.parts and folder.parts[0].endswith(":"):  # Not quoted: it may hold a password.
            raise CoopdError("--watch takes a folder; a camera's address goes after --camera")
        if not folder.is_dir():
            raise CoopdError(f"{folder} is not a folder; make it first")
    read = partial(read_settings, config, watch or [], camera or [])
    with _exit_for_good_on(CoopdError):
        settings = read()
    if not systemd.is_service():
        ensure_models(settings.config)
    systemd.set_up_logging()
    with _exit_for_good_on(SetupError):
        Supervisor(settings, read).run()


@contextmanager
def _exit_for_good_on(kind: type[CoopdError]) -> Iterator[None]:
    """Turn this kind of error into exit status 78, on which systemd does not restart the daemon."""
    try:
        yield
    except kind as error:
        complain(error)
        raise typer.Exit(os.EX_CONFIG) from None


def _hide_from_process_list(urls: list[str]) -> None:
    """Overwrite the URLs in this process's arguments, which any user can read with `ps`."""
    if not urls:
        return
    arguments = Path("/proc/self/cmdline").read_bytes()
    for url in sorted(map(os.fsencode, urls), key=len, reverse=True):
        arguments = arguments.replace(url, b"*" * len(url))
    first = ctypes.c_void_p.in_dll(ctypes.CDLL(None), "program_invocation_name")
    ctypes.memmove(first, arguments, len(arguments))
