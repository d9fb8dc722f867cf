"""The commands `coopd cascade train`, `detect` and `eval`."""

import math
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from coopd.api import CoopdError, Image
from coopd.api.console import Columns, Console, Row, Terminal
from coopd_plugins.cascade import datasets, model_file, training
from coopd_plugins.cascade.features import WINDOW_PX, Features
from coopd_plugins.cascade.precision import Curve, Outcome, judge
from coopd_plugins.cascade.settings import MIN_FACE_PX, MIN_SCORE

ModelOption = Annotated[Path, typer.Option(metavar="FILE", description="A model made by `train`.")]
MinFaceOption = Annotated[
    int,
    typer.Option(ge=MIN_FACE_PX, le=2000, metavar="PX", description="The smallest head to find."),
]

TRAIN_COLUMNS: Columns = {
    "Stage": "stage",
    "Negatives": "negatives",
    "Faces kept": lambda row: f"{row['recall']:.1%}",
    "False positive rate": lambda row: f"{row['false_positive_rate']:.1e}",
}
DETECT_COLUMNS: Columns = {
    "File": "file",
    "Box": "box",
    "Score": lambda row: None if row["score"] is None else f"{row['score']:.2f}",
}
EVAL_COLUMNS: Columns = {
    "Stages": "stages",
    "Average precision": lambda row: f"{row['average_precision']:.3f}",
    "Faces": "faces",
    "Found": "found",
    "False positives": "false_positives",
}


def app(console: Console) -> typer.Typer:
    """Build the `coopd cascade` command group."""
    group = typer.Typer(
        name="cascade",
        description="Train and test a face detector on your own backgrounds.",
        no_args_is_help=True,
        add_completion=False,
    )
    for name, function, example in (
        ("train", train, "--faces crops/ --scenes empty-rooms/ --model faces.json"),
        ("detect", detect, "photos/*.jpg --model faces.json"),
        ("eval", evaluate, "labelled/ --model faces.json --plot curve.png"),
    ):
        epilog = f"Example: coopd cascade {name} {example}"
        group.command(name, epilog=epilog)(console.command(function))
    return group


def train(
    terminal: Terminal,
    faces: Annotated[
        Path, typer.Option(metavar="PATH", description="Crops of heads: a folder, or a .npy file.")
    ],
    scenes: Annotated[
        Path, typer.Option(metavar="DIR", description="Pictures with no face in them.")
    ],
    model: Annotated[Path, typer.Option(metavar="FILE", description="Where to save the model.")],
    features: Annotated[Features, typer.Option(description="Dense SIFT, or HOG.")] = Features.SIFT,
    stages: Annotated[
        int,
        typer.Option(
            ge=1, le=model_file.MAX_STAGES, metavar="N", description="Stop after this many stages."
        ),
    ] = 6,
    false_positive_rate: Annotated[
        float,
        typer.Option(ge=0, le=1, metavar="SHARE", description="Stop once so few windows pass."),
    ] = 1e-6,
    stage_recall: Annotated[
        float,
        typer.Option(ge=0.5, le=1, metavar="SHARE", description="Faces that a stage must keep."),
    ] = 0.995,
    negatives: Annotated[
        int,
        typer.Option(
            ge=training.MIN_NEGATIVES,
            le=50_000,
            metavar="N",
            description="Windows to train a stage on.",
        ),
    ] = 8000,
    mining: Annotated[
        bool,
        typer.Option(description="Train later stages on false positives, not on random windows."),
    ] = True,
    seed: Annotated[
        int, typer.Option(ge=0, le=9999, metavar="N", description="For the random choices.")
    ] = 0,
    force: Annotated[
        bool, typer.Option("--force", description="Replace an existing model.")
    ] = False,
) -> None:
    """Train a cascade of linear SVMs."""
    _check_numbers(stage_recall, false_positive_rate)
    _check_writable(model)
    if model.exists() and not force:
        raise CoopdError(f"{model} exists; choose another name, or replace it with --force")
    paths = datasets.pictures_in(scenes)

    def read_scenes(stages_done: int) -> Iterator[Image]:
        title = f"Stage {stages_done} of up to {stages}" if stages_done else "Sampling the scenes"
        return map(terminal.read_picture, terminal.progress(paths, title, len(paths)))

    recipe = training.Recipe(
        features, stages, false_positive_rate, stage_recall, negatives, mining, seed
    )
    rounds = list(training.train(datasets.read_faces(faces, terminal), read_scenes, recipe))
    model_file.save(rounds[-1].cascade, model)
    rows = (
        {
            "stage": len(each.cascade.stages),
            "negatives": each.negatives,
            "recall": round(each.recall, 4),
            "false_positive_rate": each.false_positive_rate,
        }
        for each in rounds
    )
    terminal.show(rows, TRAIN_COLUMNS)
    terminal.notice(f"Saved {model}: {rounds[-1].stop}.")


