"""The daemon's side of one camera: it stores what the worker reports."""

import time
from contextlib import suppress

from coopd.daemon.crops import CropShelf, without_crops
from coopd.daemon.keeper import Keeper
from coopd.daemon.messages import Found, Health, Opened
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

    def can_stay(self, successor: Runner) -> bool:
        """Reloading is also how an operator accepts the view of a camera that was moved."""
        same_password = successor.settings.cameras.get(self.label) == self._address
        return super().can_stay(successor) and same_password and not self.faults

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
        try:
            while not (self.stopping.is_set() or self._is_due()):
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
