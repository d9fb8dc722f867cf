"""The running daemon's state, as `coopd status` gets it."""

from dataclasses import dataclass, field
from typing import Literal

State = Literal[
    "starting", "online", "overloaded", "degraded", "offline", "idle", "analysing", "stalled"
]


@dataclass(frozen=True)
class PluginStats:
    """A plugin's time and faults since the worker started."""

    seconds: float
    faults: int
    last_fault: str | None


@dataclass(frozen=True)
class WorkerStats:
    """A worker's own measurements. Counts run from its start; rates cover the last seconds."""

    frames: int = 0
    analysed_frames: int = 0
    dropped_frames: int = 0
    fps: float = 0.0
    analysed_fps: float = 0.0
    people_in_view: int = 0
    lag_s: float = 0.0
    """From a frame's arrival until the pipeline asked for the next: the worst of late."""
    pace: float = 1.0
    """Under 1, the pipeline is looking less often in order to keep up."""
    progress: float | None = None
    """The share of the current file that is done."""
    plugins: dict[str, PluginStats] = field(default_factory=dict)
    key_interval_s: float = 0.0
    """Between a camera's key frames."""


@dataclass(frozen=True)
class LiveJpeg:
    """A camera's frame, with `privacy` zones blanked, for a command that sets the camera up."""

    arrived: float
    """On the monotonic clock."""
    jpeg_base64: str = field(repr=False)
    type: Literal["picture"] = "picture"


@dataclass(frozen=True)
class SourceStatus:
    """The state of one camera or watched folder."""

    name: str
    kind: Literal["camera", "folder"]
    address: str
    """Safe to show."""
    state: State
    problem: str | None
    worker_pid: int | None
    worker_restarts: int
    figures: WorkerStats
    blind: bool = False
    """Nothing of it is being analysed. A `degraded` source may still see."""
    reconnects: int = 0
    file: str | None = None
    files_waiting: int = 0
    files_skipped: int = 0
    """Files whose names are not a video's."""


@dataclass(frozen=True)
class SinkStatus:
    """The state of one sink. Counts run from the start of its worker."""

    name: str
    destination: str
    """Safe to show."""
    state: Literal["starting", "online", "failing"] = "starting"
    problem: str | None = None
    waiting: int = 0
    delivered: int = 0
    given_up: int = 0


@dataclass(frozen=True)
class Snapshot:
    """The whole daemon's state at one moment."""

    pid: int
    uptime_s: float
    config_file: str | None
    reloads: int
    """How many have finished, refused or not."""
    reload_error: str | None
    """Why the last reload was refused."""
    store_error: str | None
    """Why results cannot be stored at present."""
    sources: list[SourceStatus]
    sinks: list[SinkStatus] = field(default_factory=list)
