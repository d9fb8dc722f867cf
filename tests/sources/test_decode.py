import itertools
import os
import threading
from contextlib import suppress
from datetime import UTC, datetime
from fractions import Fraction

import av
import numpy as np
import pytest
from av.video.reformatter import ColorRange, Colorspace
from hypothesis import given
from hypothesis import strategies as st

from coopd.api import Zone
from coopd.config.intake import Intake
from coopd.config.sources import SourceConfig
from coopd.sources.container import BadVideoError
from coopd.sources.decode import frame_at, read_frames
from coopd.sources.footage import describe
from coopd.sources.pictures import Layout
from coopd.sources.timeline import Timeline
from testbed.rig import write_clip


def pictures(count=30, size=(96, 64), seed=0):
    """Noisy, brighter each frame, and white in the top left corner."""
    noise = np.random.default_rng(seed)
    for index in range(count):
        picture = (noise.integers(0, 40, (*size[::-1], 3)) + 4 * index).astype(np.uint8)
        picture[: size[1] // 4, : size[0] // 4] = 255
        yield picture


def encode(path, images, prepare=lambda stream: None, codec="h264", stamps=None):
    with av.open(str(path), "w") as out:
        stream = out.add_stream(codec, rate=10)
        for index, image in enumerate(images):
            if index == 0:
                stream.cctx.height, stream.cctx.width = image.shape[:2]
                prepare(stream)
            picture = av.VideoFrame.from_ndarray(np.ascontiguousarray(image), format="rgb24")
            picture.pts = stamps[index] if stamps else index
            out.mux(stream.encode(picture))
        out.mux(stream.encode(None))
    return path


def is_upright(frame):
    grey = frame.grey((12, 8))
    return frame.size == (96, 64) and grey[0, 0] > 240 and grey[::7, ::11].sum() < 400


def test_every_shared_format_is_read(videos):
    files = [path for path in (videos / "formats").glob("*/*.*") if path.suffix != ".txt"]
    assert len(files) >= 11
    for path in files:
        frames = list(itertools.islice(read_frames(path), 20))
        assert len(frames) == min(describe(path).frames, 20)
        assert frames[-1].rgb((64, 48)).shape == (48, 64, 3)


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "ts", "flv", "h264"])
def test_times_lengths_and_seeking_agree_in_each_container(tmp_path, suffix):
    path = encode(tmp_path / f"a.{suffix}", pictures())
    frames = list(read_frames(path))
    assert [frame.time_s for frame in frames] == pytest.approx([n / 10 for n in range(30)])
    footage = describe(path)
    assert (footage.frames, footage.duration_s) == (30, pytest.approx(3))
    assert np.array_equal(frame_at(path, 1.7).rgb(), frames[17].rgb())
    with pytest.raises(BadVideoError, match="no frame at"):
        frame_at(path, 9)


def test_a_variable_rate_and_a_recorders_gap_are_kept(tmp_path):
    path = encode(tmp_path / "a.mkv", pictures(5), stamps=[0, 1, 5, 6, 9000])
    assert [frame.time_s for frame in read_frames(path)] == pytest.approx([0, 0.1, 0.5, 0.6, 900])


