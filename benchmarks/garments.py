"""Garment interest on composed clips, and false events on real clips with no garment in hand."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

from coopd.engine.pipeline import Pipeline
from coopd.records import Results
from coopd.sources.decode import read_frames
from coopd.tracking.results import TrackedFrame
from testbed.data import VIDEO
from testbed.garment_scenes import CLOTH, STAGES, Stage, garments_pipeline, rehearse

REAL_CLIPS = "retail/*/*.mp4", "zone/*/*.mp4", "face/*/*.mp4", "falls/*/*adl*.mp4"
TOLERANCE = 0.15


@dataclass(frozen=True)
class Found:
    colour: str
    duration_s: float
    leftmost: bool
    """The event's passage was the leftmost person, halfway through it."""


def interest(pipeline: Pipeline, clip: Path) -> list[Found]:
    leftmost: dict[float, int] = {}

    def watch(tracked: TrackedFrame) -> None:
        if tracked.sightings:
            first = min(tracked.sightings, key=lambda each: each.box.centre)
            leftmost[tracked.frame.time_s] = first.passage

    found = []
    for event in Results.of(pipeline.run(read_frames(clip), watch=watch)).events.values():
        assert event.kind == "garment_interest", event
        assert event.end_s is not None
        middle_s = (event.start_s + event.end_s) / 2
        _, passage = min((abs(time_s - middle_s), number) for time_s, number in leftmost.items())
        duration_s = event.end_s - event.start_s
        found.append(Found(str(event.details["colour"]), duration_s, passage == event.passage))
    return found


def error(found: list[Found], stage: Stage, colour: str) -> float | None:
    """In the duration, as a share; `None` unless the holder alone has one event, of that colour."""
    if [(each.colour, each.leftmost) for each in found] != [(colour, True)]:
        return None
    return found[0].duration_s / (stage.end_s - stage.start_s) - 1


def main() -> None:
    pipelines = {tracker: garments_pipeline(tracker) for tracker in ("coopd", "centroid")}
    with tempfile.TemporaryDirectory() as folder:
        clip = Path(folder) / "clip.mp4"
        for name, stage in STAGES.items():
            rehearsal = rehearse(stage)
            for tracker, colour in [*(("coopd", c) for c in CLOTH), ("centroid", stage.colour)]:
                found = interest(pipelines[tracker], rehearsal.held(clip, colour))
                off = error(found, stage, colour)
                result = f"{off:+.0%}" if off is not None and abs(off) <= TOLERANCE else found
                print(f"{name}, {colour}, {tracker}: {result}", flush=True)
            lying = interest(pipelines["coopd"], rehearsal.lying(clip, stage.start_s))
            print(f"{name}, lying still: {len(lying)} events", flush=True)
    clips = sorted(clip for pattern in REAL_CLIPS for clip in VIDEO.glob(pattern))
    false = {clip.name: found for clip in clips if (found := interest(pipelines["coopd"], clip))}
    print(f"events in {len(false)} of {len(clips)} real clips: {false}")


if __name__ == "__main__":
    main()
