"""Connections to the fleet's PostgreSQL server. No message made here quotes its URL."""

import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import parse_qsl, unquote, urlsplit

from sqlalchemy import URL, Connection, create_engine
from sqlalchemy.exc import ArgumentError, DBAPIError

from coopd.errors import CoopdError
from coopd.store.fleet import schema

PATIENCE = {
    "connect_timeout": "10",
    "keepalives_idle": "10",
    "tcp_user_timeout": "20000",
}
"""libpq's own defaults would wait hours for a server that has lost power."""

# The last `@` ends the password, so that one may be typed as it is.
_URL = re.compile(r"postgres(?:ql)?(?:\+psycopg)?://(?:(?P<login>.*)@)?(?P<place>.*)")
_FORM = "the database's URL should look like postgresql://USER@HOST:5432/NAME"


def parse(text: str, password: str | None = None) -> URL:
    """A PostgreSQL URL for SQLAlchemy, with default timeouts. `password` overrides its own."""
    parts = _URL.fullmatch(text.strip())
    if parts is None or not text.strip().isprintable():
        raise CoopdError(_FORM)
    if re.search(r"[?&]\w*password=", text):
        raise CoopdError(f"{_FORM}, with any password after the user: USER:PASSWORD@HOST")
    user, _, typed = (parts["login"] or "").partition(":")
    try:
        place = urlsplit(f"//{parts['place']}")
        port = place.port
    except ValueError:
        raise CoopdError(_FORM) from None
    return URL.create(
        "postgresql+psycopg",
        unquote(user) or None,
        password or unquote(typed) or None,
        place.hostname,
        port,
        unquote(place.path[1:]) or None,
        PATIENCE | dict(parse_qsl(place.query)),
    )


class Server:
    """The fleet's PostgreSQL server."""

    def __init__(self, url: str, password: str | None = None) -> None:
        try:
            self._engine = create_engine(parse(url, password), pool_size=1, pool_pre_ping=True)
        except ImportError:
            fix = f"{sys.executable} -m pip install 'psycopg[binary]'"
            raise CoopdError(f"PostgreSQL needs its driver; install it with {fix}") from None
        except ArgumentError:
            raise CoopdError(_FORM) from None

    def connect(self) -> Connection:
        """A connection from the pool."""
        return self._engine.connect()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """The fleet, for the same queries as one store."""
        with self.explained(), self.connect() as db:
            db.execution_options(postgresql_readonly=True)
            if not schema.is_present(db):
                raise CoopdError("no box has copied its results to this database yet")
            yield db

    @contextmanager
    def explained(self) -> Iterator[None]:
        """Turn the driver's errors into one-line messages."""
        try:
            yield
        except DBAPIError as error:
            # Later lines may quote a row.
            cause = " ".join(str(error.orig).partition("\n")[0].split())
            raise CoopdError(f"cannot use the database: {cause}") from None
