"""Frames in, records out: the whole analysis, as both the daemon and `coopd analyze` run it."""

import hashlib
import importlib.metadata
import json
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from coopd.api import Box, Frame, Key, Person
from coopd.api.backends import PeopleDetector
from coopd.api.readings import EYES, FACE, OCCLUSION, SKELETON
from coopd.api.sinks import AlertSettings
from coopd.config.schema import Config
from coopd.engine.analysis import Analysis
from coopd.engine.budget import Budget
from coopd.engine.guard import GuardedDetector, Meter, PluginFault
from coopd.engine.plan import Plan, PlannedAnalyzer
from coopd.engine.stream import Stream
from coopd.engine.tracking_stage import TrackingStage
from coopd.linking.collector import TrackletCollector
from coopd.models.choice import needed_models
from coopd.models.cpus import available_cpus
from coopd.records import Provenance, Record
from coopd.sources.decode import read_frames
from coopd.store import score_file
from coopd.store.camera_file import CameraFile
from coopd.tracking.results import TrackedFrame


class Pipeline:
    """Loads the plugins and models once, and opens any number of streams on them."""

    def __init__(
        self, config: Config, only: Sequence[str] = (), threads: int | None = None
    ) -> None:
        from coopd.perception.people import create_detector
        from coopd.tracking.factory import TrackerFactory

        self.plan = plan = Plan(config, only)
        self.meter = Meter()
        self._site_score = partial(score_file.load, config.places.state_dir)
        self._overlaps = (threads or available_cpus()) > 1
        self._version = importlib.metadata.version("coopd")
        from_plugins = (backend.name for backend in plan.backends.values())
        self._model_names = (*from_plugins, *(model.name for model in needed_models(config)))
        self.quarantined: Mapping[str, str] = {}
        """Analyzers to leave out, each with how it took a worker down."""
        if foreign := plan.create_backend("people"):
            foreign = GuardedDetector(config.models.people, foreign, lambda: self.meter)
        self.detector: PeopleDetector = foreign or create_detector(config, threads)
        self._trackers = TrackerFactory(config, self.detector, threads)
        self._models: dict[Key[Any], Callable[[Person], Any]] = {}
        self._load_readers()

    @property
    def config(self) -> Config:
        return self.plan.config

    def read(self, file: Path, source: str | None = None) -> Generator[Frame]:
        """A file's frames for `run`, which may lack some that it would pass over."""
        return read_frames(file, self.config.intake(source), rate_hz=self.config.tracking.rate_hz)

    def open(
        self,
        source: str | None,
        *,
        live: Budget | None = None,
        look_at: Sequence[Box] = (),
        extra: Sequence[PlannedAnalyzer] = (),
        zones_suspended: bool = False,
        saves_camera: bool = True,
    ) -> Stream:
        """Open a new stream.

        A camera brings its own budget in `live`, and in `look_at` the places where someone was last
        down. `extra` analyzers run after the configured ones. `zones_suspended` drops the zones,
        for a view other than the one that they were drawn on.
        """
        budget = live or Budget(self.config.tracking.rate_hz)
        view, state_dir = self.config.view(source), self.config.places.state_dir
        is_fixed = (
            source is not None and source in self.config.sources
        )  # Loose files are of any view.
        analysis = Analysis(
            [*self._steps(source), *extra],
            self._models,
            replace(view, zones=()) if zones_suspended else view,
            meter=self.meter,
            absent=self._absent(),
            keep_crops=self._keeps_crops(source, live=live is not None),
            budget=budget,
            site_score=self._site_score,
            camera_file=CameraFile(state_dir, str(source), saves_camera) if is_fixed else None,
        )
        tracking = TrackingStage(partial(self._trackers.create, look_at=look_at), budget)
        shared = self.meter, self._trackers, *self._trackers.networks, *self._models.values()
        stream = Stream(tracking, analysis, budget, shared, overlaps=self._overlaps)
        stream.tracklets = TrackletCollector() if source in self.config.tracking.linked else None
        return stream

    def run(
        self,
        frames: Iterable[Frame],
        source: str | None = None,
        *,
        extra: Sequence[PlannedAnalyzer] = (),
        watch: Callable[[TrackedFrame], None] | None = None,
        origin: float | None = None,
    ) -> Iterator[Record]:
        """Analyse some frames as a whole stream. They may be read in another thread.

        `origin` is the Unix time of their second 0, which by default is now.
        """
        stream = self.open(source, extra=extra, saves_camera=False)
        stream.analysis.calendar.mark(0.0, time.time() if origin is None else origin)
        stream.watch = watch
        yield from stream.process_all(frames)
        yield from stream.close()

    def reconfigure(self, config: Config, source: str, stream: Stream | None) -> None:
        """Apply other zones and plugins, to a camera's open stream too. The models stay."""
        importlib.invalidate_caches()  # A plugin may have been installed since.
        self.plan = Plan(config)
        self._load_readers()
        if stream:
            steps, crops = self._steps(source), self._keeps_crops(source, live=True)
            view = config.view(source)
            stream.analysis.configure(steps, self._models, view, self._absent(), keep_crops=crops)

    def provenance(self, source: str | None) -> Provenance:
        """The version, models, zones and configuration digest behind a source's results.

        The digest covers all that shapes those results, and no camera address.
        """
        config, view, intake = self.config, self.config.view(source), self.config.intake(source)
        shaping = {
            "models": config.models.model_dump(),
            "tracking": config.tracking.model_dump(exclude={"linked_sources"}),
            "score": self._site_score(),
            "camera": [view.fov_deg, view.camera_pitch_deg],
            "intake": [intake.rotate_deg, intake.aspect, intake.fps],
            "zones": [[z.name, z.role, z.polygon, sorted(z.silences)] for z in view.zones],
            "lines": view.lines,
            "armed": [view.time_zone, *(zone.armed for zone in view.zones)],
            "plugins": {s.analyzer.name: s.settings.model_dump() for s in self.plan.steps(source)},
        }
        digest = hashlib.sha256(json.dumps(shaping, sort_keys=True, default=str).encode())
        roles: dict[str, str] = {zone.name: zone.role for zone in view.zones}
        return Provenance(self._version, digest.hexdigest()[:12], self._model_names, roles)

    def _steps(self, source: str | None) -> list[PlannedAnalyzer]:
        return [s for s in self.plan.steps(source) if s.analyzer.name not in self.quarantined]

    def _absent(self) -> list[PluginFault]:
        broken = (
            PluginFault(name, "not_loaded", error[:400]) for name, error in self.plan.broken.items()
        )
        return [
            *broken,
            *(PluginFault(name, "crashed", why) for name, why in self.quarantined.items()),
        ]

    def _load_readers(self) -> None:
        plan = self.plan
        if plan.wants(SKELETON) and SKELETON not in self._models:
            from coopd.perception.skeleton import SkeletonReader

            self._models[SKELETON] = SkeletonReader(plan.config).read
        if plan.wants(FACE) and FACE not in self._models:
            from coopd.engine.stills import face_reader

            faces = face_reader(plan)
            faces.load_details(eyes=plan.provides(EYES), hands=plan.provides(OCCLUSION))
            self._models[FACE] = faces.read

    def _keeps_crops(self, source: str | None, *, live: bool) -> bool:
        """Whether face crops are wanted: for the store or, from a camera, for a sink."""
        sinks = map(self.plan.settings, self.plan.sinks if live else ())
        alerts = (each for each in sinks if isinstance(each, AlertSettings))
        wanted = any(each.crops and each.wants("shot_ready", source or "") for each in alerts)
        return wanted or self.config.privacy.keep_crops
