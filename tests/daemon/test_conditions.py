"""Field conditions, composed from real footage and run through the real pipeline."""

import itertools
import os
import random
import time
from unittest import mock

import av
import cv2
import numpy as np
import pytest

from coopd.api import Frame
from coopd.engine.pipeline import Pipeline
from coopd.perception import people
from coopd.records import PassageRecord, Results
from coopd.sources.decode import read_frames
from coopd.store.entries import StreamInfo
from coopd.store.writer import Writer
from coopd.tracking.parameters import FITTED
from testbed.rig import excerpt, footprint
from tests.daemon.blobs import Blobs

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def pipeline(models):
    return Pipeline(models, threads=1)


def outcome(pipeline, frames):
    results = Results.of(pipeline.run(frames))
    speeds = [passage.speed_mps for passage in results.passages.values() if passage.speed_mps]
    return sorted(event.kind for event in results.events.values()), max(speeds, default=None)


def at_rate(frames, rate):
    return [
        next(run) for _, run in itertools.groupby(frames, lambda f: int(f.time_s * rate + 1e-6))
    ]


@pytest.mark.parametrize(
    ("pattern", "kinds"), [("weizmann/*run*", ["running"]), ("kth/*walk*", [])]
)
def test_the_frame_rate_changes_no_event_and_hardly_a_speed(pipeline, videos, pattern, kinds):
    frames = list(itertools.islice(read_frames(min((videos / "gait").glob(pattern))), 100))
    chance = random.Random(0)
    variants = [
        at_rate(frames, 10),
        at_rate(frames, 5),
        [f for f in frames if chance.random() < 0.5],
    ]
    events, speed_mps = outcome(pipeline, frames)
    outcomes = [outcome(pipeline, variant) for variant in variants]
    print(speed_mps, outcomes)
    assert events == kinds
    assert outcomes == [(kinds, pytest.approx(speed_mps, rel=0.1))] * 3


def test_a_rotation_tag_gives_the_same_events_as_upright(pipeline, videos, tmp_path):
    pictures = [frame.rgb() for frame in read_frames(min((videos / "gait/weizmann").glob("*run*")))]
    for degrees in 0, 90, 180, 270:
        with av.open(str(tmp_path / "a.mp4"), "w") as out:
            stored = [np.ascontiguousarray(np.rot90(each, -degrees // 90)) for each in pictures]
            stream = out.add_stream("h264", rate=25, options={"crf": "10"})
            stream.cctx.height, stream.cctx.width = stored[0].shape[:2]
            stream.set_display_rotation(degrees)
            for each in stored:
                out.mux(stream.encode(av.VideoFrame.from_ndarray(each, format="rgb24")))
            out.mux(stream.encode(None))
        assert outcome(pipeline, read_frames(tmp_path / "a.mp4"))[0] == ["running"]


def test_lights_infrared_headlights_and_rain_give_no_events_and_bounded_work(
    models, videos, monkeypatch
):
    [room] = excerpt(videos / "zone/intel/one-by-one-person-detection.mp4", 0, 0.05)
    noise = np.random.default_rng(0)

    def picture(index):
        match index // 50:
            case 0:
                return room if index // 10 % 2 else room // 4
            case 1:
                return cv2.cvtColor(room[..., 1].copy(), cv2.COLOR_GRAY2RGB)
            case 2:
                beam = cv2.circle(np.zeros_like(room), (index % 25 * 26, 200), 70, (220,) * 3, -1)
                return cv2.add(room // 3, cv2.blur(beam, (41, 41)))
            case _:
                wet = room.copy()
                for x, y in noise.integers(0, 640, (300, 2)).tolist():
                    cv2.line(wet, (x, y), (x + 3, y + 20), (220,) * 3)
                return wet

    detector = mock.Mock(["detect"], wraps=(real := people.create_detector(models, 1)))
    detector.confident_score, detector.passes_per_s = real.confident_score, real.passes_per_s
    monkeypatch.setattr(people, "create_detector", lambda *_: detector)
    frames = (Frame.of(picture(index), index, index / 10) for index in range(200))
    assert outcome(Pipeline(models, threads=1), frames)[0] == []
    print(detector.detect.call_count / 20, "passes a second")
    assert detector.detect.call_count <= 20 * 2 * real.passes_per_s


def waves():
    """Again and again, 24 figures walk for two seconds, and the scene is empty for ten."""
    noise, empty = np.random.default_rng(0), np.zeros((160, 320, 3), np.uint8)
    index = itertools.count()
    for start_s in range(0, 60_000, 12):
        figures = noise.integers(60, 255, (24, 8, 3, 3), np.uint8).repeat(4, 1).repeat(4, 2)
        for step in range(6):
            picture = empty.copy()
            for place, figure in enumerate(figures):
                x, y = 4 + place % 6 * 52 + 4 * step, 4 + place // 6 * 40
                picture[y : y + 32, x : x + 12] = figure
            yield Frame.of(picture, next(index), start_s + step / 3)
        for after_s in 2, 3, 6, 9:
            yield Frame.of(empty, next(index), start_s + after_s)


def test_fifty_thousand_passages_in_one_stream_level_off(models, state_dir, monkeypatch):
    monkeypatch.setattr(people, "create_detector", lambda *_: Blobs())
    pipeline, samples, records = Pipeline(models, only=["zones"], threads=1), [], []
    with Writer(state_dir, "test") as writer:
        stream = writer.open_stream(StreamInfo("gate", 0, "clock", pipeline.provenance(None)))
        began = time.process_time()
        for record in pipeline.run(waves()):
            if isinstance(record, PassageRecord) and not record.open:
                records.append(record)
            if len(records) == 5000:
                writer.apply(stream, records, record.end_s)
                records.clear()
                samples.append((*footprint([os.getpid()]), time.process_time() - began))
                began = time.process_time()
            if len(samples) == 10:
                break
    print(np.round(samples, 1).tolist())
    assert len(samples) == 10
    (early_mb, early_open, _), (late_mb, late_open, _) = samples[2], samples[-1]
    assert late_mb < 1.05 * early_mb
    assert late_open == early_open


def test_a_crowd_past_the_limit_is_followed_up_to_the_limit(models, monkeypatch):
    monkeypatch.setattr(people, "create_detector", lambda *_: Blobs())
    figure = np.pad(np.full((88, 32, 3), 200, np.uint8), [(4, 4), (8, 8), (0, 0)])
    crowd = np.tile(figure, (7, 15, 1))
    frames = (Frame.of(np.roll(crowd, 2 * n, axis=1), n, n / 5) for n in range(10))
    pipeline, in_view = Pipeline(models, only=["zones"], threads=1), []
    list(pipeline.run(frames, watch=lambda tracked: in_view.append(len(tracked.sightings))))
    assert max(in_view) == FITTED.max_tracks
