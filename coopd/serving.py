"""Runs a Flask application on Cheroot, for the metrics and for the site."""

import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cheroot.ssl.builtin import BuiltinSSLAdapter
from cheroot.wsgi import Server
from flask import Flask

from coopd.errors import CoopdError

THREADS = 16
CLIENT_WAIT_S = 5
MAX_HEADER_BYTES = 64 << 10


@contextmanager
def serving(
    app: Flask, host: str, port: int, tls: tuple[Path, Path | None] | None = None
) -> Iterator[int]:
    """Serve from other threads, and give the port. `tls` is a certificate and its key."""
    server = Server((host, port), app, THREADS, request_queue_size=64, timeout=CLIENT_WAIT_S)
    server.max_request_header_size, server.shutdown_timeout = MAX_HEADER_BYTES, 1
    vars(server)["error_log"] = lambda *message, **more: None  # Each odd client would get a line.
    try:
        if tls:
            certificate, key = tls
            server.ssl_adapter = BuiltinSSLAdapter(
                str(certificate), str(key or certificate), private_key_password=""
            )
    except (OSError, ssl.SSLError) as error:
        files = " or ".join(str(each) for each in tls or () if each)
        fix = "each should be a readable PEM file, with no passphrase"
        raise CoopdError(f"cannot use {files}: {error.strerror}; {fix}") from None
    try:
        server.prepare()
    except OSError as error:
        raise CoopdError(f"cannot listen on {host} port {port}: {error}") from None
    threading.Thread(target=server.serve, name="http", daemon=True).start()
    try:
        yield int(server.bind_addr[1])
    finally:
        server.stop()
