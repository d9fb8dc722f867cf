"""The daemon's side of one camera: it stores what the worker reports."""

import time
from contextlib import suppress

from coopd.daemon.crops import CropShelf, without_crops
from coopd.daemon.keeper import Keeper
from coopd.daemon.messages import Found, Health, Opened, Reconfigure, Reconfigured
from coopd.daemon.process import WorkerLostError, WorkerProcess
from coopd.daemon.runner import Runner
from coopd.daemon.settings import RunSettings
from coopd.daemon.snapshot import SourceStatus, State
from coopd.store.entries import Fault

WIND_DOWN_S = 4.0
"""How long a worker gets to finish its passages."""
HEALTH_KINDS: dict[str, State] = {"source_offline": "offline", "source_degraded": "degraded"}


class CameraRunner(Runner):
    def __init__(
        self, source: str, threads: int, settings: RunSettings, keeper: Keeper, shelf: CropShelf
    ) -> None:
        setup = settings.setup([source], threads=threads, camera=source)
        super().__init__(source, [source], setup, settings, keeper)
        self._address = settings.cameras[source]
        self._shelf = shelf
        self._stream: int | None = None
        self._reconnects = 0

    def stands_in_for(self, successor: Runner) -> bool:
        """New zones and plugin settings go to the running worker, so that its stream survives.

        A reload of a camera in trouble starts afresh: that is how an operator accepts a moved view.
        """
        is_troubled = self._benched_until or self.faults or self.pid is None
        if successor.setup.camera != self.label or is_troubled:
            return False
        if _fixed_at_start(successor, self.label) != _fixed_at_start(self, self.label):
            return False
        self.setup, self.settings = successor.setup, successor.settings
        return True

    def status(self) -> list[SourceStatus]:
        fault, figures = self._fault_of(self.label), self.figures
        state: State = "online" if figures.pace == 1 else "overloaded"
        if fault and fault.kind in HEALTH_KINDS:
            state = HEALTH_KINDS[fault.kind]
        elif self.is_stalled:
            state = "stalled"
        elif self._stream is None:
            state = "starting"
        return [
            SourceStatus(
                self.label,
                "camera",
                self._address.shown,
                state,
                fault.message if fault else None,
                self.pid,
                self.restarts,
                figures,
                reconnects=self._reconnects,
            )
        ]

    def _serve(self, worker: WorkerProcess) -> None:
        in_force = self.setup.toml
        try:
            while not (self.stopping.is_set() or self._is_due()):
                if (toml := self.setup.toml) != in_force:
                    worker.send(Reconfigure(in_force := toml))
                self._handle(self._receive(worker))
            worker.terminate()
            deadline = time.monotonic() + WIND_DOWN_S
            with suppress(WorkerLostError):
                while time.monotonic() < deadline:
                    self._handle(self._receive(worker))
        finally:
            self._close_stream()

    def _on_loss(self, cause: str, *, by_plugin: bool) -> None:
        message = f"the worker {cause}"
        self._open_fault(Fault(self.label, "source_offline", "", ("no_worker",), message))

    def _handle(self, report: object) -> None:
        self._shelf.expire()
        match report:
            case Opened(stream):
                self._stream = self._store(lambda writer: writer.open_stream(stream))
            case Found(records, time_s, last, origin) if (stream_id := self._stream) is not None:
                self._shelf.hold(stream_id, records)
                kept = (
                    records if self.settings.config.privacy.keep_crops else without_crops(records)
                )
                self._store(lambda writer: writer.apply(stream_id, kept, time_s, origin))
                if last:
                    self._close_stream()
            case Reconfigured(made) if (old_id := self._stream) is not None:
                self._stream = self._store(lambda writer: writer.continue_stream(old_id, made))
            case Health(fault):
                self._set_health(fault)

    def _set_health(self, fault: Fault | None) -> None:
        for kind in HEALTH_KINDS:
            if (old := self.faults.get((self.label, kind, ""))) is None:
                continue
            is_offline = kind == "source_offline"
            if fault and fault.kind == kind and (is_offline or fault.reasons == old.reasons):
                continue
            self._close_fault(self.label, kind)
            self._reconnects += is_offline
        if fault:
            self._open_fault(fault)

    def _close_stream(self) -> None:
        if (stream_id := self._stream) is not None:
            self._store(lambda writer: writer.close_stream(stream_id))
            self._stream = None


def _fixed_at_start(runner: Runner, source: str) -> object:
    """What it takes a new worker to change."""
    config, address = runner.settings.config, runner.settings.cameras[source]
    detectors = [
        config.plugins.tables.get(name or "")
        for name in (config.models.people, config.models.face_detector)
    ]
    loaded = config.places, config.models, detectors, config.tracking, config.privacy.body_only
    return address, config.daemon, loaded
