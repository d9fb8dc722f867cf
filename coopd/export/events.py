"""An event's footage, from its files or its kept clip, with `privacy` zones blanked."""

import itertools
import math
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import BinaryIO, Self

from coopd.api import Frame
from coopd.config.intake import Intake
from coopd.config.schema import Config
from coopd.errors import CoopdError
from coopd.export.shots import intake_for, original
from coopd.export.video import encode_video
from coopd.sources.decode import SAME_FRAME_S, read_frames
from coopd.store import chains, clips, queries
from coopd.store.database import Connection
from coopd.store.entries import StoredFile
from coopd.store.queries import Fields

STILL_AFTER_S = 2.0
"""An event starts at its first sign, often at the picture's edge: the still waits this long."""


@dataclass(frozen=True)
class EventFootage:
    """The video of one event. Times are seconds on the same timeline as its `start_s`."""

    event: Fields
    db: Connection
    config: Config
    clip: clips.Clip | None = None
    """Of a camera's event."""

    @classmethod
    def of(cls, db: Connection, event: Fields, config: Config) -> Self | None:
        """An event's footage, or `None` if it has neither a file nor a clip."""
        clip = None if event["file"] else clips.find(db, config.places.state_dir, event["id"])
        db.rollback()  # An export takes long, and must not make the journal grow.
        return cls(event, db, config, clip) if event["file"] or clip else None

    @property
    def origin(self) -> float:
        """The Unix time of second 0."""
        started = datetime.fromisoformat(self.event["started_at"])
        return started.timestamp() - float(self.event["start_s"])

    @property
    def still_s(self) -> float:
        """The moment that the still shows."""
        start_s, end_s = self.span_s(0.0)
        moment_s = min(start_s + STILL_AFTER_S, (start_s + end_s) / 2)
        return max(moment_s, self.clip.started_at - self.origin) if self.clip else moment_s

    def span_s(self, margin_s: float | None) -> tuple[float, float]:
        """The event's span with a margin on each side: by default 2 s, or all of a kept clip."""
        if margin_s is None:
            margin_s = math.inf if self.clip else STILL_AFTER_S
        end_s = math.inf if self.event["end_s"] is None else self.event["end_s"]
        return self.event["start_s"] - margin_s, end_s + margin_s

    def parts(self, start_s: float, end_s: float) -> Sequence[StoredFile]:
        """The original files that show a span."""
        stream_id = None if self.clip else queries.stream_of_event(self.db, self.event["id"])
        found = chains.footage_of(self.db, stream_id, start_s, end_s) if stream_id else ()
        self.db.rollback()
        return found

    def still(self) -> Frame:
        """One frame from shortly after the event's start."""
        with closing(self.frames(self.still_s, self.still_s + 1)) as frames:
            return next(frames)

    def write_clip(
        self, file: BinaryIO, margin_s: float | None = None, longest_s: float = math.inf
    ) -> None:
        """Encode the event as an MP4, ending at most `longest_s` after it starts."""
        start_s, end_s = self.span_s(margin_s)
        frames = self.frames(start_s, min(end_s, self.event["start_s"] + longest_s))
        encode_video(file, ((frame.time_s, frame.rgb()) for frame in frames))

    def frames(self, start_s: float, end_s: float) -> Generator[Frame]:
        """The frames of a span, each once or, if it falls between two, the next one."""
        last_s, indexes = -math.inf, itertools.count()
        for file, intake, offset_s in self._files(start_s, end_s):
            # The span may begin after the file's last frame, so reading starts a little early.
            with closing(read_frames(file, intake, max(start_s - offset_s - 1, 0))) as frames:
                for frame in frames:
                    time_s = offset_s + frame.time_s
                    if time_s > end_s and last_s > -math.inf:
                        return
                    if time_s > max(start_s - SAME_FRAME_S, last_s + SAME_FRAME_S):
                        last_s = time_s
                        yield frame.at(next(indexes), time_s)
        if last_s == -math.inf:
            raise CoopdError(f"the footage of event {self.event['id']} has no frame of that time")

    def _files(self, start_s: float, end_s: float) -> list[tuple[Path, Intake, float]]:
        """The files that show a span, each with how to read it and where it starts."""
        if self.clip:  # It is upright already, but there may be new privacy zones.
            intake = Intake(self.config.intake(self.event["source"]).zones, unsqueeze=False)
            return [(self.clip.file, intake, self.clip.started_at - self.origin)]
        found = []
        for part in self.parts(start_s, end_s):
            file = original(str(part.file.file), part.file.content)
            intake = intake_for(self.config, file, part.file.source, part.file.provenance.zones)
            found.append((file, intake, part.offset_s))
        return found
