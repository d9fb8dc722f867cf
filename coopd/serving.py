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
    """Serve the app from other threads, and yield the port. `tls` is a certificate and its key.

    A client that stalls in its TLS handshake holds up the others for `CLIENT_WAIT_S`.
    """
    server = Server((host, port), app, THREADS, request_queue_size=64, timeout=CLIENT_WAIT_S)
    server.max_request_header_size, server.shutdown_timeout = MAX_HEADER_BYTES, 1
    vars(server)["error_log"] = lambda *message, **more: None  # Or bad clients fill the log.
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
