"""Structured pruning of DETR's feed-forward layers: units that next to never fire are left out.

`training.prune_detr` finds them.
"""

import json
from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coopd.api.toolkit import Floats

UNITS_FILE = Path(__file__).with_name("units.json")
"""For each layer, a bit for each unit, in hexadecimal: 1 to keep it."""

UNIT_AXES = {"fc1.weight": 0, "fc1.bias": 0, "fc2.weight": 1}


def pruned(weight: Callable[[str], Floats]) -> Callable[[str], Floats]:
    """A reader of the same weights, less those of the idle units."""
    units = json.loads(UNITS_FILE.read_text())

    def read(name: str) -> Floats:
        for ending, axis in UNIT_AXES.items():
            if name.endswith(ending):
                bits = bytes.fromhex(units[name.removesuffix(f".{ending}")])
                return weight(name).compress(np.unpackbits(np.frombuffer(bits, np.uint8)), axis)
        return weight(name)

    return read


def write_units(kept: Mapping[str, NDArray[np.bool_]]) -> None:
    """Save each layer's mask of the units to keep."""
    units = {layer: np.packbits(mask).tobytes().hex() for layer, mask in kept.items()}
    UNITS_FILE.write_text(json.dumps(units, indent=2) + "\n")
