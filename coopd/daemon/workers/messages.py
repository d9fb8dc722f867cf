"""The messages between the daemon and a worker: first the orders, then the worker's reports."""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from coopd.daemon.ipc.snapshot import LiveJpeg, WorkerStats
from coopd.delivery.driver import DeliveryStats
from coopd.linking.tracklet import Tracklet
from coopd.records import ClipRecord, Provenance, Record
from coopd.store.entries import FileEntry, SourceFault, StreamInfo, Stretch


@dataclass(frozen=True)
class Setup:
    """The first order, whose type says what the worker is for."""

    toml: str = field(repr=False)
    """The configuration. Its file is not read again, as it may have been edited since."""
    config_file: str | None
    quarantined: dict[str, str] = field(default_factory=dict)
    """Analyzers to leave out, each with how it took a worker down."""


@dataclass(frozen=True, kw_only=True)
class CameraSetup(Setup):
    """Watch one camera."""

    source: str
    threads: int
    type: Literal["camera"] = "camera"


@dataclass(frozen=True, kw_only=True)
class FilesSetup(Setup):
    """Analyse the watched folders' files."""

    threads: int
    niceness: int = 0
    type: Literal["files"] = "files"


@dataclass(frozen=True, kw_only=True)
class SinkSetup(Setup):
    """Feed one sink."""

    name: str
    suspect: str | None = None
    """The message that the sink's last worker was sending when it was lost."""
    type: Literal["sink"] = "sink"


@dataclass(frozen=True)
class SinkCheck(Setup):
    """Only check the enabled sinks, and name them."""

    type: Literal["sink_check"] = "sink_check"


AnySetup = Annotated[CameraSetup | FilesSetup | SinkSetup | SinkCheck, Field(discriminator="type")]


@dataclass(frozen=True)
class Claims:
    """Which of a folder's footage is whose. Files that carry on from some go to the same worker."""

    workers: int = 1
    own: list[StreamInfo] = field(default_factory=list)
    """What this worker last read, and may have kept its stream open for."""
    others: list[StreamInfo] = field(default_factory=list)
    """The same, of the other workers."""
    busy: list[StreamInfo] = field(default_factory=list)
    """What they are reading now."""


@dataclass(frozen=True)
class Analyse:
    """One folder's turn: the worker does as many of its files as the turn allows."""

    entries: list[FileEntry]
    again: list[str]
    """Those to analyse even if they have results."""
    claims: Claims = field(default_factory=Claims)


@dataclass(frozen=True)
class SendPictures:
    """A camera's worker is to send `LiveJpeg`s at this interval."""

    every_s: float | None
    """`None` stops them."""


@dataclass(frozen=True)
class Reconfigure:
    """A camera's worker is to take up these settings, and keep its stream."""

    toml: str = field(repr=False)


@dataclass(frozen=True)
class Loaded:
    """The worker has loaded its plugins and models, and is ready."""

    analyzers: tuple[str, ...] = ()
    main_thread: int = 0
    """The id of the thread that calls the analyzers."""
    sinks: dict[str, str] = field(default_factory=dict)
    """Where each sends, in answer to `SinkCheck`."""
    type: Literal["loaded"] = "loaded"


@dataclass(frozen=True)
class Refused:
    """The configuration cannot be used."""

    cause: str
    type: Literal["refused"] = "refused"


@dataclass(frozen=True)
class Reading:
    """The worker has turned to this file, which is the suspect should it die."""

    file: str
    analysing: bool
    """Otherwise it is only finding out what the file is."""
    type: Literal["reading"] = "reading"


@dataclass(frozen=True)
class SetAside:
    """A file of the order was not analysed: it is bad, or it has changed."""

    file: str
    cause: str | None
    """Why it is bad; `None` if it no longer has the size and time that the order gave."""
    type: Literal["set_aside"] = "set_aside"


@dataclass(frozen=True)
class Known:
    """The file's content has results already."""

    file: str
    content: str
    type: Literal["known"] = "known"


@dataclass(frozen=True)
class Claimed:
    """The files of its order that the worker takes. What it does not name is free for others."""

    own: list[StreamInfo]
    refused: list[str]
    """Files that carry on from another worker's."""
    type: Literal["claimed"] = "claimed"


@dataclass(frozen=True)
class Analysed:
    """Results to store. The worker then waits for a null, which says that it may go on."""

    stretch: Stretch
    tracklets: list[Tracklet]
    type: Literal["analysed"] = "analysed"


@dataclass(frozen=True)
class TurnOver:
    """The worker has finished with its order."""

    type: Literal["turn_over"] = "turn_over"


@dataclass(frozen=True)
class StatsReport:
    """A heartbeat with the worker's statistics. Only the thread that does the work sends it."""

    figures: WorkerStats
    type: Literal["beat"] = "beat"


@dataclass(frozen=True)
class Opened:
    """A camera's stream has begun."""

    stream: StreamInfo
    type: Literal["opened"] = "opened"


@dataclass(frozen=True)
class Reconfigured:
    """The open stream goes on under other settings."""

    provenance: Provenance
    type: Literal["reconfigured"] = "reconfigured"


@dataclass(frozen=True)
class Found:
    """A camera's records since the last message."""

    records: list[Annotated[Record, Field(discriminator="type")]]
    time_s: float
    last: bool = False
    origin: float | None = None
    """The date of a camera's second 0, as estimated now."""
    stills: dict[int, str] = field(default_factory=dict, repr=False)
    """Of the events that are new, by their numbers: JPEGs in base64."""
    tracklets: list[Tracklet] = field(default_factory=list)
    type: Literal["found"] = "found"


@dataclass(frozen=True)
class CameraHealth:
    """What is wrong with the camera from now on, if anything."""

    fault: SourceFault | None
    type: Literal["sight"] = "sight"


@dataclass(frozen=True)
class SinkStatsReport:
    """A sink's heartbeat, with its statistics."""

    stats: DeliveryStats
    outage: str | None
    """Why the receiver cannot be reached."""
    type: Literal["sink_beat"] = "sink_beat"


@dataclass(frozen=True)
class Sending:
    """The message that a sink is sending, which is the suspect should it die. `None` after it."""

    key: str | None
    type: Literal["sending"] = "sending"


@dataclass(frozen=True)
class CropWanted:
    """Asks for a face crop. The answer is the passage's `ShotOffer`, or null."""

    passage: int
    type: Literal["crop_wanted"] = "crop_wanted"


@dataclass(frozen=True)
class StillWanted:
    """Asks for a still. The answer is the event's JPEG in base64, or null."""

    event: int
    type: Literal["still_wanted"] = "still_wanted"


@dataclass(frozen=True)
class EarlyWanted:
    """Asks for the changes that the store is holding back.

    The answer is a list of `EarlyChange`.
    """

    after: int
    type: Literal["early_wanted"] = "early_wanted"


_OfFiles = Reading | SetAside | Known | Claimed | Analysed | TurnOver
_OfCameras = Opened | Reconfigured | Found | CameraHealth | LiveJpeg | ClipRecord
_OfSinks = SinkStatsReport | Sending | CropWanted | StillWanted | EarlyWanted
WorkerReport = Annotated[
    Loaded | Refused | StatsReport | _OfFiles | _OfCameras | _OfSinks,
    Field(discriminator="type"),
]
