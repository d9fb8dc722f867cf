"""For writing a sink, which sends events out of the box."""

from coopd.api.connections import Credential, Secret, TlsSettings, read_secret
from coopd.api.messages import Event, Message, ReadyShot, RetractedEvent, SourceState
from coopd.api.sink import AlertSettings, RefusedError, Sink, UnreachableError
from coopd.api.spelling import BUILT_IN_KINDS

__all__ = [
    "BUILT_IN_KINDS",
    "AlertSettings",
    "Credential",
    "Event",
    "Message",
    "ReadyShot",
    "RefusedError",
    "RetractedEvent",
    "Secret",
    "Sink",
    "SourceState",
    "TlsSettings",
    "UnreachableError",
    "read_secret",
]
