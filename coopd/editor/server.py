"""Serves the editor on loopback. The link works once, and is then swapped for a session key."""

import base64
import json
import secrets
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from importlib import resources
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlsplit

from coopd.api import Frame
from coopd.editor.rewrite import read_zones, save_zones
from coopd.errors import CoopdError
from coopd.export.drawing import ZONE_COLOURS
from coopd.pictures import jpeg_bytes

MAX_BODY_BYTES = 1 << 20
PICTURE_SIDE_PX = 1920
ASSETS = {"/editor.js": "text/javascript", "/editor.css": "text/css"}
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}
LINK_USED = "This link is wrong, or has been used. Run `coopd zones edit` again for a new one."


class Editor(ThreadingHTTPServer):
    def __init__(
        self, file: Path, source: str, frame: Frame, port: int, on_save: Callable[[], None]
    ) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self._file, self._source, self._on_save = file, source, on_save
        self._jpeg = base64.b64encode(jpeg_bytes(frame.rgb(frame.fit(PICTURE_SIDE_PX)))).decode()
        self._lock = threading.Lock()
        self._token: str | None = secrets.token_urlsafe()
        self._key = secrets.token_urlsafe()
        self.url = f"http://127.0.0.1:{self.server_port}/?token={self._token}"

    def redeem(self, token: str) -> str | None:
        """The session's key, for the first who brings the token."""
        with self._lock:
            if self._token is None or not _same(token, self._token):
                return None
            self._token = None
            return self._key

    def admits(self, key: str) -> bool:
        return _same(key, self._key)

    def state(self) -> dict[str, Any]:
        return {
            "source": self._source,
            "picture": f"data:image/jpeg;base64,{self._jpeg}",
            "colours": ZONE_COLOURS,
            "zones": read_zones(self._file, self._source),
        }

    def save(self, request: Any) -> None:
        """`before` is what the page started from, so that no edit made meanwhile is undone."""
        with self._lock:
            if request["before"] != read_zones(self._file, self._source):
                raise CoopdError("the zones were changed in the file meanwhile; reload the page")
            save_zones(self._file, self._source, request["zones"])
        self._on_save()


class _Handler(BaseHTTPRequestHandler):
    server: Editor
    timeout = 30

    def do_GET(self) -> None:
        path, query = self._target()
        if path in ASSETS:
            self._send(HTTPStatus.OK, _asset(path[1:]), ASSETS[path])
        elif key := self.server.redeem(query.get("token", "")):
            self._send(HTTPStatus.SEE_OTHER, "", Location=f"/?key={key}")
        elif not self.server.admits(query.get("key", "")):
            self._send(HTTPStatus.FORBIDDEN, LINK_USED)
        elif path == "/zones":
            self._answer(self.server.state)
        else:
            self._send(HTTPStatus.OK, _asset("editor.html"), "text/html")

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        if not self.server.admits(self._target()[1].get("key", "")):
            self._send(HTTPStatus.FORBIDDEN, LINK_USED)
        elif not length.isdecimal() or int(length) > MAX_BODY_BYTES:
            self._send(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, "The zones may take 1 MiB at most.")
        else:
            self._answer(lambda: self.server.save(json.loads(self.rfile.read(int(length)))))

    def log_message(self, *arguments: Any) -> None:
        """The request lines hold the key, so none is logged."""

    def _target(self) -> tuple[str, dict[str, str]]:
        parts = urlsplit(self.path)
        return parts.path, {name: values[0] for name, values in parse_qs(parts.query).items()}

    def _answer(self, work: Callable[[], object]) -> None:
        try:
            self._send(HTTPStatus.OK, json.dumps(work()), "application/json")
        except (CoopdError, OSError, ValueError, LookupError, TypeError, RecursionError) as error:
            self._send(HTTPStatus.BAD_REQUEST, str(error))

    def _send(self, status: HTTPStatus, text: str, kind: str = "text/plain", **extra: str) -> None:
        body = text.encode(errors="replace")
        content = {"Content-Type": f"{kind}; charset=utf-8", "Content-Length": str(len(body))}
        self.send_response(status)
        for name, value in (HEADERS | content | extra).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def _same(given: str, secret: str) -> bool:
    return secrets.compare_digest(given.encode(errors="replace"), secret.encode())


def _asset(name: str) -> str:
    return (resources.files("coopd.editor") / name).read_text("utf-8")
