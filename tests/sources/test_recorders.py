"""Files as recorders really write them."""

import os
import struct
import time
from datetime import UTC, datetime
from pathlib import PurePath

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from coopd.config.intake import Intake
from coopd.config.load import from_table
from coopd.config.name_pattern import time_in
from coopd.config.sources import SourceConfig
from coopd.errors import CoopdError
from coopd.sources.container import BadVideoError
from coopd.sources.decode import frame_at, read_frames
from coopd.sources.footage import describe
from coopd.sources.pictures import Layout
from tests.sources.recorders import camhi, dav, encode, fragments
from tests.sources.test_decode import is_upright, pictures

FILMED = datetime(2026, 3, 1, 14, 30, 5, tzinfo=UTC)


def source(**keys):
    return SourceConfig(folder="/in", **keys)


def times(path, **keys):
    return [frame.time_s for frame in read_frames(path, source(**keys).intake())]


@pytest.mark.parametrize(
    ("stored", "keys", "shown"),
    [
        ((960, 1080), {}, (1920, 1080)),
        ((704, 288), {}, (704, 528)),
        ((360, 640), {}, (360, 640)),
        ((960, 1080), {"aspect": "8:9"}, (960, 1080)),
        ((200, 200), {"aspect": "16:9"}, (356, 200)),
        ((200, 200), {"aspect": "16/9", "rotate_deg": 90}, (200, 356)),
    ],
)
def test_a_squeezed_picture_is_shown_in_proportion(tmp_path, stored, keys, shown):
    path = encode(tmp_path / "a.mp4", pictures(1, stored), options={"preset": "ultrafast"})
    assert frame_at(path, 0, source(**keys).intake()).rgb().shape[1::-1] == shown