def detect(
    terminal: Terminal,
    images: Annotated[
        list[Path],
        typer.Argument(metavar="IMAGE", readable=False, description="The picture files."),
    ],
    model: ModelOption,
    min_score: Annotated[
        float, typer.Option(description="Lower finds more, true and false.")
    ] = MIN_SCORE,
    min_face_px: MinFaceOption = WINDOW_PX,
) -> None:
    """Find the faces in pictures, best first."""
    _check_numbers(min_score)
    cascade = model_file.load(model)
    rows: list[Row] = []
    for image in terminal.progress(images, "Detecting", len(images)):
        with terminal.carrying_on():
            rgb = terminal.read_picture(image)
            size = rgb.shape[1], rgb.shape[0]
            faces: list[Row] = [
                {
                    "box": list(map(round, face.box.clipped(size).xyxy)),
                    "score": round(face.score, 3),
                }
                for face in cascade.detect(rgb, min_face_px, min_score)
            ]
            rows += ({"file": str(image), **f} for f in faces or [{"box": None, "score": None}])
    terminal.show(rows, DETECT_COLUMNS)


def evaluate(
    terminal: Terminal,
    folder: Annotated[Path, typer.Argument(metavar="DIR", description="The pictures to test on.")],
    model: ModelOption,
    labels: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", description="CSV of file,x1,y1,x2,y2. By default DIR/labels.csv."
        ),
    ] = None,
    overlap: Annotated[
        float,
        typer.Option(
            ge=0.01, le=1, metavar="IOU", description="The overlap over union that finds a face."
        ),
    ] = 0.3,
    plot: Annotated[
        Path | None,
        typer.Option(metavar="FILE", description="Draw precision against recall, as PNG."),
    ] = None,
    min_face_px: MinFaceOption = WINDOW_PX,
) -> None:
    """Measure average precision, after each stage. The last row is the whole model's."""
    _check_numbers(overlap)
    if plot:
        _check_writable(plot)
    cascade = model_file.load(model)
    paths = datasets.pictures_in(folder)
    truth = datasets.read_labels(labels or folder / "labels.csv", [path.name for path in paths])
    outcomes: list[list[Outcome]] = [[] for _ in cascade.stages]
    for path in terminal.progress(paths, "Evaluating", len(paths)):
        by_stage = cascade.detect_by_stage(terminal.read_picture(path), min_face_px)
        for so_far, found in zip(outcomes, by_stage, strict=True):
            so_far += judge(found, truth[path.name], overlap)
    faces = sum(map(len, truth.values()))
    rows = (
        {
            "stages": stages,
            "average_precision": round(Curve.of(judged, faces).average_precision, 4),
            "faces": faces,
            "found": sum(is_face for _, is_face in judged),
            "false_positives": sum(not is_face for _, is_face in judged),
        }
        for stages, judged in enumerate(outcomes, start=1)
    )
    terminal.show(rows, EVAL_COLUMNS)
    if plot:
        terminal.write_picture(plot, Curve.of(outcomes[-1], faces).plot())


def _check_numbers(*values: float) -> None:
    """Refuse NaN, which Typer's ranges let through."""
    if any(map(math.isnan, values)):
        raise CoopdError("an option is nan; give a number")


def _check_writable(path: Path) -> None:
    """Refuse a path that cannot be written, before the long work starts."""
    if path.is_dir() or not path.parent.is_dir() or not os.access(path.parent, os.W_OK):
        raise CoopdError(f"{path}: cannot be written; name a file in a folder of your own")
