"""Dataclasses between processes, as one line of JSON each. Nothing received is ever executed."""

import json
import select
import socket
from dataclasses import asdict
from functools import cache
from typing import Any

from pydantic import TypeAdapter

MAX_MESSAGE_BYTES = 128 << 20
"""The largest is a file's results: this holds over 50,000 passages."""
READ_BYTES = 1 << 16


class Channel:
    """One end of a stream socket. When the other end has gone, calls raise `ConnectionError`."""

    def __init__(self, connection: socket.socket) -> None:
        self._connection = connection
        self._buffer = bytearray()
        self._readable = select.poll()
        self._readable.register(connection, select.POLLIN)

    def send(self, message: object) -> None:
        """Send a dataclass or any JSON value."""
        # Not pydantic's JSON, which refuses a file name that is not UTF-8.
        self._connection.sendall(json.dumps(message, default=asdict).encode() + b"\n")

    def receive(self, kind: Any, wait_s: float | None = None) -> Any:
        """The next message, checked against a type. Raises `TimeoutError` after a silence."""
        searched = 0
        while (end := self._buffer.find(b"\n", searched)) < 0:
            searched = len(self._buffer)
            if searched > MAX_MESSAGE_BYTES:
                raise ConnectionAbortedError(f"a message is over {MAX_MESSAGE_BYTES >> 20} MiB")
            if not self._readable.poll(None if wait_s is None else wait_s * 1000):
                raise TimeoutError
            data = self._connection.recv(READ_BYTES)
            if not data:
                raise ConnectionResetError("the other process has gone")
            self._buffer += data
        line = self._buffer[:end]
        del self._buffer[: end + 1]
        return checked(kind, json.loads(line))


def checked(kind: Any, value: object) -> Any:
    """Parsed JSON as an instance of a type. Raises `ValueError` if it is not one."""
    return _adapter(kind).validate_python(value)


@cache
def _adapter(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
