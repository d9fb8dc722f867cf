import json

import numpy as np

from testbed.data import read_csv


def numbers_left_to_right(folder):
    rows = np.loadtxt(folder / "tracks.txt", delimiter=",")
    frames = (rows[rows[:, 0] == frame] for frame in np.unique(rows[:, 0]))
    return [tuple(each[each[:, 2].argsort(), 1].astype(int)) for each in frames]


def orders_of_all_three(folder):
    """In a few frames, one of them hides another."""
    return {order for order in numbers_left_to_right(folder) if len(order) == 3}


def test_assign_then_correct(coopd, models, videos, tmp_path):
    video = videos / "face/intel/face-demographics-walking-and-pause.from-gif.mp4"
    out, corrections = tmp_path / "study", tmp_path / "study/corrections.csv"
    done = coopd("colours", "assign", video, "--out", out, "--annotate", "--format", "json")
    result = json.loads(done.stdout)
    assert result["people"] == 3
    assert (
        result["unsettled"] == len(read_csv(out / "diagnostics.csv")) == len(read_csv(corrections))
    )
    assert (out / "numbered.mp4").stat().st_size
    before = numbers_left_to_right(out)
    # The man in the middle wears the lightest shirt.
    [(left, middle, right)] = orders_of_all_three(out)
    assert middle == 1

    header = corrections.read_text().splitlines()[0]
    corrections.write_text(
        f"{header}\nswap,1,{len(before)},{left},{right}\nkeep,1,{len(before)},1\n"
    )
    for _ in range(2):
        coopd("colours", "apply", out)
        assert orders_of_all_three(out) == {(right, middle, left)}
    assert {row["settled"] for row in read_csv(out / "diagnostics.csv")} <= {"yes"}

    corrections.write_text(f"{header}\ndrop,1,5,1\nswap,1,5,1,9\n")
    assert "line 3: other is '9'" in coopd("colours", "apply", out, status=1).stderr
    assert orders_of_all_three(out) == {(right, middle, left)}
    assert "already there" in coopd("colours", "assign", video, "--out", out, status=1).stderr


def test_a_folder_without_a_study_is_refused(coopd, tmp_path):
    assert "no readable study" in coopd("colours", "apply", tmp_path, status=1).stderr
