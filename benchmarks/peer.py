"""The pipeline to beat, Ultralytics with MediaPipe.

It runs in an environment of its own: `COOPD_PEER_PYTHON`, else `.venv-peer`, made on first use.
"""

import functools
import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from benchmarks.measure import Run, run
from testbed.data import ROOT, SHARED
from testbed.weights import YOLO11N_POSE, wheel_file

PYTHON = "python3.12"
"""The last for which that MediaPipe is built."""
REQUIREMENTS = (
    *("torch==2.14.1", "torchvision==0.29.1", "ultralytics==8.4.190", "mediapipe==0.10.21"),
    *("openvino", "onnx", "onnxruntime", "onnxslim", "lap", "transformers", "timm"),
)
FOLDER = ROOT / "build" / "peer"
"""The peer keeps its exported models beside its weights."""


@functools.cache
def peer_python() -> Path:
    if named := os.environ.get("COOPD_PEER_PYTHON"):
        return Path(named)
    folder = ROOT / ".venv-peer"
    python, done = folder / "bin" / "python", folder / ".installed"
    if not done.exists():
        subprocess.run([PYTHON, "-m", "venv", folder], check=True)
        install = str(python), "-m", "pip", "install", "--quiet"
        subprocess.run([*install, *REQUIREMENTS], check=True)
        done.touch()
    return python


def run_peer(recipe: str, clips: Sequence[Path], side_px: int, tracks_dir: Path) -> Run:
    """`recipe` is `stock` or `tuned`. Each row times one clip, without model loading."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    weights = shutil.copy(wheel_file(YOLO11N_POSE), FOLDER)
    options = "--weights", weights, "--imgsz", side_px, "--tracks-dir", tracks_dir
    script = SHARED / "tools" / "peer_pipeline.py"
    return run([peer_python(), script, recipe, *clips, *options], {"YOLO_CONFIG_DIR": str(FOLDER)})
