"""Average precision on CMU+MIT after each stage, for both features, with and without mining."""

import itertools
import tempfile
from pathlib import Path

from benchmarks.measure import run_coopd
from testbed.data import FACES

DATA = FACES / "detector"
TRAINING_DATA = (
    *("--faces", DATA / "caltech_crops" / "faces_36x36_u8.npy"),
    *("--scenes", DATA / "non_face_scenes"),
)
STAGES = 10
"""More than the default, to show what further stages cost."""


def main() -> None:
    for features, mining in itertools.product(("sift", "hog"), ("--mining", "--no-mining")):
        with tempfile.TemporaryDirectory() as folder:
            model = "--model", Path(folder) / "model.json"
            recipe = "--features", features, mining, "--stages", STAGES
            trained = run_coopd("cascade", "train", *TRAINING_DATA, *model, *recipe)
            tested = run_coopd("cascade", "eval", DATA / "cmu_mit", *model)
        print(
            f"{features} {mining}: training {trained.cpu_s:.0f} CPU s, {trained.peak_mb:.0f} MB; "
            f"evaluation {tested.cpu_s:.0f} CPU s"
        )
        for stage, row in zip(trained.rows, tested.rows, strict=True):
            print(
                f"  {row['stages']:2} stages: AP {row['average_precision']:.3f}, "
                f"{row['found']} of {row['faces']} faces, {row['false_positives']} false; "
                f"false positive rate in training {stage['false_positive_rate']:.0e}",
                flush=True,
            )


if __name__ == "__main__":
    main()
