"""What real footage of a face leaves in the state folder."""

import re
import sqlite3
from contextlib import closing
from itertools import takewhile

import cv2
import numpy as np
import pytest

from coopd.export.video import write_video
from coopd.sources.decode import read_frames
from coopd.store import queries, tables
from coopd.store.database import DATABASE
from tests.store.scenes import files_holding, stored

JPEG_START = b"\xff\xd8\xff\xe0"
MAX_NUMBERS = 60
"""Fewer than the 66 coordinates of a skeleton, let alone a mesh or an embedding."""


@pytest.fixture
def video(videos, tmp_path):
    """Someone walks up and faces the camera."""
    (whole,) = videos.rglob("face-demographics-walking-and-pause*.mp4")
    frames = ((f.time_s, f.rgb()) for f in takewhile(lambda f: f.time_s < 9, read_frames(whole)))
    write_video(tmp_path / "face.mp4", frames)
    return tmp_path / "face.mp4"


def test_by_default_no_pixels_landmarks_or_embeddings_are_kept(models, coopd, video, state_dir):
    coopd("analyze", video)
    assert stored(state_dir, queries.best_shots), "the clip must show a usable face"
    names = {path.name for path in state_dir.rglob("*")}
    assert names == {DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm", "ids", "writer.lock"}
    assert files_holding(state_dir, JPEG_START) == []
    with closing(sqlite3.connect(state_dir / DATABASE)) as db:
        for table in tables.metadata.tables:
            for row in db.execute(f"SELECT * FROM {table}"):
                assert len(repr(row)) < 2048
                if table != "streams":  # Its fingerprint has digits in plenty.
                    assert len(re.findall(r"\d+\.?\d*", repr(row))) < MAX_NUMBERS


def test_a_crop_is_kept_on_request(models, coopd, video, state_dir, tmp_path):
    (tmp_path / "coopd.toml").write_text("privacy.keep_crops = true")
    coopd("analyze", video, "--config", tmp_path / "coopd.toml")
    shot = stored(state_dir, queries.best_shots)[0]
    assert files_holding(state_dir, JPEG_START) == [DATABASE]
    assert cv2.imdecode(np.frombuffer(shot.jpeg, np.uint8), cv2.IMREAD_COLOR).std() > 10
