"""Learning a camera, from walkers who are projected through a known one."""

import math

import numpy as np
import pytest

from coopd.api import Analyzer, Box, Frame, Settings, View
from coopd.api.toolkit import foot_region
from coopd.calibration.summary import estimates
from coopd.engine.analysis import Analysis
from coopd.engine.plan import PlannedAnalyzer
from coopd.store.camera_file import CameraFile
from coopd.tracking.results import Sighting, TrackedFrame

SIZE, FPS = (1280, 720), 10
HALL, YARD = (90, 25, 3.0), (40, 15, 7.0)
"""Field of view and tilt in degrees, and height in metres."""


def box_of(camera, x_m, z_m, stature_m=1.7):
    fov_deg, tilt_deg, height_m = camera
    focal_px, tilt = 640 / math.tan(math.radians(fov_deg) / 2), math.radians(tilt_deg)

    def project(drop_m):
        scale = focal_px / (z_m * math.cos(tilt) + drop_m * math.sin(tilt))
        return 640 + x_m * scale, 360 + (drop_m * math.cos(tilt) - z_m * math.sin(tilt)) * scale

    (_, top), (x, bottom) = project(height_m - stature_m), project(height_m)
    return Box(x - (bottom - top) / 5, top, x + (bottom - top) / 5, bottom)


def walkers(camera, count, seed=0):
    """One after another, each for four seconds, in any direction."""
    rng = np.random.default_rng(seed)
    middle_m = camera[2] / math.tan(math.radians(camera[1]))
    for _ in range(count):
        heading, stature_m = rng.uniform(0, 2 * math.pi), rng.normal(1.7, 0.07)
        velocity = rng.normal(1.25, 0.12) * np.array([math.cos(heading), math.sin(heading)])
        centre = rng.normal(0, 1), middle_m * rng.uniform(0.9, 1.4)
        path = (centre + velocity * time_s for time_s in np.arange(-2, 2, 1 / FPS))
        yield [box_of(camera, *place, stature_m) for place in path]


def watch(paths, file=None, view=None):
    """The scene of each frame."""
    scenes, index = [], 0

    class Watcher(Analyzer):
        name = "watcher"

        def analyze(self, scene):
            scenes.append(scene)

    analysis = Analysis(
        [PlannedAnalyzer(Watcher, Settings())], {}, view or View(), camera_file=file
    )
    for number, path in enumerate(paths, start=1):
        for box in path:
            frame, index = Frame(index, index / FPS, SIZE, None), index + 1
            analysis.step(TrackedFrame(frame, (Sighting(number, number, box.clipped(SIZE)),)))
    analysis.close()
    return scenes


def values(scene):
    return [each.value for each in estimates(scene.camera)[:3]]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("camera", [HALL, YARD, (60, 40, 5.0), (65, 12, 2.2)])
def test_the_lens_tilt_and_height_are_learnt(camera, seed):
    last = watch(walkers(camera, 40, seed))[-1]
    assert values(last) == pytest.approx(camera, rel=0.2)
    assert last.camera.pace_mps == pytest.approx(1.25, rel=0.15)
    someone = box_of(camera, 0, camera[2] / math.tan(math.radians(camera[1])))
    assert last.camera.at_row(someone.y2)[0] == pytest.approx(someone.height, rel=0.08)


def test_the_interval_narrows_as_people_pass():
    scenes = [scene for scene in watch(walkers(HALL, 30)) if scene.camera.learnt]
    early, late = (estimates(scene.camera)[0] for scene in (scenes[0], scenes[-1]))
    assert late.high - late.low < (early.high - early.low) / 2


def test_a_stated_lens_is_not_second_guessed():
    assert values(watch(walkers(HALL, 10), view=View(fov_deg=70, fov_stated=True))[-1])[0] == 70


def test_people_who_stand_still_teach_nothing():
    assert not watch([[box_of(HALL, 0, 6)] * 300])[-1].camera.learnt


def test_a_camera_that_is_moved_is_learnt_again():
    last = watch([*walkers(HALL, 25), *walkers(YARD, 25)])[-1]
    assert values(last) == pytest.approx(YARD, rel=0.2)


def test_hidden_feet_are_found_from_the_head():
    whole = box_of(HALL, 0, 6)
    behind_a_desk = Box(whole.x1, whole.y1, whole.x2, whole.centre[1])
    last = watch([*walkers(HALL, 20), [behind_a_desk]])[-1]
    region = foot_region(last.people[0], last.camera)
    assert region.contains(whole.foot)
    assert region.height < whole.height


def test_a_remembered_camera_is_used_once_a_walker_bears_it_out(tmp_path):
    file = CameraFile(tmp_path, "hall", writable=True)
    watch(walkers(HALL, 25), file)
    scenes = watch(walkers(HALL, 1, seed=1), file)
    assert not scenes[0].camera.learnt
    assert values(scenes[-1]) == pytest.approx(HALL, rel=0.2)


def test_a_changed_view_is_soon_distrusted_and_is_replaced_over_short_clips(tmp_path):
    file = CameraFile(tmp_path, "hall", writable=True)
    watch(walkers(HALL, 25), file)
    lasts = [watch([path], file)[-1] for path in walkers(YARD, 25)]
    assert all(values(each)[2] > 4.5 for each in lasts[4:] if each.camera.learnt)
    assert values(lasts[-1]) == pytest.approx(YARD, rel=0.2)


def test_a_damaged_file_is_learnt_again_and_a_reader_writes_nothing(tmp_path):
    file = CameraFile(tmp_path, "hall")
    file.path.write_text('{"size": [1280, 720], "walks": [[[NaN')
    assert watch(walkers(HALL, 5), file)[-1].camera.learnt
    assert file.path.read_text().endswith("NaN")


def test_a_sources_name_stays_in_the_state_folder(tmp_path):
    assert CameraFile(tmp_path, "a/../../b").path.parent == tmp_path
