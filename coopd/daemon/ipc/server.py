"""The daemon's Unix socket. Its group may see the status and acknowledge; its owner may do more."""

import os
import pwd
import socket
import socketserver
import struct
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from typing import Any, get_type_hints

from coopd.daemon.ipc.control import OPERATIONS, SOCKET, Reply, Request, socket_address
from coopd.daemon.ipc.snapshot import LiveJpeg, Snapshot
from coopd.daemon.picture_cache import PictureCaches
from coopd.daemon.workers.channel import Channel, checked
from coopd.errors import CoopdError
from coopd.store.database import identity
from coopd.store.entries import Erasure, Signature
from coopd.store.writer import Writer

SOCKET_MODE = 0o660
MAX_CLIENTS = 16
CLIENT_WAIT_S = 10.0
"""A client that is silent, or does not read, for this long is dropped."""


class Service:
    """Serves the socket, with a thread for each request.

    It deletes any old socket: holding the writer's lock shows that no daemon is behind it.
    """

    def __init__(
        self,
        writer: Writer,
        caches: PictureCaches,
        status: Callable[[], Snapshot],
        changed: Callable[[], None],
        pictures: Callable[[str, float, float], list[LiveJpeg]],
    ) -> None:
        self._writer, self._caches = writer, caches
        self._status, self._changed, self._pictures = status, changed, pictures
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
        """Remove the socket, and stop serving."""
        if identity(self._path) == self._identity:
            self._path.unlink(missing_ok=True)
        self._server.shutdown()
        self._server.server_close()

    def _listen(self) -> _Server:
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
            if request.operation in ("pictures", "still"):
                return self._show(request, uid)
            kinds = get_type_hints(OPERATIONS[request.operation]).values()
            arguments = list(map(checked, kinds, request.arguments, strict=False))
        except ValueError, KeyError, RecursionError:
            return Reply(error="the daemon does not understand; restart it after an upgrade")
        if not _is_owner(uid) and request.operation != "acknowledge":
            return Reply(error="only the daemon's own user and root may change what is stored")
        return self._change(request.operation, [_signed_by_peer(each, uid) for each in arguments])

    def _show(self, request: Request, uid: int) -> Reply:
        if not _is_owner(uid):
            return Reply(error="only root and the daemon's user may see its pictures; use sudo")
        if request.operation == "still":
            return Reply(self._caches.still(*checked(tuple[int], request.arguments)))
        return Reply(self._pictures(*checked(tuple[str, float, float], request.arguments)))

    def _change(self, operation: str, arguments: list[Any]) -> Reply:
        try:
            return Reply(getattr(self._writer, operation)(*arguments))
        except CoopdError as error:
            return Reply(error=str(error))
        finally:
            if any(isinstance(each, Erasure) and not each.dry_run for each in arguments):
                self._caches.clear()  # Anyone's picture may show the erased.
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


def _signed_by_peer(argument: object, uid: int) -> object:
    """A member of the group signs with their own login, whatever name they give."""
    if not isinstance(argument, Signature) or _is_owner(uid):
        return argument
    with suppress(KeyError):
        return replace(argument, by=pwd.getpwuid(uid).pw_name)
    return replace(argument, by=f"user {uid}")


def _is_owner(uid: int) -> bool:
    return uid in {0, os.geteuid()}


def _peer_uid(connection: socket.socket) -> int:
    layout = struct.Struct("iII")
    _, uid, _ = layout.unpack(
        connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, layout.size)
    )
    return int(uid)
