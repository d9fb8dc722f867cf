"""Frames in, records out: the whole analysis, as both the daemon and `coopd analyze` run it."""

import hashlib
import importlib.metadata
import json
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from coopd.ahead import ahead
from coopd.api import EYES, FACE, OCCLUSION, SKELETON, Frame, Key, Person
from coopd.config.schema import Config
from coopd.engine.analysis import Analysis
from coopd.engine.guard import Meter
from coopd.engine.overload import tracking_pace
from coopd.engine.plan import Plan, Step
from coopd.engine.tracking_stage import track
from coopd.models.choice import needed_models
from coopd.models.cpus import available_cpus
from coopd.records import Provenance, Record
from coopd.sources.decode import read_frames
from coopd.store import score_file
from coopd.tracking.results import TrackedFrame

TRACK_AHEAD = 4
"""About the frames between two detector passes, so that the analyzers work during one."""


class Pipeline:
    """Loads the plugins and models once, then serves one stream after another."""

    def __init__(
        self, config: Config, only: Sequence[str] = (), threads: int | None = None
    ) -> None:
        from coopd.perception.people import create_detector
        from coopd.tracking.factory import TrackerFactory

        self.plan = plan = Plan(config, only)
        self.meter = Meter()
        self._config = config
        self._site_score = partial(score_file.load, config.places.state_dir)
        self._overlaps = (threads or available_cpus()) > 1
        self._version = importlib.metadata.version("coopd")
        from_plugins = (backend.name for backend in plan.backends.values())
        self._model_names = (*from_plugins, *(model.name for model in needed_models(config)))
        detector = plan.create_backend("people") or create_detector(config, threads)
        self._trackers = TrackerFactory(config, detector, threads)
        self._models: dict[Key[Any], Callable[[Person], Any]] = {}
        if plan.wants(SKELETON):
            from coopd.perception.skeleton import SkeletonReader

            self._models[SKELETON] = SkeletonReader(config).read
        if plan.wants(FACE):
            from coopd.engine.stills import face_reader

            faces = face_reader(plan)
            faces.load_details(eyes=plan.provides(EYES), hands=plan.provides(OCCLUSION))
            self._models[FACE] = faces.read

    def read(self, file: Path, source: str | None = None) -> Generator[Frame, None, None]:
        """A file's frames for `run`, which may lack some that it would pass over."""
        zones = self._config.view(source).zones
        return read_frames(file, zones, rate_hz=self._config.tracking.rate_hz)

    def run(
        self,
        frames: Iterable[Frame],
        source: str | None = None,
        *,
        pace: Callable[[], float] | None = None,
        watch: Callable[[TrackedFrame], None] | None = None,
        crops: bool = False,
        extra: Sequence[Step] = (),
    ) -> Iterator[Record]:
        """Analyse one stream.

        A camera gives a `pace`, which falls under 1 when the box cannot keep up. For a file,
        tracking runs ahead on another core, so `frames` may be read in another thread. `watch`
        sees each tracked frame, and `extra` analyzers run after the configured ones. `crops` puts
        the picture in each `ShotOffer` even where the store is not to keep it.
        """
        view = self._config.view(source)
        analysis = Analysis(
            [*self.plan.steps(source), *extra],
            self._models,
            view,
            meter=self.meter,
            broken=self.plan.broken,
            keep_crops=crops or self._config.privacy.keep_crops,
            pace=pace,
            site_score=self._site_score,
        )

        with closing(self._track(frames, pace, watch)) as tracked:
            if self._overlaps and pace is None:
                with closing(ahead(tracked, TRACK_AHEAD)) as early:
                    yield from analysis.run(early)
            else:
                yield from analysis.run(tracked)

    def _track(
        self,
        frames: Iterable[Frame],
        pace: Callable[[], float] | None,
        watch: Callable[[TrackedFrame], None] | None,
    ) -> Generator[TrackedFrame, None, None]:
        def share() -> float:
            return tracking_pace(pace()) if pace else 1.0

        for tracked in track(frames, self._trackers.create, self._config.tracking.rate_hz, share):
            if watch:
                watch(tracked)
            yield tracked

    def provenance(self, source: str | None) -> Provenance:
        """The digest covers all that shapes this source's results, and no camera address."""
        config, view = self._config, self._config.view(source)
        shaping = {
            "models": config.models.model_dump(),
            "tracking": config.tracking.model_dump(),
            "score": self._site_score(),
            "camera": [view.fov_deg, view.camera_pitch_deg],
            "zones": [[z.name, z.role, z.polygon, sorted(z.silences)] for z in view.zones],
            "plugins": {s.analyzer.name: s.settings.model_dump() for s in self.plan.steps(source)},
        }
        digest = hashlib.sha256(json.dumps(shaping, sort_keys=True, default=str).encode())
        roles: dict[str, str] = {zone.name: zone.role for zone in view.zones}
        return Provenance(self._version, digest.hexdigest()[:12], self._model_names, roles)
