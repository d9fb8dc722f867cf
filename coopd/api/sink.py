"""The classes that a sink derives from. Each sink runs in a process of its own."""

import re
import socket
from collections.abc import Sequence
from typing import Annotated, ClassVar

from pydantic import Field

from coopd.api.messages import Message, SourceState
from coopd.api.settings import Settings
from coopd.api.spelling import Kinds
from coopd.vocabulary import BLINDING_KINDS

SiteName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,63}$")]


def _host_name() -> str:
    return re.sub(r"[^A-Za-z0-9_-]", "_", socket.gethostname().partition(".")[0])[:63]


class SinkSettings(Settings):
    site: SiteName = Field(default_factory=_host_name)
    """What the receiver calls this box."""

    @property
    def destination(self) -> str:
        """Where the results go, without any secret. `status` and `privacy` show it."""
        return "a place that the plugin does not name"


class AlertSettings(SinkSettings):
    """The settings that every sink has. Derive yours from it, with a property `destination`."""

    kinds: Kinds = Field(default_factory=list)
    """Only events of these kinds; `shot_ready` counts as one. Empty: all."""
    health: bool = True
    """With `kinds`, send as well the events that say that a source is not being watched."""
    sources: list[str] = Field(default_factory=list)
    """Only these sources. Empty: all."""
    cooldown_s: float = Field(default=0.0, ge=0)
    """Skip an event that starts this soon after the last one sent of its source and kind."""
    late_s: float = Field(default=120.0, gt=0)
    """Mark what happened longer ago than this as late."""
    crops: bool = False
    """Send the face's picture with `shot_ready`."""
    pictures: bool = False
    """Send a camera's still, with the person boxed, when an event opens."""
    remind_s: float = Field(default=120.0, ge=1)
    """Send an urgent event again after this long, unless it is acknowledged or marked false."""
    reminders: int = Field(default=5, ge=0, le=1000)
    """At most this many times."""

    def wants(self, kind: str, source: str) -> bool:
        takes_events = bool(set(self.kinds) - {"shot_ready"})
        is_implied = self.health and takes_events and kind in BLINDING_KINDS
        is_wanted = is_implied or kind in (self.kinds or [kind])
        return is_wanted and source in (self.sources or [source])


class UnreachableError(Exception):
    """The receiver takes nothing at present. Every message waits, in order."""

    def __init__(self, *args: object, retry_after_s: float = 0.0) -> None:
        super().__init__(*args)
        self.retry_after_s = retry_after_s
        """How long the receiver has asked to be left alone."""


class RefusedError(Exception):
    """The receiver did not take this message. It is tried again later, and the others go on."""


class BaseSink[S: SinkSettings]:
    name: ClassVar[str]
    """Its name in the configuration: `[plugins.NAME]`."""
    settings_model: ClassVar[type[SinkSettings]]

    def __init__(self, settings: S) -> None:
        """Read secrets here, but do not connect. A `CoopdError` refuses the configuration."""
        self.settings = settings


class Sink[S: AlertSettings](BaseSink[S]):
    """Gets each message at least once. A call that takes over a minute counts as a crash."""

    settings_model: ClassVar[type[AlertSettings]] = AlertSettings

    def open(self) -> None:
        """Connect. After an `UnreachableError`, `close` is called, and later this again."""

    def send(self, message: Message) -> None:
        """Return only once the receiver has it. Any unforeseen exception counts as a refusal."""
        raise NotImplementedError

    def refresh(self, sources: Sequence[SourceState]) -> None:
        """Called about once a second while open."""

    def close(self) -> None:
        """Disconnect. It is also called after an `open` that failed."""
