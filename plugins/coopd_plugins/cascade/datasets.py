"""Reads what training and evaluation are given: folders of pictures, crops and labels."""

import csv
import math
from collections.abc import Collection
from pathlib import Path, PureWindowsPath

import cv2
import numpy as np

from coopd.api import Box, CoopdError, Image
from coopd.api.console import Terminal
from coopd_plugins.cascade.features import WINDOW_PX

PICTURE_SUFFIXES = {".bmp", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp"}
MIN_FACES, MAX_FACES = 20, 20_000
"""A few must be left to set thresholds on, and each face takes 100 KB while training."""
LABEL_COLUMNS = ("file", "x1", "y1", "x2", "y2")
MAX_LABELS_BYTES = 64 << 20


def pictures_in(folder: Path) -> list[Path]:
    """A folder's pictures, sorted by name, without hidden files or subfolders."""
    if not folder.is_dir():
        raise CoopdError(f"{folder}: not a folder; name one that holds pictures")
    found = (path for path in folder.iterdir() if path.suffix.lower() in PICTURE_SUFFIXES)
    pictures = sorted(path for path in found if not path.name.startswith("."))
    if not pictures:
        raise CoopdError(f"{folder}: there are no pictures in this folder, such as JPEG or PNG")
    return pictures


def read_faces(path: Path, terminal: Terminal) -> list[Image]:
    """Grey crops of the window's size, from a folder of pictures or from a NumPy array."""
    if path.is_dir() and (arrays := sorted(path.glob("*.npy"))):
        raise CoopdError(f"{path}: give {arrays[0]} itself, or a folder with only pictures")
    items = pictures_in(path) if path.is_dir() else _read_array(path)
    if not MIN_FACES <= len(items) <= MAX_FACES:
        raise CoopdError(
            f"{path}: training takes {MIN_FACES} to {MAX_FACES:,} faces, not {len(items):,}"
        )
    crops = terminal.progress(items, "Reading faces", len(items))
    return [_to_window(terminal.read_picture(c) if isinstance(c, Path) else c) for c in crops]


def _read_array(path: Path) -> Image:
    try:
        array = np.lib.format.open_memmap(path, mode="r")  # It cannot unpickle.
    except (ValueError, EOFError, FileNotFoundError) as error:
        raise CoopdError(f"{path}: not a folder, nor a whole .npy file of numbers") from error
    is_pictures = array.ndim == 3 or (array.ndim == 4 and array.shape[3] == 3)
    if array.dtype != np.uint8 or not is_pictures or min(array.shape[1:3]) < WINDOW_PX / 2:
        raise CoopdError(
            f"{path}: expected uint8 of shape (faces, height, width), or with 3 more for RGB, "
            f"at least {WINDOW_PX // 2} px a side; found {array.dtype} of shape {array.shape}"
        )
    return array


def _to_window(crop: Image) -> Image:
    grey = cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY) if crop.ndim == 3 else crop
    return np.asarray(cv2.resize(grey, (WINDOW_PX, WINDOW_PX), interpolation=cv2.INTER_AREA))


def read_labels(path: Path, pictures: Collection[str]) -> dict[str, list[Box]]:
    """The faces of each of the pictures, by file name. One with no row has none."""
    if not path.is_file() or path.stat().st_size > MAX_LABELS_BYTES:
        raise CoopdError(f"{path}: not a file of up to 64 MiB; name the labels with --labels")
    faces: dict[str, list[Box]] = {name: [] for name in pictures}
    with path.open(encoding="utf-8-sig", errors="surrogateescape", newline="") as file:
        # The header's words are fixed, so its separator is never in doubt.
        separator = max(",;\t", key=file.readline().count)
        file.seek(0)
        lines = csv.reader(file, delimiter=separator, skipinitialspace=True)
        rows = ([cell.strip() for cell in line] for line in lines if "".join(line).strip())
        try:
            header = [title.lower() for title in next(rows, [])]
            if any(header.count(title) != 1 for title in LABEL_COLUMNS):
                raise ValueError(
                    f"expected the header {','.join(LABEL_COLUMNS)}; "
                    "save the table alone, as UTF-8 CSV"
                )
            for row in rows:
                _add_label(faces, header, row)
        except (ValueError, csv.Error) as error:
            raise CoopdError(f"{path}, line {max(lines.line_num, 1)}: {error}") from error
    if not any(faces.values()):
        raise CoopdError(f"{path}: it lists no face, so there is no precision to measure")
    return faces


def _add_label(faces: dict[str, list[Box]], header: list[str], row: list[str]) -> None:
    if any(row[len(header) :]):
        raise ValueError("more cells than the header has; write decimals with a point")
    cells = dict(zip(header, row, strict=False))
    file, *corners = (cells.get(title, "") for title in LABEL_COLUMNS)
    name = PureWindowsPath(file).name  # Labelling tools write paths, with either slash.
    if name not in faces:
        raise ValueError(f"the folder has no picture {file!r}")
    if not any(corners):
        return
    try:
        box = Box(*map(float, corners))
    except ValueError:
        raise ValueError(f"the corners {corners} are not four plain numbers") from None
    if not (box.width > 0 and box.height > 0 and math.isfinite(box.area)):
        raise ValueError(f"the corners {corners} are not left, top, right and bottom")
    if box in faces[name]:
        raise ValueError(f"this face of {name} is listed twice; remove one")
    faces[name].append(box)
