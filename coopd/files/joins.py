"""Whether one file carries on from another, and where: by their times, then by their pictures.

Files that abut, or leave a short gap, must show the same view. Files that overlap must have the
same pictures at some shift near the stated one. Modification times are weak evidence, so with those
the pictures must also run on, or clips that were copied together would be joined.
"""

import bisect
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import cv2
import numpy as np

from coopd.api import Frame, Image
from coopd.config.intake import PLAIN, Intake
from coopd.engine.budget import sample
from coopd.sources.container import BadVideoError
from coopd.sources.decode import first_frame, read_frames
from coopd.store.entries import Piece, StreamInfo

ROUNDING_S = 1.0
"""Names and creation times are cut to the second."""
SLACK_S = 2.0
"""How wrong a file's time may be."""
MAX_GAP_S = 5.0
"""Footage that a recorder may lose between two files, while people stay who they were."""
MAX_OVERLAP_S = 600.0
MOVED_S = 0.5
"""A recorder's next file starts and ends at least this much later than its last."""

THUMBNAIL_PX = 96
CHANGE_LEVELS = 16
"""Grey levels, of 255. Encoding a picture again changes no cell of its thumbnail by as much."""
SAME_CELLS = 4
"""Thumbnails that differ in so few cells are the same. The smallest person covers more."""
COMPARED_HZ = 4.0
VIEW_CHANGE, SAME_VIEW_SHARE = 0.4, 0.5
"""In one view, under this share of the cells change by that many standard deviations."""

Timed = tuple[float, Image]


def times_meet(earlier: StreamInfo, later: StreamInfo) -> bool:
    """Whether two files' times allow the later to carry on from the earlier."""
    gap_s = later.started_at - earlier.ended_at
    if later.started_at < earlier.started_at - SLACK_S or gap_s < -MAX_OVERLAP_S:
        return False
    if not _is_dated_by_copying(earlier, later):
        return gap_s <= MAX_GAP_S
    # Files that were copied at one moment all seem to end together.
    is_later = later.ended_at - earlier.ended_at >= min(ROUNDING_S, later.duration_s / 2)
    return is_later and gap_s <= SLACK_S


@dataclass(frozen=True)
class Joiner:
    """Aligns two files by comparing thumbnails of their frames."""

    intake: Intake = PLAIN
    tick: Callable[[], None] = lambda: None
    """Called all along, as a sign of life."""

    def find(
        self, earlier: StreamInfo, later: StreamInfo, last_two: Sequence[Frame] = ()
    ) -> float | None:
        """Where the later file starts in the earlier one's time; `None` if it is other footage.

        The earlier one's `last_two` frames, where they are at hand, usually spare reading it again.
        """
        if earlier.file == later.file or not times_meet(earlier, later):
            return None
        try:
            first = first_frame(Path(str(later.file)), self.intake)
            if last_two and last_two[-1].size != first.size:
                return None
            if (
                _may_abut(earlier, later)
                and last_two
                and _follows([*map(_thumbnail, last_two)], _thumbnail(first))
            ):
                return earlier.duration_s
            return self._by_reading(earlier, later, first)
        except BadVideoError:
            return None

    def _by_reading(self, earlier: StreamInfo, later: StreamInfo, first: Frame) -> float | None:
        stated_s, gap_s = later.started_at - earlier.started_at, later.started_at - earlier.ended_at
        picture, since_s = _thumbnail(first), max(min(stated_s, earlier.duration_s) - SLACK_S, 0)
        with closing(self._frames(earlier, since_s)) as frames:
            same_size = takewhile(lambda frame: frame.size == first.size, frames)
            tail = _tail(same_size, picture, stated_s, whole=gap_s >= -SLACK_S)
        if not tail:
            return None
        is_next = _follows([each for _, each in tail[-2:]], picture)
        if is_next and _may_abut(earlier, later):
            return earlier.duration_s
        with closing(self._frames(later)) as frames:
            shift_s = _overlap(tail, frames, stated_s) if gap_s < ROUNDING_S else None
        if _is_dated_by_copying(earlier, later):
            # Two encodings of one clip that are made in turn must each keep their results.
            if shift_s and min(shift_s, shift_s + later.duration_s - earlier.duration_s) > MOVED_S:
                return shift_s
            return earlier.duration_s if is_next and gap_s >= -SLACK_S else None
        if shift_s is not None or gap_s < -SLACK_S or not _is_same_view(tail[-1][1], picture):
            return shift_s
        return earlier.duration_s + (0 if _may_abut(earlier, later) else max(gap_s, 0))

    def _frames(self, file: StreamInfo, since_s: float = 0.0) -> Generator[Frame]:
        with closing(read_frames(Path(str(file.file)), self.intake, since_s)) as frames:
            for frame in frames:
                self.tick()
                yield frame


