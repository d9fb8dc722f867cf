"""What the daemon and a worker say to each other."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from coopd.daemon.snapshot import Figures
from coopd.delivery.courier import Standing
from coopd.records import Record
from coopd.store.entries import Fault, Stream


@dataclass(frozen=True)
class Setup:
    """The first order. The file is not read again, as it may have been edited since."""

    toml: str = field(repr=False)
    config_file: str | None
    threads: int
    camera: str | None = None
    """The source to watch. Without one, the worker waits for files."""
    niceness: int = 0
    benched: tuple[str, ...] = ()
    """Analyzers to leave out, as they took a worker down."""
    list_sinks: bool = False
    """Only check the enabled sinks, and name them."""
    sink: str | None = None
    """Run this sink, and load no model."""
    suspect: str | None = None
    """The message that the sink's last worker was sending when it was lost."""


@dataclass(frozen=True)
class Describe:
    source: str
    file: str
    stamp: tuple[int, int]
    earlier: str | None
    """The fingerprint of what was last stored under this name."""
    type: Literal["describe"] = "describe"


@dataclass(frozen=True)
class Analyse:
    stream: Stream
    stamp: tuple[int, int]
    type: Literal["analyse"] = "analyse"


Order = Annotated[Describe | Analyse, Field(discriminator="type")]


@dataclass(frozen=True)
class Loaded:
    analyzers: tuple[str, ...]
    sinks: dict[str, str] = field(default_factory=dict)
    """Where each sends, in answer to `list_sinks`."""
    type: Literal["loaded"] = "loaded"


@dataclass(frozen=True)
class Refused:
    """The configuration, or the file, cannot be used."""

    cause: str
    type: Literal["refused"] = "refused"


@dataclass(frozen=True)
class Changed:
    """The file no longer has the size and time that the order gave."""

    type: Literal["changed"] = "changed"


@dataclass(frozen=True)
class Beat:
    """A sign of life, sent only by the thread that does the work."""

    figures: Figures
    type: Literal["beat"] = "beat"


@dataclass(frozen=True)
class Described:
    stream: Stream
    supersedes: str | None
    type: Literal["described"] = "described"


@dataclass(frozen=True)
class Opened:
    stream: Stream
    type: Literal["opened"] = "opened"


@dataclass(frozen=True)
class Found:
    """All of a file's records, or a camera's since the last message."""

    records: list[Annotated[Record, Field(discriminator="type")]]
    time_s: float
    last: bool = False
    origin: float | None = None
    """The date of a camera's second 0, as reckoned now."""
    type: Literal["found"] = "found"


@dataclass(frozen=True)
class Health:
    """What is wrong with the camera from now on, if anything."""

    fault: Fault | None
    type: Literal["health"] = "health"


@dataclass(frozen=True)
class SinkBeat:
    standing: Standing
    outage: str | None
    """Why the receiver cannot be reached."""
    type: Literal["sink_beat"] = "sink_beat"


@dataclass(frozen=True)
class Sending:
    key: str | None
    type: Literal["sending"] = "sending"


@dataclass(frozen=True)
class CropWanted:
    """The answer is the passage's `ShotOffer`, or null."""

    stream: int
    number: int
    type: Literal["crop_wanted"] = "crop_wanted"


_OfPipelines = Changed | Beat | Described | Opened | Found | Health
Report = Annotated[
    Loaded | Refused | _OfPipelines | SinkBeat | Sending | CropWanted,
    Field(discriminator="type"),
]
