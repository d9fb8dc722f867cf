"""`coopd walktest`: analyse someone walking up to a camera, and advise on its set-up."""

import time
from collections.abc import Iterator
from contextlib import closing
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from coopd.cli.terminal.options import ConfigOption, FormatOption
from coopd.cli.terminal.output import Column, Format, notice, show
from coopd.cli.terminal.progress import with_bar
from coopd.errors import CoopdError

if TYPE_CHECKING:
    from coopd.api import Frame
    from coopd.config.schema import Config

app = typer.Typer()

COLUMNS = (
    Column("Check", lambda row: row["check"].replace("_", " "), whole=True),
    Column("Value", "value", numeric=True),
    Column("", "unit", whole=True),
    Column("What to change", lambda row: row["advice"] or "Nothing"),
)


@dataclass
class _Count:
    """Measures the frames that pass through `of`: their number, span and key-frame interval."""

    frames: int = 0
    span_s: float = 0.0
    key_interval_s: float = 0.0

    def note_key_interval(self, seconds: float) -> None:
        self.key_interval_s = max(self.key_interval_s, seconds)

    def of(self, frames: Iterator[Frame]) -> Iterator[Frame]:
        for frame in frames:
            self.frames, self.span_s = self.frames + 1, frame.time_s
            yield frame


@app.command(epilog="Example: coopd walktest gate --seconds 30")
def walktest(
    target: Annotated[
        str, typer.Argument(metavar="SOURCE-OR-FILE", description="A source's name, or a video.")
    ],
    seconds: Annotated[
        float, typer.Option(ge=1, le=600, description="How long to watch a camera.")
    ] = 20.0,
    config: ConfigOption = None,
    form: FormatOption = Format.TABLE,
) -> None:
    """Walk up to the camera as a visitor would, and be told what to change. Nothing is stored."""
    from coopd.cli.setup.models import ensure_models
    from coopd.config.load import load
    from coopd.engine import picture_check
    from coopd.engine import walktest as walk
    from coopd.engine.pipeline import Pipeline

    settings = load(config)
    if settings.privacy.body_only:
        raise CoopdError("[privacy] body_only is set, so coopd does not look at faces")
    is_live, count, samples = target in settings.sources, _Count(), picture_check.Samples()
    source = target if is_live else settings.source_of(Path(target))
    frames = (
        _watched(settings, target, seconds, count)
        if is_live
        else _read(settings, Path(target), source)
    )
    ensure_models(settings)
    judges = [] if walk.JUDGE in settings.plugins.disable else [walk.JUDGE]
    pipeline = Pipeline(settings, [*walk.PLUGINS, *judges])
    began = time.perf_counter()
    looks, passages, camera = walk.collect(pipeline, count.of(samples.of(frames)), source)
    wall_s = time.perf_counter() - began

    frames_per_s = (count.frames - 1) / count.span_s if count.span_s else 0.0
    # If a file took longer to analyse than to play, the live rate would be that much lower.
    rate_hz = walk.looks_per_s(looks) * (1.0 if is_live else min(1.0, count.span_s / wall_s))
    findings = walk.judge_faces(looks)
    if looks:
        findings += [walk.judge_passages(passages)] if judges else []
        findings.append(walk.judge_rate(rate_hz, frames_per_s))
    findings += walk.describe_camera(camera)
    rows = [
        asdict(f) | {"value": f.value and round(f.value, 2), "ok": not f.advice} for f in findings
    ]
    intake = settings.intake(source)
    advice = picture_check.examine(pipeline.detector, samples.frames, intake, count.key_interval_s)
    blank = {"value": None, "unit": "", "ok": False}
    show([*({"check": a.check, **blank, "advice": a.text} for a in advice), *rows], COLUMNS, form)


def _read(settings: Config, file: Path, source: str | None) -> Iterator[Frame]:
    from coopd.config.load import suggest
    from coopd.sources.decode import read_frames
    from coopd.sources.footage import describe

    if not file.exists():
        raise CoopdError(
            f"{file} is neither a file nor a source{suggest(str(file), settings.sources)}"
        )
    footage = describe(file, settings.sources.get(source or ""))
    return with_bar(read_frames(file, settings.intake(source)), file.name, footage.frames)


def _watched(settings: Config, name: str, seconds: float, count: _Count) -> Iterator[Frame]:
    from coopd.daemon.ipc.viewing import live_frames

    if settings.sources[name].camera is None:
        raise CoopdError(f"{name} is a folder; name one of its videos instead")
    notice(f"Watching {name} for {seconds:.0f} s. Walk up to the checkpoint now.")
    with closing(live_frames(settings, name, count.note_key_interval)) as frames:
        for frame in frames:
            if frame.time_s > seconds:
                return
            yield frame
