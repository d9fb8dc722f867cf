"""The daemon's side of one camera: it stores what the worker reports."""

import time
from collections import deque
from typing import Any

from coopd.daemon.camera.live_recording import LiveRecording
from coopd.daemon.health import DEGRADED, OFFLINE
from coopd.daemon.ipc.snapshot import LiveJpeg, SourceStatus, State
from coopd.daemon.linking import Linking
from coopd.daemon.picture_cache import CROP_S, PictureCaches, without_crops
from coopd.daemon.settings import RunSettings
from coopd.daemon.workers.messages import (
    CameraHealth,
    CameraSetup,
    Found,
    Opened,
    Reconfigure,
    Reconfigured,
    SendPictures,
)
from coopd.daemon.workers.process import WorkerProcess
from coopd.daemon.workers.runner import Runner
from coopd.daemon.write_queue import WriteQueue
from coopd.linking.tracklet import by_id
from coopd.records import ClipRecord, ShotOffer
from coopd.store.entries import SourceFault

WIND_DOWN_S = 4.0
"""How long a worker gets to finish its passages."""
VIEWING_S, MAX_PICTURES = 3.0, 16
"""Pictures come for this long after a command last asked for them, and are then forgotten."""
AS_IT_RUNS = {"zones", "lines", "time_zone", "plugins", "fov_deg", "camera_pitch_deg", "camera"}
"""The source's keys that need no new worker. Its address is compared apart, with its password."""


