"""Leaving B-frames undecoded must change nothing that the tracker sees."""

from fractions import Fraction

import av
import numpy as np
import pytest

from coopd.engine.budget import sample
from coopd.sources.decode import read_frames

COUNT = 150


def clip(path, steps_ms, b_frames):
    with av.open(path, "w") as out:
        options = {"x264-params": f"bframes={b_frames}:b-adapt=0:keyint=60:open-gop=1"}
        stream = out.add_stream("h264", rate=round(1000 / np.median(steps_ms)), options=options)
        stream.cctx.width, stream.cctx.height = 96, 64
        stream.codec_context.time_base = stream.time_base = Fraction(1, 1000)
        scene = np.random.default_rng(0).integers(0, 255, (64, 96, 3), np.uint8)
        for index, stamp in enumerate(np.cumsum(steps_ms).tolist()):
            picture = av.VideoFrame.from_ndarray(np.roll(scene, index, axis=1), format="rgb24")
            picture.pts, picture.time_base = stamp, stream.codec_context.time_base
            out.mux(stream.encode(picture))
        out.mux(stream.encode(None))
    return path


def analysed(frames):
    return [(f.index, f.time_s, f.grey().tobytes()) for f in sample(frames, 7.5)]


@pytest.mark.parametrize("suffix", [".mp4", ".mkv"])
@pytest.mark.parametrize("b_frames", [3, 16])
@pytest.mark.parametrize("choices_ms", [[40], [100], [17, 33, 34, 250]])
def test_the_same_frames_are_analysed(tmp_path, suffix, b_frames, choices_ms):
    steps_ms = np.random.default_rng(1).choice(choices_ms, COUNT)
    path = clip(tmp_path / f"clip{suffix}", steps_ms, b_frames)
    every, fewer = list(read_frames(path)), list(read_frames(path, rate_hz=7.5))
    assert len(fewer) < len(every) == COUNT
    assert analysed(fewer) == analysed(every)
