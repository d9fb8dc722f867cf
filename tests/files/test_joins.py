"""Which files are joined, and where, on films of a square that crosses a wall."""

from dataclasses import replace

import numpy as np
import pytest

from coopd.files.joins import Joiner, meeting_groups
from coopd.store.entries import Piece, StreamInfo
from testbed.rig import write_clip
from tests.store.scenes import NOON, PROVENANCE

RATE = 10
find_join = Joiner().find


@pytest.fixture
def film(tmp_path):
    def film(start_s, end_s, stated_s=None, *, room=0, row=20, speed=8, basis="name"):
        wall = np.kron(
            np.random.default_rng(room).integers(90, 250, (6, 8, 1)), np.ones((20, 20, 3))
        )
        pictures = []
        for time_s in np.arange(start_s * RATE, end_s * RATE) / RATE:
            pictures.append(np.uint8(wall))
            pictures[-1][row : row + 30, round(speed * time_s) :][:, :14] = 0
        path = write_clip(tmp_path / f"{len(list(tmp_path.iterdir()))}.mp4", pictures, RATE)
        started_at = NOON + (start_s if stated_s is None else stated_s)
        return StreamInfo("s", started_at, basis, PROVENANCE, str(path), path.name, end_s - start_s)

    return film


@pytest.mark.parametrize("basis", ["name", "mtime"])
@pytest.mark.parametrize(
    ("start_s", "stated_s"), [(5, 5), (5, 4.2), (5, 5.8), (2, 2), (2.5, 2), (4.5, 4), (4.4, 5)]
)
def test_the_pictures_settle_where_a_file_starts(film, basis, start_s, stated_s):
    earlier, later = film(0, 5, basis=basis), film(start_s, 10, stated_s, basis=basis)
    assert find_join(earlier, later) == pytest.approx(start_s)


def test_a_short_gap_is_kept_and_a_long_one_parts_them(film):
    assert find_join(film(0, 5), film(8, 12)) == pytest.approx(8)
    assert find_join(film(0, 5), film(12, 15)) is None


def test_a_still_scene_goes_by_its_times(film):
    assert find_join(film(0, 5, speed=0), film(2, 9, speed=0)) == pytest.approx(2)


def test_another_view_is_not_joined(film):
    assert find_join(film(0, 5), film(5, 10, room=1)) is None


def test_overlap_is_dropped_only_if_all_of_it_is_the_same(film):
    assert find_join(film(0, 9), film(0, 12, speed=5)) is None


def test_files_that_are_dated_only_by_copying_must_run_on_exactly(film):
    first = film(0, 5, basis="mtime")
    assert find_join(first, film(0, 5, 5, row=70, basis="mtime")) is None
    assert find_join(first, film(2, 5, basis="mtime")) is None


def test_two_encodings_of_one_clip_that_were_made_in_turn_are_not_joined(film):
    assert find_join(film(0, 9, basis="mtime"), film(0, 9, 1.5, basis="mtime")) is None


def test_new_footage_under_an_old_name_does_not_overlap_itself(film):
    file = film(0, 5)
    assert find_join(replace(file, content="what it held before"), file) is None


def test_those_that_meet_are_put_in_order_and_the_rest_keep_theirs():
    def piece(start_s):
        return Piece(StreamInfo("s", start_s, "name", PROVENANCE, duration_s=10))

    groups = meeting_groups(map(piece, [500, 20, 100, 0, 10]))
    assert [[p.file.started_at for p in group] for group in groups] == [[500], [0, 10, 20], [100]]
