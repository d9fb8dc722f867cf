"""A camera's address, split into what may be shown and what only FFmpeg may see."""

import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import quote, unquote

from coopd.api.sinks import read_secret
from coopd.config.sources import SourceConfig
from coopd.errors import CoopdError
from coopd.text import masked

# The last `@` ends the password, so that one may be typed as it is.
_URL = re.compile(r"(?P<scheme>\w+)://(?:(?P<login>.*)@)?(?P<host>[^/?#]*)(?P<rest>.*)")
_HOST = r"(?:[\w.-]+|\[[\w:.%]+\])(?::[0-9]{1,5})?"
# But one that follows a `NAME=` in the path belongs to that value.
_URL_WITH_VALUES = re.compile(
    rf"(?P<scheme>\w+)://(?:(?P<login>[^/?#]*)@)?(?P<host>{_HOST})"
    r"(?P<rest>[/?][^@]*(?:pass|pwd|user|token|key)\w*=.*@.*)",
    re.IGNORECASE,
)
_ENCODED = re.compile(r"(?:[\w.~!$&'()*+,;=:-]|%[0-9A-Fa-f]{2})*", re.ASCII)


@dataclass(frozen=True)
class Address:
    """A camera's URL or device path, with its secrets."""

    shown: str
    """Scheme and host alone: some makers put the password in the path."""
    url: str = field(repr=False)
    secrets: tuple[str, ...] = field(default=(), repr=False)
    """Each spelling of the password, longest first."""
    is_malformed: bool = False

    @property
    def is_device(self) -> bool:
        return self.url.startswith("/")

    @classmethod
    def parse(cls, text: str, password: str | None = None) -> Self:
        """Split a URL or a device path.

        A password in the URL is read as percent-encoded if it can be, and else as it stands.
        """
        parts = _URL_WITH_VALUES.fullmatch(text) or _URL.fullmatch(text)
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
        is_malformed = not re.fullmatch(_HOST, host)
        # Wherever a slip of the finger could have put a password in the host's place, it is hidden.
        is_doubtful = (
            is_malformed
            or re.search(r"[/?#].*=", parts["login"] or "")
            or (parts["login"] and "@" in rest)
            or (":" in host and not parts["login"] and re.search("[:@]", rest))
        )
        shown, url = "***" if is_doubtful else host, f"{scheme}://{login}{host}{rest}"
        return cls(f"{scheme}://{shown}", url, longest_first, is_malformed)

    @classmethod
    def of(cls, source: SourceConfig) -> Self:
        """A source's address, with the password from its credential if it names one."""
        assert source.camera is not None
        password = read_secret(None, source.password_credential)
        return cls.parse(source.camera.get_secret_value(), password)

    def masked(self, text: str) -> str:
        """The text with this address's secrets replaced by `***`."""
        return masked(text, self.secrets)


def _plain(text: str) -> str:
    return unquote(text, errors="surrogateescape") if _ENCODED.fullmatch(text) else text


def _quoted(text: str) -> str:
    return quote(text, safe="", errors="surrogateescape")