class CameraRunner(Runner[CameraSetup]):
    """Supervises a camera's worker, and holds its pictures and its health."""

    def __init__(
        self,
        source: str,
        threads: int,
        settings: RunSettings,
        queue: WriteQueue,
        caches: PictureCaches,
        linking: Linking,
    ) -> None:
        setup = CameraSetup(*settings.of([source]), source=source, threads=threads)
        super().__init__(source, [source], setup, settings, queue)
        self._address = settings.cameras[source]
        self._caches, self._linking = caches, linking
        self._recording: LiveRecording | None = None
        self._reconnects = 0
        self._pictures: deque[LiveJpeg] = deque(maxlen=MAX_PICTURES)
        self._viewed_until: dict[float, float] = {}
        """When each viewer's request expires, by the interval that it asked for."""

    def stands_in_for(self, successor: Runner[Any]) -> bool:
        """Whether this runner can stay through a reload. If so, it takes on the new settings.

        New zones and plugin settings go to the running worker, so that its stream survives. A
        camera in trouble starts afresh: that is how an operator accepts a moved view.
        """
        has_fault = any(self._health.get(self.label, kind) for kind in (OFFLINE, DEGRADED))
        is_failing = self._quarantined or self._health.plugin_faults.get(self.label)
        if not isinstance(successor, CameraRunner) or successor.label != self.label:
            return False
        if has_fault or is_failing or self.pid is None:
            return False
        if successor._fixed_at_start() != self._fixed_at_start():
            return False
        self.setup, self.settings = successor.setup, successor.settings
        return True

    def status(self) -> list[SourceStatus]:
        verdict, figures = self._health.verdict(self.label), self.figures
        state: State = verdict.state or ("online" if figures.pace == 1 else "overloaded")
        if not verdict.is_blind and (self.is_stalled or self._recording is None):
            state = "stalled" if self.is_stalled else "starting"
        return [
            SourceStatus(
                self.label,
                "camera",
                self._address.shown,
                state,
                verdict.problem,
                self.pid,
                self.restarts,
                figures,
                blind=verdict.is_blind or state in ("stalled", "starting"),
                reconnects=self._reconnects,
            )
        ]

    def pictures(self, after: float, every_s: float) -> list[LiveJpeg]:
        """The pictures that arrived after a moment. Asking keeps them coming. Any thread may."""
        self._viewed_until[every_s] = time.monotonic() + VIEWING_S
        return [each for each in list(self._pictures) if each.arrived > after]

    def _serve(self, worker: WorkerProcess) -> None:
        in_force, sending = self.setup.toml, SendPictures(None)
        try:
            while not (self.stopping.is_set() or self._is_due()):
                if (toml := self.setup.toml) != in_force:
                    worker.send(Reconfigure(in_force := toml))
                viewers = self._viewed_until.copy().items()
                asked = (every_s for every_s, until in viewers if time.monotonic() < until)
                if sending != (wanted := SendPictures(min(asked, default=None))):
                    worker.send(sending := wanted)
                if sending.every_s is None:
                    self._pictures.clear()
                self._health.review_store()
                self._step(worker)
            self._wind_down(worker, WIND_DOWN_S)
        finally:
            self._pictures.clear()
            self._close_recording()

    def _on_loss(self, cause: str, silent_s: float, *, by_plugin: bool) -> None:
        message = f"the worker {cause}"
        self._health.open(SourceFault(self.label, OFFLINE, "", ("no_worker",), message, silent_s))

    def _handle(self, worker: WorkerProcess, report: object) -> None:
        recording = self._recording
        match report:
            case Opened(stream):
                self._recording = LiveRecording(stream, self._queue)
            case Found() if recording:
                self._record(recording, report)
            case Reconfigured(provenance) if recording:
                recording.continue_under(provenance)
            case ClipRecord() if recording:
                recording.keep_clip(report, self.settings.config.privacy)
            case CameraHealth(fault):
                self._set_health(fault)
            case LiveJpeg():
                self._pictures.append(report)

    def _record(self, recording: LiveRecording, found: Found) -> None:
        privacy, (crops, stills, urgent_stills) = self.settings.config.privacy, self._caches
        offers = [record for record in found.records if isinstance(record, ShotOffer)]
        with crops.mutex, stills.mutex, urgent_stills.mutex:  # Or a sink could miss a picture.
            kept = found.records if privacy.keep_crops else without_crops(found.records)
            recording.add(kept, found.time_s, found.origin)
            for offer in offers:
                passage_id = recording.passage_id(offer.passage) or 0
                crops.hold(passage_id, offer if offer.jpeg_base64 else None, CROP_S)
            for number, jpeg in found.stills.items():
                if event := recording.event(number):
                    cache = urgent_stills if event[1].urgent else stills
                    cache.hold(event[0], jpeg, 60 * privacy.still_minutes)
        self._linking.hear(self.label, by_id(found.tracklets, recording.passage_id), time.time())
        self._health.plugin_faults[self.label] = recording.plugin_faults
        if found.last:
            self._close_recording()

    def _set_health(self, fault: SourceFault | None) -> None:
        """Replace the camera's open fault with the one that its worker reports."""
        for kind in OFFLINE, DEGRADED:
            if (old := self._health.get(self.label, kind)) is None:
                continue
            if fault and fault.kind == kind and (kind == OFFLINE or fault.reasons == old.reasons):
                continue
            self._health.close(self.label, kind)
            self._reconnects += kind == OFFLINE
        if fault:
            self._health.open(fault)

    def _close_recording(self) -> None:
        if self._recording:
            self._recording.close()
        self._recording, self._health.plugin_faults = None, {}

    def _fixed_at_start(self) -> object:
        """What it takes a new worker to change."""
        config = self.settings.config
        detectors = [
            config.plugins.tables.get(name or "")
            for name in (config.models.people, config.models.face_detector)
        ]
        loaded = config.places, config.models, detectors, config.tracking, config.privacy.body_only
        reading = config.sources[self.label].model_dump(exclude=AS_IT_RUNS)
        # The frames in a clip's buffer must not outlast the terms on which they were taken.
        privacy, hidden = config.privacy, config.view(self.label).zones_of("privacy")
        buffered = privacy.keep_clips and (privacy.pixelate_faces, hidden)
        return self._address, reading, config.daemon, loaded, buffered
