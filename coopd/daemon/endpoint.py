"""Serves `/metrics` and `/health` over HTTP."""

import json
import socket
import socketserver
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from prometheus_client.exposition import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from coopd.daemon.metrics import Collector, problems
from coopd.daemon.snapshot import Snapshot
from coopd.errors import CoopdError

MAX_CLIENTS = 16
CLIENT_WAIT_S = 5.0


@contextmanager
def listening(
    address: tuple[str, int], state_dir: Path, snapshot: Callable[[], Snapshot]
) -> Iterator[None]:
    collector = Collector(state_dir, snapshot)
    try:
        server = _Server(address, collector, snapshot)
    except OSError as error:
        raise CoopdError(
            f"cannot serve metrics on {address[0]} port {address[1]}: {error.strerror}; "
            "change [metrics] host or port"
        ) from error
    with server:
        threading.Thread(target=server.serve_forever, name="metrics", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


class _Server(socketserver.ThreadingTCPServer):
    allow_reuse_address = daemon_threads = True

    def __init__(
        self, address: tuple[str, int], collector: Collector, snapshot: Callable[[], Snapshot]
    ) -> None:
        self.address_family = socket.AF_INET6 if ":" in address[0] else socket.AF_INET
        super().__init__(address, _Handler)
        self.collector, self.snapshot = collector, snapshot
        self._places = threading.Semaphore(MAX_CLIENTS)

    def verify_request(self, request: Any, client_address: Any) -> bool:
        return self._places.acquire(blocking=False)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            with suppress(OSError):
                super().finish_request(request, client_address)
        finally:
            self._places.release()


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    timeout = CLIENT_WAIT_S

    def do_GET(self) -> None:
        match self.path.partition("?")[0]:
            case "/health":
                found = problems(self.server.snapshot())
                body = json.dumps({"healthy": not found, "problems": found}).encode()
                status = HTTPStatus.SERVICE_UNAVAILABLE if found else HTTPStatus.OK
                self._answer(status, "application/json", body + b"\n")
            case "/metrics":
                try:
                    body = generate_latest(self.server.collector)
                except CoopdError:
                    self.send_error(HTTPStatus.SERVICE_UNAVAILABLE, "The store cannot be read")
                else:
                    self._answer(HTTPStatus.OK, CONTENT_TYPE_PLAIN_0_0_4, body)
            case _:
                self.send_error(HTTPStatus.NOT_FOUND, "Try /metrics or /health")

    def log_message(self, *arguments: Any, **more: Any) -> None:
        """A line for each scrape would drown the log."""

    def _answer(self, status: HTTPStatus, content_type: str, body: bytes) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)
