"""The reference libraries' answers. It runs in their own environment, and never imports coopd.

    python oracle.py JOB FOLDER

A job reads FOLDER/question.npz and writes FOLDER/answer.npz.
"""

import os
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np


def detr(pictures):
    import torch
    from transformers import DetrForObjectDetection

    model = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50").eval()
    pixels = (pictures / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        out = model(torch.tensor(pixels, dtype=torch.float32).permute(0, 3, 1, 2))
    person = model.config.label2id["person"]
    return {"scores": out.logits.softmax(-1)[..., person].numpy(), "boxes": out.pred_boxes.numpy()}


def yolo(weights, task, picture, min_score):
    """Also saves the checkpoint that it ran. For tasks but pose, that is made from the pose one."""
    import torch
    from ultralytics import YOLO
    from ultralytics.nn.tasks import DetectionModel, SegmentationModel

    checkpoint = torch.load(str(weights), weights_only=False)
    if task != "pose":
        torch.manual_seed(0)
        kind, plan = {
            "detect": (DetectionModel, "yolo11n"),
            "segment": (SegmentationModel, "yolo11n-seg"),
        }[str(task)]
        model = kind(f"{plan}.yaml", nc=3, verbose=False)
        model.load(checkpoint["model"], verbose=False)
        model.names, model.task = {0: "cat", 1: "person", 2: "dog"}, str(task)
        for new, old in zip(model.model[-1].cv3, checkpoint["model"].model[-1].cv3, strict=True):
            new[-1].weight.data[1], new[-1].bias.data[1] = old[-1].weight[0], old[-1].bias[0]
        for layer in model.model[-1].cv4 if task == "segment" else ():
            layer[-1].weight.data *= 1000  # Or the untrained biases alone would decide the masks.
        checkpoint = {"model": model, "train_args": {"task": str(task)}}
    torch.save(checkpoint, "checkpoint.pt")
    model = YOLO("checkpoint.pt")
    person = [number for number, name in model.names.items() if name == "person"]
    options = {"imgsz": picture.shape[:2], "conf": float(min_score), "classes": person}
    [result] = model.predict(np.ascontiguousarray(picture[..., ::-1]), **options)
    parts = {"boxes": result.boxes, "keypoints": result.keypoints, "masks": result.masks}
    return {name: part.data.numpy() for name, part in parts.items() if part is not None}


def untrained(plan):
    import torch
    from ultralytics import YOLO

    model = YOLO(str(plan)).model
    model.names = dict(model.names) | {0: "person"}
    torch.save({"model": model, "train_args": {}}, "checkpoint.pt")
    return {}


def arcface(weights, picture, points):
    from insightface.model_zoo.arcface_onnx import ArcFaceONNX
    from insightface.utils.face_align import norm_crop

    bgr = np.ascontiguousarray(picture[..., ::-1])
    vector = ArcFaceONNX(str(weights)).get(bgr, SimpleNamespace(kps=points))
    return {"aligned": norm_crop(bgr, points)[..., ::-1], "vector": vector}


def botsort(detections, confident_score):
    """Rows of frame, box and score in; rows of frame, track and the detection's position out."""
    from ultralytics.engine.results import Boxes
    from ultralytics.trackers.bot_sort import BOTSORT
    from ultralytics.utils import YAML
    from ultralytics.utils.checks import check_yaml

    high = float(confident_score)
    changes = {"track_high_thresh": high, "new_track_thresh": high, "gmc_method": None}
    tracker = BOTSORT(SimpleNamespace(**YAML.load(check_yaml("botsort.yaml")) | changes))
    rows = []
    for frame in np.unique(detections[:, 0]):
        boxes = np.pad(detections[detections[:, 0] == frame, 1:], [(0, 0), (0, 1)])
        rows += [(frame, row[4], row[-1]) for row in tracker.update(Boxes(boxes, (576, 768)))]
    return {"rows": np.array(rows, int)}


if __name__ == "__main__":
    job, folder = sys.argv[1:]
    os.chdir(folder)
    os.environ.update(YOLO_OFFLINE="1", YOLO_AUTOINSTALL="0", YOLO_CONFIG_DIR=folder)
    os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1")
    np.savez(Path("answer.npz"), **globals()[job](**np.load("question.npz")))