def _may_abut(earlier: StreamInfo, later: StreamInfo) -> bool:
    return round(abs(later.started_at - earlier.ended_at), 2) < ROUNDING_S


def _is_dated_by_copying(earlier: StreamInfo, later: StreamInfo) -> bool:
    return "mtime" in (earlier.time_basis, later.time_basis)


def _tail(frames: Iterable[Frame], first: Image, stated_s: float, *, whole: bool) -> list[Timed]:
    """The thumbnails to the file's end, or none if they lack `first` and need not be `whole`."""
    tail: list[Timed] = []
    for frame in frames:
        tail.append((frame.time_s, _thumbnail(frame)))
        whole = whole or _changed_cells(tail[-1][1], first) <= SAME_CELLS
        if not whole and frame.time_s > stated_s + SLACK_S:
            return []
    return tail


def _overlap(tail: list[Timed], later: Iterable[Frame], stated_s: float) -> float | None:
    """The shift at which all the pictures that the files have in common are the same."""
    times_s = [time_s for time_s, _ in tail]
    errors = {time_s: 0 for time_s in times_s if abs(time_s - stated_s) <= SLACK_S}
    for frame in sample(later, COMPARED_HZ):
        time_s, picture = frame.time_s, _thumbnail(frame)
        open_shifts = [shift_s for shift_s in errors if shift_s + time_s <= times_s[-1]]
        if not open_shifts:
            break
        for shift_s in open_shifts:
            at = bisect.bisect(times_s, shift_s + time_s + 1e-3) - 1
            changed = min(_changed_cells(each, picture) for _, each in tail[at : at + 2])
            errors[shift_s] = max(errors[shift_s], _changed_cells(tail[at][1], picture))
            if changed > SAME_CELLS:
                del errors[shift_s]
    # In a still scene many shifts fit, and then the stated one stands.
    return min(errors, key=lambda shift_s: (errors[shift_s], abs(shift_s - stated_s)), default=None)


def _thumbnail(frame: Frame) -> Image:
    return frame.grey(frame.fit(THUMBNAIL_PX))


def _changed_cells(one: Image, other: Image) -> int:
    return int(np.count_nonzero(cv2.absdiff(one, other) > CHANGE_LEVELS))


def _follows(last_two: Sequence[Image], first: Image) -> bool:
    """Whether a picture is one more step on: about as far as the last, and not back."""
    before, last = last_two[0], last_two[-1]
    step, next_step = _changed_cells(before, last), _changed_cells(last, first)
    is_onward = _changed_cells(before, first) + SAME_CELLS >= next_step
    return is_onward and next_step <= 2 * step + SAME_CELLS


def _is_same_view(one: Image, other: Image) -> bool:
    """Whether two thumbnails show one scene, whatever the exposure and though people moved."""
    a, b = ((image - image.mean()) / (image.std() + 1) for image in (one, other))
    return bool(np.mean(np.abs(a - b) > VIEW_CHANGE) < SAME_VIEW_SHARE)


def meeting_groups(pieces: Iterable[Piece]) -> list[list[Piece]]:
    """Group the files whose times meet, oldest first. The groups keep the order given."""
    groups: list[list[tuple[int, Piece]]] = []
    furthest = None
    for given, piece in sorted(enumerate(pieces), key=lambda each: each[1].file.started_at):
        if furthest is None or not times_meet(furthest, piece.file):
            groups.append([])
            furthest = piece.file
        groups[-1].append((given, piece))
        furthest = max(furthest, piece.file, key=lambda file: file.ended_at)
    groups.sort(key=lambda group: min(given for given, _ in group))
    return [[piece for _, piece in group] for group in groups]
