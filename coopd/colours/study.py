"""The colour analysis of one video, and the folder of files that it is kept in."""

import csv
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from pydantic import TypeAdapter

from coopd.api import Box, Frame
from coopd.api.backends import PeopleDetector, Search
from coopd.colours.assignment import (
    NumberedFrame,
    TorsoFrame,
    assign,
    reference_colours,
    usual_count,
)
from coopd.colours.corrections import COLUMNS, Correction, apply_file
from coopd.colours.stretches import DoubtfulSpan, find_stretches
from coopd.colours.torso import Colour, read_torsos
from coopd.config.tracking import TrackingConfig
from coopd.engine.budget import sample
from coopd.errors import CoopdError
from coopd.export.trails import write_mot
from coopd.perception.suppression import distinct_people

STUDY, TRACKS = "study.json", "tracks.txt"
DIAGNOSTICS, CORRECTIONS = "diagnostics.csv", "corrections.csv"

MAX_MOMENTS = 60_000
"""Over two hours at the default rate. All of a study is held in memory."""


@dataclass(frozen=True)
class Study:
    """The result of the colour analysis, before any correction."""

    references: list[Colour]
    moments: list[NumberedFrame]
    stretches: list[DoubtfulSpan]


@dataclass(frozen=True)
class CorrectedStudy:
    """The boxes after correction, with counts for a summary."""

    people: int
    corrections: int
    ambiguous: int
    unsettled: int
    boxes: dict[int, dict[int, Box]]
    """For each frame's index, by person."""


def observe(
    frames: Iterable[Frame], detector: PeopleDetector, config: TrackingConfig
) -> list[TorsoFrame]:
    """Detect people at the tracking rate, and read their torsos' colours."""
    seen: list[TorsoFrame] = []
    for frame in sample(frames, config.rate_hz):
        if len(seen) == MAX_MOMENTS:
            raise CoopdError(f"a study ends at {MAX_MOMENTS:,} analysed frames; cut the video")
        found = detector.detect(frame, Search(config.max_side_px))
        sure = [each for each in found if each.score >= detector.confident_score]
        torsos = read_torsos(frame, distinct_people(sure, detector.confident_score))
        seen.append(TorsoFrame(frame.index + 1, frame.time_s, torsos))
    return seen


def study_of(seen: Sequence[TorsoFrame], people: int | None) -> Study:
    """Number the people in every frame. Without `people`, their count is estimated."""
    references = reference_colours(seen, people or usual_count(seen))
    decided = list(assign(seen, references))
    return Study(references, [moment for moment, _ in decided], find_stretches(decided))


def refuse_to_overwrite(folder: Path) -> None:
    """Raise if the folder holds any file of an earlier study."""
    for name in (STUDY, TRACKS, DIAGNOSTICS, CORRECTIONS):
        if (folder / name).exists():
            raise CoopdError(f"{folder / name} is already there; choose a new folder with --out")


def save(study: Study, folder: Path) -> None:
    """Write the study, and a corrections file with a line for each stretch and no action yet."""
    (folder / STUDY).write_text(json.dumps(asdict(study)))
    rows = (
        ["", s.first_frame, s.last_frame, s.person, s.other, " ".join(s.reasons)]
        for s in study.stretches
    )
    _write_table(folder / CORRECTIONS, [*COLUMNS, "note"], rows)


def correct(folder: Path, corrections: Path | None = None) -> CorrectedStudy:
    """Write the tracks and diagnostics anew from the study, so applying twice changes nothing."""
    try:
        study = TypeAdapter(Study).validate_json((folder / STUDY).read_bytes())
    except (FileNotFoundError, NotADirectoryError, ValueError) as error:
        raise CoopdError(f"{folder} holds no readable study; run `coopd colours assign`") from error
    people = len(study.references)
    moments, applied = apply_file(corrections or folder / CORRECTIONS, study.moments, people)
    boxes = dict(_every_frame(moments))
    write_mot(folder / TRACKS, boxes)
    settled = [any(_settles(each, stretch) for each in applied) for stretch in study.stretches]
    rows = (_diagnosis(*pair) for pair in zip(study.stretches, settled, strict=True))
    header = (
        "first_frame",
        "last_frame",
        "start_s",
        "end_s",
        "person",
        "other",
        "reasons",
        "settled",
    )
    _write_table(folder / DIAGNOSTICS, header, rows)
    return CorrectedStudy(people, len(applied), len(settled), settled.count(False), boxes)


def _every_frame(moments: Sequence[NumberedFrame]) -> Iterator[tuple[int, dict[int, Box]]]:
    """Between two analysed frames, whoever is in both moves in a straight line."""
    for now, later in itertools.pairwise(moments):
        yield now.frame - 1, now.people
        staying = sorted(now.people.keys() & later.people.keys())
        for frame in range(now.frame + 1, later.frame):
            share = (frame - now.frame) / (later.frame - now.frame)
            yield frame - 1, {n: now.people[n].towards(later.people[n], share) for n in staying}
    yield moments[-1].frame - 1, moments[-1].people


def _settles(correction: Correction, stretch: DoubtfulSpan) -> bool:
    spans = (
        correction.first_frame <= stretch.first_frame <= stretch.last_frame <= correction.last_frame
    )
    return spans and {stretch.person, stretch.other} <= {correction.person, correction.other, None}


def _diagnosis(s: DoubtfulSpan, settled: bool) -> list[object]:
    when = s.first_frame, s.last_frame, f"{s.start_s:.2f}", f"{s.end_s:.2f}"
    return [*when, s.person, s.other, " ".join(s.reasons), "yes" if settled else "no"]


def _write_table(file: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with file.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream, lineterminator="\n").writerows([header, *rows])
