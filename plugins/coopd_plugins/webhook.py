"""Posts events to a URL, signed as the Standard Webhooks specification describes."""

import base64
import hmac
import time
from contextlib import closing, suppress
from email.utils import parsedate_to_datetime
from http import HTTPStatus
from typing import Self
from urllib.parse import SplitResult, quote, unquote_to_bytes, urlsplit

from pydantic import Field, model_validator

from coopd.api import CoopdError, hookimpl
from coopd.api.sinks import (
    AlertSettings,
    Credential,
    Message,
    RefusedError,
    Secret,
    Sink,
    TlsSettings,
    UnreachableError,
    read_secret,
)

COOPD_API = 1
ENABLED_BY_DEFAULT = False

MIN_KEY_BYTES = 24
OF_THE_RECEIVER = {
    HTTPStatus.UNAUTHORIZED,
    HTTPStatus.NOT_FOUND,
    HTTPStatus.METHOD_NOT_ALLOWED,
    HTTPStatus.GONE,
    HTTPStatus.TOO_MANY_REQUESTS,
    HTTPStatus.BAD_GATEWAY,
    HTTPStatus.SERVICE_UNAVAILABLE,
}
"""Answers that say nothing about the message, so that trying the next one is of no use."""


def parse_url(text: str) -> SplitResult:
    """Parse an HTTP(S) URL. The `ValueError` never quotes it, as it may hold a secret."""
    with suppress(ValueError):  # Its message would quote the text.
        url = urlsplit(text.strip())
        # A later `@` means that a `/`, `?` or `#` in the password has cut the host short.
        is_whole = "@" not in url.path + url.query + url.fragment
        if url.scheme in ("http", "https") and url.hostname and url.port != 0 and is_whole:
            return url
    raise ValueError("`url` should look like https://HOST/PATH; percent-encode any password or @")


def parse_key(text: str) -> bytes:
    """Decode a base64 signing key, with or without its `whsec_` prefix."""
    with suppress(ValueError):
        key = base64.b64decode(text.strip().removeprefix("whsec_"), validate=True)
        if len(key) >= MIN_KEY_BYTES:
            return key
    raise ValueError(
        f"`secret` should be {MIN_KEY_BYTES} bytes or more in base64; "
        "make one with `openssl rand -base64 32`"
    )


def seconds_to_wait(retry_after: str) -> float:
    """Parse a Retry-After header, in seconds or as a date. Anything else gives 0."""
    with suppress(ValueError, OverflowError):
        if retry_after.strip().isdecimal():
            return float(retry_after)
        return parsedate_to_datetime(retry_after).timestamp() - time.time()
    return 0.0


def signature(key: bytes, message_id: str, timestamp: str, body: bytes) -> str:
    """The `webhook-signature` header: an HMAC-SHA256 of the id, timestamp and body."""
    digest = hmac.digest(key, f"{message_id}.{timestamp}.".encode() + body, "sha256")
    return f"v1,{base64.b64encode(digest).decode()}"


class WebhookSettings(AlertSettings, TlsSettings):
    url: Secret | None = None
    """Only its host is ever shown, since the path is often a token."""
    url_credential: Credential | None = None
    secret: Secret | None = None
    """The signing key that the receiver shares."""
    secret_credential: Credential | None = None
    timeout_s: float = Field(default=15.0, gt=0, le=20)

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        for name, parse in ("url", parse_url), ("secret", parse_key):
            value = getattr(self, name)
            if (value is None) == (getattr(self, f"{name}_credential") is None):
                raise ValueError(f"give either `{name}` or `{name}_credential`")
            if value is not None:
                parse(value.get_secret_value())
        return self

    @property
    def destination(self) -> str:
        if self.url is None:
            return f"the URL in the credential {self.url_credential}"
        url = parse_url(self.url.get_secret_value())
        return f"{url.scheme}://{url.netloc.rpartition('@')[2]}"


class Webhook(Sink[WebhookSettings]):
    """A sink that posts each message as signed JSON.

    It uses no proxy and follows no redirect, so a message goes to the configured host alone.
    """

    name = "webhook"
    settings_model = WebhookSettings

    def __init__(self, settings: WebhookSettings) -> None:
        super().__init__(settings)
        try:
            self._url = parse_url(read_secret(settings.url, settings.url_credential) or "")
            self._key = parse_key(read_secret(settings.secret, settings.secret_credential) or "")
        except ValueError as error:
            raise CoopdError(str(error)) from None
        self._tls = settings.tls_context() if self._url.scheme == "https" else None

    def send(self, message: Message) -> None:
        status, retry_after = self._post(message)
        if 300 <= status < 400:
            raise UnreachableError(
                f"it answered {status}; redirects are not followed, so fix `url`"
            )
        if status in OF_THE_RECEIVER:
            cause = f"it answered {status} {HTTPStatus(status).phrase}"
            raise UnreachableError(cause, retry_after_s=seconds_to_wait(retry_after))
        if not 200 <= status < 300:
            raise RefusedError(f"it answered {status}")

    def _post(self, message: Message) -> tuple[int, str]:
        from http.client import HTTPConnection, HTTPException, HTTPSConnection

        url, timeout_s, body = self._url, self.settings.timeout_s, message.to_json()
        host = url.netloc.rpartition("@")[2]
        connection = (
            HTTPSConnection(host, timeout=timeout_s, context=self._tls)
            if self._tls
            else HTTPConnection(host, timeout=timeout_s)
        )
        target = f"{url.path or '/'}?{url.query}" if url.query else url.path or "/"
        with closing(connection):
            try:
                connection.connect()
            except OSError as error:
                raise UnreachableError(f"cannot connect: {error.strerror or error}") from None
            try:
                headers = self._headers(message.id, body)
                connection.request("POST", quote(target, safe="%/?:=&+,;$!*'()"), body, headers)
                response = connection.getresponse()
                return response.status, response.getheader("retry-after", "")
            except (OSError, HTTPException) as error:
                # Only the kind of error: its text may be whatever the receiver sent back.
                raise RefusedError(f"it gave no answer ({type(error).__name__})") from None

    def _headers(self, message_id: str, body: bytes) -> dict[str, str]:
        timestamp = str(int(time.time()))
        headers = {
            "content-type": "application/json",
            "user-agent": "coopd",
            "webhook-id": message_id,
            "webhook-timestamp": timestamp,
            "webhook-signature": signature(self._key, message_id, timestamp, body),
        }
        if self._url.username is not None:
            login = unquote_to_bytes(f"{self._url.username}:{self._url.password or ''}")
            headers["authorization"] = f"Basic {base64.b64encode(login).decode()}"
        return headers


@hookimpl
def coopd_sinks() -> list[type[Webhook]]:
    return [Webhook]
