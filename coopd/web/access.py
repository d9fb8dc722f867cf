"""Access control: token authentication, and defences against CSRF and DNS rebinding."""

import hmac
import ipaddress
import re
import secrets
import socket
from collections.abc import Iterable
from contextlib import suppress
from http import HTTPStatus
from pathlib import Path
from urllib.parse import urlsplit

from flask import Flask, Response, abort, g, request

from coopd.errors import CoopdError
from coopd.private_file import write_private

COOKIE_S = 365 * 86400
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "default-src 'self'; img-src 'self' blob: data:; media-src blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
NO_TOKEN = "This link is wrong, or no longer valid. Open the one that the command printed."


def token_in(file: Path) -> str:
    """Read the token from a file. If the file is missing, write a new token there first."""
    if not file.exists():
        write_private(file, f"{secrets.token_urlsafe()}\n".encode())
    token = file.read_text("utf-8-sig", "replace").strip()
    if not re.fullmatch(r"[A-Za-z0-9_.~-]{20,200}", token):
        raise CoopdError(
            f"{file} should hold 20 to 200 letters and digits; delete it for a new one"
        )
    return token


class Access:
    """Admits requests that have the token, come from the site's own pages and name this box.

    The link's token is swapped for a cookie; a program may send it as a bearer token instead. With
    `once`, the token works a single time. There are no accounts: all holders have equal rights.
    """

    def __init__(
        self, token: str | None = None, *, names: Iterable[str] = (), once: bool = False
    ) -> None:
        self.token, self._once = token or secrets.token_urlsafe(), once
        self._session = secrets.token_hex() if once else _digest(self.token)
        self._unspent = [True]
        """A list, because popping it is atomic."""
        own = socket.gethostname()
        self._names = {name.lower() for name in ("localhost", own, f"{own}.local", *names)}

    def protect(self, app: Flask) -> None:
        """Check every request to the app, and add the security headers to every response."""
        app.before_request(self._admit)
        app.after_request(self._finish)

    @property
    def _cookie(self) -> str:
        """The cookie's name.

        It holds the port, since browsers share cookies among a host's ports.
        """
        return f"coopd-{request.environ['SERVER_PORT']}"

    def _admit(self) -> None:
        if not self._is_ours(request.host):
            abort(HTTPStatus.FORBIDDEN, "This is not a name of the box. Allow it with --name.")
        if _is_cross_site():
            abort(HTTPStatus.FORBIDDEN, "Requests from other sites are refused.")
        if _same(request.cookies.get(self._cookie), self._session):
            return
        bearer = request.authorization.token if request.authorization else None
        if not _same(request.args.get("token") or bearer, self.token) or not self._spend():
            abort(HTTPStatus.FORBIDDEN, NO_TOKEN)
        g.is_new = not bearer

    def _spend(self) -> bool:
        with suppress(IndexError):
            return not self._once or self._unspent.pop()
        return False

    def _finish(self, response: Response) -> Response:
        response.headers.update(HEADERS)
        if g.get("is_new"):
            response.set_cookie(
                self._cookie,
                self._session,
                COOKIE_S,
                secure=request.is_secure,
                httponly=True,
                samesite="Lax",
            )
        return response

    def _is_ours(self, host: str) -> bool:
        """Whether `Host` is a name of this box, or any IP address: DNS rebinding needs a name."""
        with suppress(ValueError):
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        return False


def _is_cross_site() -> bool:
    """Whether another origin made the request, other than by following a link to a page."""
    headers = request.headers
    if request.method == "GET" and headers.get("Sec-Fetch-Dest", "document") == "document":
        return False
    if "Sec-Fetch-Site" in headers:
        return headers["Sec-Fetch-Site"] != "same-origin"
    return headers.get("Origin", f"//{request.host}").partition("//")[2] != request.host


def _digest(token: str) -> str:
    return hmac.new(token.encode(), b"session", "sha256").hexdigest()


def _same(given: str | None, secret: str) -> bool:
    return secrets.compare_digest((given or "").encode(errors="replace"), secret.encode())
