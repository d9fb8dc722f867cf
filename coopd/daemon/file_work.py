"""One file's analysis, and the worker's loop that does it on the daemon's orders."""

import os
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from coopd.api import Frame
from coopd.daemon.channel import Channel
from coopd.daemon.messages import Analyse, Changed, Describe, Described, Found, Order, Refused
from coopd.daemon.pulse import Pulse
from coopd.engine.pipeline import Pipeline
from coopd.records import Provenance, Record, Results
from coopd.sources.container import BadVideoError
from coopd.sources.folder import stamp_of
from coopd.sources.footage import Footage, describe, grew_from
from coopd.store.entries import Stream


def file_stream(path: Path, source: str, footage: Footage, provenance: Provenance) -> Stream:
    """How the store knows a file."""
    return Stream(
        source,
        footage.started_at.timestamp(),
        footage.time_basis,
        provenance,
        str(path),
        footage.fingerprint,
        footage.duration_s,
    )


def analyse_file(
    pipeline: Pipeline, stream: Stream, on_progress: Callable[[float], None]
) -> list[Record]:
    """A file's final records. `on_progress` gets the share that is done, at each frame."""
    assert stream.file is not None

    def reported(frames: Iterator[Frame]) -> Iterator[Frame]:
        for frame in frames:
            on_progress(min(frame.time_s / stream.duration_s, 1.0))
            yield frame

    with closing(pipeline.read(Path(stream.file), stream.source)) as frames:
        return Results.of(pipeline.run(reported(frames), stream.source)).records()


def serve_files(channel: Channel, pulse: Pulse, pipeline: Pipeline) -> None:
    """Only workers touch the files, as a read from a dead mount may never return."""
    while True:
        order: Describe | Analyse = channel.receive(Order)
        report: object
        try:
            if isinstance(order, Describe):
                report = _describe(order, pulse, pipeline)
            else:
                records = analyse_file(pipeline, order.stream, pulse.advance)
                report = Found(records, order.stream.duration_s, last=True)
        except BadVideoError as error:
            report = Refused(error.cause)
        except OSError as error:
            report = Refused(f"cannot be read: {error.strerror}")
        channel.send(report if _is_unchanged(order) else Changed())


def _describe(order: Describe, pulse: Pulse, pipeline: Pipeline) -> Described:
    path, source = Path(order.file), pipeline.plan.config.sources[order.source]
    assert source.folder is not None
    if not Path(os.path.realpath(path)).is_relative_to(os.path.realpath(source.folder)):
        raise BadVideoError(path, "a link out of the watched folder; copy the file in instead")
    pulse.progress = None
    footage = describe(path, source, pulse.beat)
    stream = file_stream(path, order.source, footage, pipeline.provenance(order.source))
    grew = order.earlier is not None and grew_from(path, order.earlier)
    return Described(stream, order.earlier if grew else None)


def _is_unchanged(order: Describe | Analyse) -> bool:
    file = order.file if isinstance(order, Describe) else order.stream.file
    try:
        return stamp_of(os.lstat(str(file))) == order.stamp
    except OSError:
        return False
