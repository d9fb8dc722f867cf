import hashlib
import json

import numpy as np
import tomlkit

from coopd.api import Box
from coopd.export.drawing import RED
from coopd.export.stills import pixelated
from coopd.pictures import read_picture
from tests.daemon.conftest import clip, street
from tests.store.scenes import rows

__all__ = ["clip", "street"]


def configure(file, folder, *right):
    zone = {"role": "authorised", "polygon": [[0.0, 0.0], *right, [0.0, 1.0]]}
    source = {"folder": str(folder), "zones": {"pavement": zone}}
    file.write_text(tomlkit.dumps({"sources": {"street": source}, "privacy": {"body_only": True}}))
    return file


def test_a_trial_stores_nothing_and_evidence_boxes_the_subject(
    clip, coopd, models, state_dir, tmp_path, monkeypatch
):
    def contents():
        files = (f for f in state_dir.iterdir() if f.is_file() and not f.name.endswith("-shm"))
        return {file.name: file.read_bytes() for file in files}

    narrow = configure(tmp_path / "narrow.toml", clip.parent, [0.7, 0.0], [0.7, 1.0])
    monkeypatch.setenv("COOPD_CONFIG", str(narrow))
    coopd("analyze", clip)
    events = rows(coopd("events", "--format", "json"))
    coopd("events", "mark", events[0]["id"])
    before = contents()
    wide = configure(tmp_path / "wide.toml", clip.parent, [1.0, 0.0], [1.0, 1.0])
    done = coopd("try", wide, "--format", "json")
    assert [(r["change"], r["id"]) for r in rows(done)] == [("removed", e["id"]) for e in events]
    assert "cure 1 of the 1 marked false" in done.stderr
    tight = configure(tmp_path / "tight.toml", clip.parent, [0.05, 0.0], [0.05, 1.0])
    assert {row["change"] for row in rows(coopd("try", tight, "--format", "json"))} == {"added"}
    assert contents() == before

    coopd("events", "export", events[0]["id"], "--evidence", "-o", folder := tmp_path / "evidence")
    manifest = json.loads((folder / "manifest.json").read_text())
    assert manifest["people_boxed"] == 1
    assert manifest["originals"][0]["sha256"] == hashlib.sha256(clip.read_bytes()).hexdigest()
    still = read_picture(folder / "still.jpg").astype(int)
    _, columns = np.nonzero(np.abs(still - RED).max(axis=2) < 30)
    assert columns.min() > 0.6 * still.shape[1]  # The one who is walking in from outside the zone.


def test_pixelation_covers_the_head_and_all_of_someone_lying():
    noise = np.random.default_rng(0).integers(0, 255, (300, 400, 3), np.uint8)
    hidden = pixelated(noise, [Box(20, 20, 84, 220), Box(150, 200, 350, 264)])
    assert hidden[20:80, 20:84].std() < 15 > hidden[200:264, 150:350].std()
    assert (hidden[120:190] == noise[120:190]).all()
