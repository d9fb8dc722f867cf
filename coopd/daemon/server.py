"""The daemon's Unix socket. Its group may ask for the status; only its owner may change things."""

import os
import socket
import socketserver
import struct
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, get_type_hints

from coopd.daemon.channel import Channel, checked
from coopd.daemon.control import OPERATIONS, SOCKET, Reply, Request, socket_address
from coopd.daemon.snapshot import Snapshot
from coopd.errors import CoopdError
from coopd.store.writer import Writer

SOCKET_MODE = 0o660
MAX_CLIENTS = 16
CLIENT_WAIT_S = 10.0
"""A client that is silent, or does not read, for this long is dropped."""


@contextmanager
def serving(
    writer: Writer, status: Callable[[], Snapshot], changed: Callable[[], None]
) -> Iterator[None]:
    """Answer requests from other threads. The writer's lock shows that any old socket is dead."""
    path = writer.state_dir / SOCKET
    path.unlink(missing_ok=True)
    with socket_address(writer.state_dir) as address:
        server = _Server(address, writer, status, changed)
    with server:
        path.chmod(SOCKET_MODE)
        threading.Thread(target=server.serve_forever, name="socket", daemon=True).start()
        try:
            yield
        finally:
            path.unlink(missing_ok=True)
            server.shutdown()


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(
        self,
        address: str,
        writer: Writer,
        status: Callable[[], Snapshot],
        changed: Callable[[], None],
    ) -> None:
        super().__init__(address, socketserver.BaseRequestHandler)
        self._writer, self._status, self._changed = writer, status, changed
        self._places = threading.Semaphore(MAX_CLIENTS)

    def process_request(self, request: Any, client_address: Any) -> None:
        if self._places.acquire(timeout=CLIENT_WAIT_S / 4):
            super().process_request(request, client_address)
        else:
            self.shutdown_request(request)

    def finish_request(self, request: Any, client_address: Any) -> None:
        try:
            request.settimeout(CLIENT_WAIT_S)
            channel = Channel(request)
            with suppress(OSError):
                channel.send(self._reply(channel, _peer_uid(request)))
        finally:
            self._places.release()

    def _reply(self, channel: Channel, uid: int) -> Reply:
        try:
            request: Request = channel.receive(Request, CLIENT_WAIT_S)
            if request.operation == "status":
                return Reply(self._status())
            kinds = get_type_hints(OPERATIONS[request.operation]).values()
            arguments = list(map(checked, kinds, request.arguments))
        except (ValueError, KeyError, RecursionError):
            return Reply(error="the daemon does not understand; restart it after an upgrade")
        if uid not in {0, os.geteuid()}:
            return Reply(error="only the daemon's own user and root may change what is stored")
        try:
            return Reply(getattr(self._writer, request.operation)(*arguments))
        except CoopdError as error:
            return Reply(error=str(error))
        finally:
            self._changed()


def _peer_uid(connection: socket.socket) -> int:
    layout = struct.Struct("iII")
    _, uid, _ = layout.unpack(
        connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, layout.size)
    )
    return int(uid)
