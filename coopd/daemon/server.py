"""The daemon's Unix socket. Its group may ask for the status; only its owner may do more."""

import os
import socket
import socketserver
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, get_type_hints

from coopd.daemon.channel import Channel, checked
from coopd.daemon.control import OPERATIONS, SOCKET, Reply, Request, socket_address
from coopd.daemon.snapshot import Picture, Snapshot
from coopd.errors import CoopdError
from coopd.store.database import identity
from coopd.store.writer import Writer

SOCKET_MODE = 0o660
MAX_CLIENTS = 16
CLIENT_WAIT_S = 10.0
"""A client that is silent, or does not read, for this long is dropped."""


class Service:
    """Answers requests from other threads. The writer's lock shows that any old socket is dead."""

    def __init__(
        self,
        writer: Writer,
        status: Callable[[], Snapshot],
        changed: Callable[[], None],
        pictures: Callable[[str, float], list[Picture]],
    ) -> None:
        self._writer, self._status, self._changed, self._pictures = (
            writer,
            status,
            changed,
            pictures,
        )
        self._path = writer.state_dir / SOCKET
        self._server = self._listen()

    def keep_listening(self) -> None:
        """Make the socket again if it was deleted, once the writer has the folder back."""
        if identity(self._path) != self._identity and not self._writer.is_displaced:
            with suppress(OSError):
                old, self._server = self._server, self._listen()
                old.shutdown()
                old.server_close()

    def close(self) -> None:
        if identity(self._path) == self._identity:
            self._path.unlink(missing_ok=True)
        self._server.shutdown()
        self._server.server_close()

    def _listen(self) -> "_Server":
        self._path.unlink(missing_ok=True)
        with socket_address(self._writer.state_dir) as address:
            server = _Server(address, self._reply)
        self._path.chmod(SOCKET_MODE)
        self._identity = identity(self._path)
        threading.Thread(target=server.serve_forever, name="socket", daemon=True).start()
        return server

    def _reply(self, channel: Channel, uid: int) -> Reply:
        try:
            request: Request = channel.receive(Request, CLIENT_WAIT_S)
            if request.operation == "status":
                return Reply(self._status())
            if request.operation == "pictures":
                asked = checked(tuple[str, float], request.arguments)
                if not _is_owner(uid):
                    return Reply(
                        error="only root and the daemon's user may see its pictures; use sudo"
                    )
                return Reply(self._pictures(*asked))
            kinds = get_type_hints(OPERATIONS[request.operation]).values()
            arguments = list(map(checked, kinds, request.arguments))
        except (ValueError, KeyError, RecursionError):
            return Reply(error="the daemon does not understand; restart it after an upgrade")
        if not _is_owner(uid):
            return Reply(error="only the daemon's own user and root may change what is stored")
        try:
            return Reply(getattr(self._writer, request.operation)(*arguments))
        except CoopdError as error:
            return Reply(error=str(error))
        finally:
            self._changed()


class _Server(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True
    request_queue_size = 64

    def __init__(self, address: str, reply: Callable[[Channel, int], Reply]) -> None:
        super().__init__(address, socketserver.BaseRequestHandler)
        self._reply = reply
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


def _is_owner(uid: int) -> bool:
    return uid in {0, os.geteuid()}


def _peer_uid(connection: socket.socket) -> int:
    layout = struct.Struct("iII")
    _, uid, _ = layout.unpack(
        connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, layout.size)
    )
    return int(uid)
