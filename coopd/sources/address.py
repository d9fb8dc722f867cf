"""A camera's address, split into what may be shown and what only FFmpeg may see."""

import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote, unquote

from coopd.api import read_secret
from coopd.config.sources import SourceConfig
from coopd.errors import CoopdError

# The last `@` ends the password, so that one may be typed as it is.
_URL = re.compile(r"(?P<scheme>\w+)://(?:(?P<login>.*)@)?(?P<host>[^/?#]*)(?P<rest>.*)")
_ENCODED = re.compile(r"(?:[\w.~!$&'()*+,;=:-]|%[0-9A-Fa-f]{2})*", re.ASCII)


@dataclass(frozen=True)
class Address:
    shown: str
    """Scheme and host alone: some makers put the password in the path."""
    url: str = field(repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """Each spelling of the password, longest first."""

    @classmethod
    def parse(cls, text: str, password: str | None = None) -> Self:
        """A password in the URL is read as percent-encoded if it can be, and else as it stands."""
        parts = _URL.fullmatch(text)
        if parts is None:
            return cls(text, text)
        scheme, host, rest = parts["scheme"].lower(), parts["host"], parts["rest"]
        user, _, typed = (parts["login"] or "").partition(":")
        if password and not user:
            raise CoopdError("`password_credential` needs a user in the URL: rtsp://USER@host/path")
        password = password or _plain(typed)
        login = f"{_quoted(_plain(user))}:{_quoted(password)}@" if user or password else ""
        secrets = {typed, password, _quoted(password), rest if "=" in rest else ""} - {""}
        longest_first = tuple(sorted(secrets, key=len, reverse=True))
        return cls(f"{scheme}://{host}", f"{scheme}://{login}{host}{rest}", longest_first)

    @classmethod
    def of(cls, source: SourceConfig) -> Self:
        assert source.camera is not None
        password = read_secret(None, source.password_credential)
        return cls.parse(source.camera.get_secret_value(), password)

    def masked(self, text: str) -> str:
        for secret in self.secrets:
            text = text.replace(secret, "***")
        return text


def _plain(text: str) -> str:
    return unquote(text, errors="surrogateescape") if _ENCODED.fullmatch(text) else text


def _quoted(text: str) -> str:
    return quote(text, safe="", errors="surrogateescape")
