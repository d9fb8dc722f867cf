"""Whether each source's picture is the right way up, in proportion, and has a frame rate."""

from collections.abc import Iterator
from contextlib import closing
from itertools import takewhile

from coopd.api import Frame
from coopd.config.schema import Config
from coopd.daemon.ipc.control import snapshot
from coopd.daemon.ipc.viewing import daemon_frames, live_frames
from coopd.engine import picture_check
from coopd.engine.picture_check import SAMPLES, Samples
from coopd.engine.pipeline import Pipeline
from coopd.errors import CoopdError
from coopd.service.doctor.finding import Finding
from coopd.sources.container import SET_FPS, BadVideoError
from coopd.sources.decode import frame_at
from coopd.sources.footage import describe
from coopd.sources.scan import newest_videos

WATCH_S = picture_check.MAX_KEY_INTERVAL_S + 1


def pictures(config: Config) -> Iterator[Finding]:
    """Check sample frames from each source. One that gives none is left to the other checks."""
    pipeline = None
    for name, source in config.sources.items():
        intervals_s = [0.0]
        try:
            frames = (
                _of_camera(config, name, intervals_s) if source.camera else _of_folder(config, name)
            )
            pipeline = pipeline or (Pipeline(config, threads=1) if frames else None)
        except BadVideoError as error:
            if SET_FPS in error.cause:
                yield Finding("failure", name, str(error))
            continue
        except CoopdError, OSError:
            continue
        if pipeline and frames:
            advice = picture_check.examine(
                pipeline.detector, frames, source.intake(), max(intervals_s)
            )
            findings = [Finding("warning", name, each.text) for each in advice]
            yield from findings or [
                Finding("ok", name, "nothing shows it to be turned or squeezed")
            ]


def _of_camera(config: Config, name: str, intervals_s: list[float]) -> list[Frame]:
    """Sample frames from a camera, through the daemon if it has it: some serve only one viewer."""
    live, samples = snapshot(config.places.state_dir), Samples()
    is_taken = live and any(each.name == name for each in live.sources)
    with closing(
        (daemon_frames if is_taken else live_frames)(config, name, intervals_s.append)
    ) as frames:
        for _ in samples.of(takewhile(lambda frame: frame.time_s < WATCH_S, frames)):
            pass
    return samples.frames


def _of_folder(config: Config, name: str) -> list[Frame]:
    """Sample frames from the folder's newest video."""
    source = config.sources[name]
    assert source.folder
    for file in newest_videos(config, source.folder)[:1]:
        footage = describe(file, source)
        count = min(SAMPLES, footage.frames - 1)
        times_s = (footage.duration_s * n / (count + 1) for n in range(count))
        return [frame_at(file, time_s, source.intake()) for time_s in times_s]
    return []