@pytest.mark.parametrize("degrees", [90, 180, 270, -90])
def test_rotate_deg_turns_the_picture_clockwise(tmp_path, degrees):
    path = encode(tmp_path / "a.mp4", (np.rot90(each, degrees // 90) for each in pictures(2)))
    assert is_upright(frame_at(path, 0, Intake(rotate_deg=degrees)))


def test_a_raw_stream_without_a_rate_is_not_guessed_at(tmp_path):
    path = encode(tmp_path / "a.mjpeg", pictures(8), codec="mjpeg")
    with pytest.raises(BadVideoError, match="`fps`"):
        describe(path)
    assert describe(path, source(fps=8)).duration_s == 1
    assert times(path, fps=8) == [n / 8 for n in range(8)]


@pytest.mark.parametrize("step_ms", [1, 40_000])
def test_an_impossible_rate_fails_until_fps_is_set(tmp_path, step_ms):
    path = encode(tmp_path / "a.mp4", pictures(), stamps=[n * step_ms for n in range(30)])
    with pytest.raises(BadVideoError, match="`fps`"):
        describe(path)
    assert describe(path, source(fps=10)).duration_s == pytest.approx(3)
    assert frame_at(path, 2.0, source(fps=10).intake()).index == 20


@pytest.mark.parametrize("suffix", ["mp4", "mkv"])
@pytest.mark.parametrize(("after", "kept_s"), [(1, 0), (4, 36_000), (25, 36_000)])
def test_a_leap_in_the_stamps_dates_nothing_past_the_files_end(tmp_path, suffix, after, kept_s):
    stamps = [100 * n + 36_000_000 * (n >= after) for n in range(30)]
    path = encode(tmp_path / f"a.{suffix}", pictures(), stamps=stamps)
    footage, frames = describe(path), list(read_frames(path))
    assert frames[-1].time_s == pytest.approx(kept_s + 2.9, abs=0.11)
    last_at = footage.started_at.timestamp() + frames[-1].time_s
    assert last_at == pytest.approx(path.stat().st_mtime, abs=0.2)
    assert np.array_equal(frame_at(path, frames[27].time_s).rgb(), frames[27].rgb())


@pytest.mark.parametrize(
    ("pattern", "name"),
    [
        ("%Y-%m-%d/001/dav/%H/%H.%M.%S", "2026-03-01/001/dav/14/14.30.05-14.30.07[M][0@0][0].dav"),
        ("%s", "1772375405-1772375407.mp4"),
        ("%s", "ch1_1772375405000.mp4"),
        ("%m-%d-%Y, %I.%M.%S%p", "Gate - 3-1-2026, 2.30.05pm.mp4"),
        ("%m-%d-%Y %I.%M.%S %p", "03-01-2026 02.30.05 PM.mp4"),
        ("%m-%d-%Y %H.%M.%S", "03-01-2026 02.30.05 PM.mp4"),
        ("%YY%mM%dD%HH/%MM%SS", "2026Y03M01D14H/E130M05S02.mp4"),
        ("%Y%m%d_*_%H%M%S", "20260301_front door_143005.mp4"),
        ("%y%m%d%H%M%S-%H%M%S", "260301143005-143105.mp4"),
    ],
)
def test_names_as_recorders_spell_them(pattern, name):
    source(name_pattern=pattern, time_zone="UTC")
    assert time_in(PurePath("/in", name), pattern, "UTC") == FILMED


@given(st.datetimes(datetime(1990, 1, 1), datetime(2068, 1, 1), timezones=st.just(UTC)))  # noqa: DTZ001
def test_any_time_is_read_back_from_its_name(moment):
    moment = moment.replace(microsecond=0)
    for pattern in "%Y%m%d%H%M%S", "%d.%m.%y %I-%M-%S %p":
        for spelling in pattern, pattern.replace("%d.%m", "%-d.%-m").replace("%I", "%-I"):
            assert time_in(PurePath(f"cam {moment:{spelling}}.mp4"), pattern, "UTC") == moment


@pytest.mark.parametrize(
    "keys", [{"name_pattern": "%Y%m%d%I%M"}, {"aspect": "wide"}, {"size": "1x"}]
)
def test_a_wrong_key_is_named(keys):
    with pytest.raises(CoopdError, match=next(iter(keys))):
        from_table({"sources": {"s": {"folder": "/in", "time_zone": "UTC", **keys}}})


def test_a_name_that_misses_the_pattern_is_a_caveat(tmp_path):
    path = encode(tmp_path / "export.mp4", pictures(2))
    assert "name_pattern" in describe(path, source(name_pattern="%s")).caveats["undated"]


def test_dav_is_dated_by_its_own_clock_and_may_gain_a_sound_track(tmp_path):
    images = [next(pictures(1))] * 200
    path = dav(tmp_path / "a.dav", images, FILMED.replace(hour=15), sound_from=190)
    footage = describe(path, source(time_zone="Europe/Paris"))
    assert (footage.started_at, footage.time_basis, footage.caveats) == (FILMED, "container", {})
    assert len(times(path)) == footage.frames == 200


def test_camhi_is_read_whole_despite_its_last_packet(tmp_path):
    path = camhi(tmp_path / "a.264", list(pictures()))
    assert times(path) == pytest.approx([n / 10 for n in range(30)])
    assert not describe(path).caveats


def test_unfinished_files_play_as_far_as_they_go(tmp_path):
    cut = encode(tmp_path / "a.mp4", pictures(), muxer={"movflags": "frag_keyframe+empty_moov"})
    os.truncate(cut, cut.stat().st_size * 5 // 6)
    zeros = encode(tmp_path / "a.ts", pictures())
    os.truncate(zeros, 1 << 20)
    for path in cut, zeros:
        assert len(times(path)) >= 20
        assert "cut_short" in describe(path).caveats

    piped = encode(tmp_path / "a.avi", pictures())
    data = bytearray(piped.read_bytes())
    struct.pack_into("<I", data, data.index(b"strh") + 40, 1 << 30)  # The length, as if unknown.
    piped.write_bytes(data[: data.rindex(b"idx1")])
    assert (describe(piped).frames, describe(piped).caveats) == (30, {})


def test_fragments_are_read_with_their_header_and_follow_each_other(tmp_path):
    found = [describe(each) for each in fragments(tmp_path, pictures())]
    starts_s = [(each.started_at - found[0].started_at).total_seconds() for each in found]
    assert (starts_s, [each.frames for each in found]) == (pytest.approx([0, 1, 2]), [10] * 3)
    (tmp_path / "init.mp4").unlink()
    with pytest.raises(BadVideoError, match="header"):
        describe(tmp_path / "index1.m4s")


@pytest.mark.parametrize("stamp_s", [-11_644_473_600, 10_413_792_000])
def test_an_impossible_modification_time_is_not_believed(tmp_path, stamp_s):
    path = encode(tmp_path / "a.mp4", pictures(2))
    os.utime(path, (stamp_s, stamp_s))
    assert describe(path).started_at.timestamp() == pytest.approx(time.time(), abs=600)


@pytest.mark.parametrize("matrix", range(18))
def test_every_colour_matrix_is_read(matrix):
    grey = av.VideoFrame.from_ndarray(np.full((64, 96, 3), 90, np.uint8), format="rgb24")
    picture = grey.reformat(format="yuv420p")
    picture.colorspace = matrix
    frame = Layout((96, 64), False, 1, 1).frame(picture, 0, 0.0)
    assert [frame.rgb().mean(), frame.grey().mean()] == pytest.approx([90, 90], abs=3)
