"""`coopd web`: serve the guard's page and the zone editor."""

import ipaddress
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coopd.cli.terminal import selection
from coopd.cli.terminal.options import ConfigOption
from coopd.cli.terminal.output import notice
from coopd.errors import CoopdError

if TYPE_CHECKING:
    from flask import Flask

    from coopd.web.access import Access

app = typer.Typer()


@app.command(
    epilog=selection.examples(
        "sudo coopd web",
        "sudo coopd web --host 0.0.0.0 --cert box.pem --key box.key --token-file web.token",
    )
)
def web(
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", description="Where to listen.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(ge=0, le=65535, description="0 takes any free one.")] = 9748,
    cert: Annotated[
        Path | None, typer.Option(metavar="FILE", description="A TLS certificate.")
    ] = None,
    key: Annotated[
        Path | None,
        typer.Option(metavar="FILE", description="Its key, unless --cert holds that too."),
    ] = None,
    insecure_http: Annotated[
        bool, typer.Option("--insecure-http", description="Do without TLS, though not on loopback.")
    ] = False,
    names: Annotated[
        list[str] | None,
        typer.Option(
            "--name", metavar="HOST", description="Another name of this box. May be repeated."
        ),
    ] = None,
    token_file: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", description="Keeps the link valid across restarts. Made if missing."
        ),
    ] = None,
    config: ConfigOption = None,
) -> None:
    """Serve the guard's page and the zone editor, until Ctrl-C."""
    from coopd.config.load import load
    from coopd.web.access import Access, token_in
    from coopd.web.site import whole_site

    if key and not cert:
        raise CoopdError("--key goes with --cert")
    if not (cert or insecure_http or _is_loopback(host)):
        raise CoopdError(
            f"on {host}, others on the network could read the token and the pictures; "
            "give --cert and --key, or accept that with --insecure-http"
        )
    load(config)
    access = Access(token_in(token_file) if token_file else None, names=[host, *(names or ())])
    serve(whole_site(config, access), access, host, port, (cert, key) if cert else None)


def serve(
    site: Flask,
    access: Access,
    host: str,
    port: int,
    tls: tuple[Path, Path | None] | None = None,
) -> None:
    """Print the link with its token, and serve the site until Ctrl-C or SIGTERM."""
    from coopd.serving import serving

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with serving(site, host, port, tls) as port, suppress(KeyboardInterrupt):
        shown = socket.gethostname() if host in ("0.0.0.0", "::") else host
        shown = f"[{shown}]" if ":" in shown else shown
        if _is_loopback(host):
            tunnel = f"ssh -L {port}:{shown}:{port} {socket.gethostname()}"
            notice(f"From another computer, first run: {tunnel}")
        notice("Open this link, and press Ctrl-C here when you are done:")
        print(f"http{'s' * bool(tls)}://{shown}:{port}/?token={access.token}", flush=True)
        while True:
            time.sleep(1)


def _is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ipaddress.ip_address(host).is_loopback
    return host.lower() == "localhost"
