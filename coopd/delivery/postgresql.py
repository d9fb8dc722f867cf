"""Copies events and passages to a PostgreSQL database that many boxes share.

It is a part of coopd, since it copies the store's own tables. It is only switched on and set up as
a plugin is.
"""

import re
from typing import Self

from pydantic import model_validator

from coopd.api import hookimpl
from coopd.api.sink import BaseSink, SinkSettings, SiteName
from coopd.api.sinks import Credential, Secret, read_secret

COOPD_API = 1
ENABLED_BY_DEFAULT = False

_URL = re.compile(
    r"postgres(?:ql)?://(?:.*@)?(?P<host>(?:\[[\w:.]+\]|[\w.-]*)(?::\d+)?)(?P<name>/[^?@]*)?(?:\?[^@]*)?"
)


class PostgresqlSettings(SinkSettings):
    site: SiteName
    """This box's name in the fleet. Unlike a host's name, it must never change."""
    url: Secret
    """`postgresql://USER@HOST/NAME`, with any of libpq's options after a `?`."""
    password_credential: Credential | None = None
    """The systemd credential that holds the user's password."""

    @model_validator(mode="after")
    def _is_a_url(self) -> Self:
        url = self.url.get_secret_value()
        if not _URL.fullmatch(url) or re.search(r"[?&]\w*password=", url):
            raise ValueError("`url` should look like postgresql://USER[:PASSWORD]@HOST:5432/NAME")
        return self

    @property
    def destination(self) -> str:
        return _URL.sub(r"postgresql://\g<host>\g<name>", self.url.get_secret_value(), count=1)


class Postgresql(BaseSink[PostgresqlSettings]):
    """Names the database. `copies.CopyDriver` does the copying."""

    name = "postgresql"
    settings_model = PostgresqlSettings

    def __init__(self, settings: PostgresqlSettings) -> None:
        super().__init__(settings)
        self.url = settings.url.get_secret_value()
        self.password = read_secret(None, settings.password_credential)


@hookimpl
def coopd_sinks() -> list[type[Postgresql]]:
    return [Postgresql]