def test_joined_recordings_run_on_in_time_and_keep_their_first_size(tmp_path):
    parts = [encode(tmp_path / f"{w}.ts", pictures(20, (w, w * 2 // 3))) for w in (96, 192)]
    (path := tmp_path / "joined.ts").write_bytes(b"".join(part.read_bytes() for part in parts))
    frames = list(read_frames(path))
    assert frames[-1].time_s == pytest.approx(3.9)
    assert is_upright(frames[20])
    assert frames[20].rgb().shape == (64, 96, 3)


@pytest.mark.parametrize("mirrored", [False, True])
@pytest.mark.parametrize("degrees", [0, 90, 180, 270])
def test_a_rotation_tag_is_applied(tmp_path, degrees, mirrored):
    shown = (each[:, ::-1] if mirrored else each for each in pictures(2))
    stored = (np.rot90(each, -degrees // 90) for each in shown)
    path = encode(
        tmp_path / "a.mp4", stored, lambda s: s.set_display_rotation(degrees, hflip=mirrored)
    )
    assert is_upright(next(read_frames(path)))


def test_anamorphic_pixels_become_square(tmp_path):
    def stretch(stream):
        stream.codec_context.sample_aspect_ratio = Fraction(2)

    assert is_upright(next(read_frames(encode(tmp_path / "a.mp4", pictures(2, (48, 64)), stretch))))


def test_interlaced_fields_are_blended(tmp_path):
    def interlace(stream):
        stream.codec_context.options = {"x264-params": "tff=1", "qp": "5"}

    combed = np.zeros((64, 96, 3), np.uint8)
    combed[::2] = 200
    frame = next(read_frames(encode(tmp_path / "a.ts", [combed] * 4, interlace)))
    assert np.abs(frame.grey()[4:-4].astype(int) - 100).max() < 10


def test_cover_art_is_not_video(tmp_path):
    def as_cover(stream):
        stream.cctx.pix_fmt, stream.disposition = "rgb24", av.stream.Disposition.attached_pic

    with pytest.raises(BadVideoError, match="no video track"):
        describe(encode(tmp_path / "a.mp4", pictures(1), as_cover, "png"))


@pytest.mark.parametrize("suffix", ["mp4", "mkv", "avi", "flv"])
def test_what_plays_of_a_truncated_file_is_read_and_the_rest_is_named(tmp_path, suffix):
    options = {"movflags": "faststart"} if suffix == "mp4" else {}
    path = write_clip(tmp_path / f"a.{suffix}", pictures(50), 10, **options)
    assert not describe(path).caveats
    os.truncate(path, path.stat().st_size // 2)
    assert "cut short" in describe(path).caveats["cut_short"]
    assert 15 < len(list(read_frames(path))) < 30


def test_a_half_written_picture_is_left_until_it_is_whole(tmp_path):
    path = write_clip(tmp_path / "a.ts", pictures(size=(320, 240)), 10)
    whole = [frame.rgb() for frame in read_frames(path)]
    os.truncate(path, path.stat().st_size * 51 // 100)
    so_far = [frame.rgb() for frame in read_frames(path)]
    assert len(so_far) > 10
    assert np.array_equal(so_far, whole[: len(so_far)])


def test_a_playlist_is_not_followed(tmp_path):
    write_clip(tmp_path / "a.ts", pictures())
    playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:5\n#EXTINF:5,\na.ts\n#EXT-X-ENDLIST\n"
    (tmp_path / "list.m3u8").write_text(playlist)
    with pytest.raises(BadVideoError, match="playlist"):
        describe(tmp_path / "list.m3u8")


@given(st.lists(st.tuples(st.floats(0, 1, exclude_max=True), st.binary(min_size=1)), max_size=8))
def test_damage_anywhere_gives_frames_or_one_clear_error(tmp_path_factory, wounds):
    for suffix in "mp4", "ts":
        whole = tmp_path_factory.getbasetemp() / f"whole.{suffix}"
        data = bytearray((whole if whole.exists() else write_clip(whole, pictures(8))).read_bytes())
        for share, junk in wounds:
            data[round(share * len(data)) : round(share * len(data)) + len(junk)] = junk
        (path := whole.with_stem("damaged")).write_bytes(data)
        with suppress(BadVideoError):
            describe(path)
            assert all(frame.rgb((8, 8)).shape == (8, 8, 3) for frame in read_frames(path))


def test_a_reader_that_stops_early_leaves_no_thread(tmp_path):
    frames = read_frames(write_clip(tmp_path / "a.mp4", (next(pictures()) for _ in range(80))))
    next(frames)
    frames.close()
    assert "decode" not in [thread.name for thread in threading.enumerate()]


@pytest.mark.parametrize("size", [(96, 64), (48, 32), (17, 11), (300, 200)])
def test_nothing_of_a_privacy_zone_shows_at_any_size(tmp_path, size):
    picture = np.zeros((64, 96, 3), np.uint8)
    picture[:32, :48] = 255, 0, 255
    path = encode(tmp_path / "a.mp4", [picture], lambda s: setattr(s.cctx, "options", {"qp": "0"}))
    intake = Intake((Zone("window", "privacy", ((0, 0), (0.5, 0), (0.5, 0.5), (0, 0.5))),))
    for frame in next(read_frames(path, intake)), frame_at(path, 0, intake):
        assert max(frame.rgb(size).max(), frame.grey(size).max()) < 8


@given(st.lists(st.none() | st.floats(-1e9, 1e9), min_size=1))
def test_time_starts_at_zero_and_rises_in_bounded_steps(stamps):
    times = list(map(Timeline(interval_s=0.1, max_gap_s=20).place, stamps))
    assert times[0] == 0
    assert all(0 < later - earlier <= 20.001 for earlier, later in itertools.pairwise(times))


def test_footage_time_comes_from_the_name_then_the_container_then_the_file(tmp_path):
    source = SourceConfig(folder=tmp_path, name_pattern="%Y%m%d%H%M%S", time_zone="Europe/Paris")
    stamped = tmp_path / "ch07_120260701120000_20260701130000.mp4"
    encode(
        stamped,
        pictures(),
        lambda s: s.container.metadata.update(creation_time="2025-01-02 03:04:05Z"),
    )
    plain = encode(tmp_path / "plain.mp4", pictures())
    os.utime(plain, (1e9, 1e9))
    found = [describe(stamped, source), describe(stamped), describe(plain, source)]
    assert [(footage.time_basis, footage.started_at) for footage in found] == [
        ("name", datetime(2026, 7, 1, 10, tzinfo=UTC)),
        ("container", datetime(2025, 1, 2, 3, 4, 5, tzinfo=UTC)),
        ("mtime", datetime.fromtimestamp(1e9 - 3, UTC)),
    ]


def test_a_grown_recording_is_told_from_another_one(tmp_path):
    whole = write_clip(tmp_path / "whole.mkv", pictures(50))
    (part := tmp_path / "part.mkv").write_bytes(whole.read_bytes()[: whole.stat().st_size // 2])
    lineage = describe(part).lineage
    assert describe(whole, ancestor=lineage).has_grown
    same_start = [*itertools.islice(pictures(50), 10), *pictures(40, seed=1)]
    assert not describe(write_clip(tmp_path / "other.mkv", same_start), ancestor=lineage).has_grown


@pytest.mark.parametrize("colour_space", [Colorspace.ITU601, Colorspace.ITU709])
@pytest.mark.parametrize("colour_range", [ColorRange.MPEG, ColorRange.JPEG])
@pytest.mark.parametrize("size", [(96, 64), (48, 32), (45, 31)])
def test_colours_survive_scaling(colour_space, colour_range, size):
    green = np.full((64, 96, 3), (30, 200, 60), np.uint8)
    picture = av.VideoFrame.from_ndarray(green, format="rgb24").reformat(
        format="yuv420p", dst_colorspace=colour_space, dst_color_range=colour_range
    )
    frame = Layout((96, 64), False, 1, 1).frame(picture, 0, 0.0)
    assert np.abs(frame.rgb(size).astype(int) - green[0, 0]).max() <= 4
