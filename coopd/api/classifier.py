"""Small fitted networks on the features of `FaceDetail`, stored as plain arrays."""

from dataclasses import dataclass
from importlib import resources
from typing import Self

import numpy as np

from coopd.api.frame import Floats


@dataclass(frozen=True, eq=False)
class Classifier:
    """One hidden layer. `w1` is shared by all points; each has its own `b1`, `w2` and `b2`."""

    w1: Floats
    b1: Floats
    w2: Floats
    b2: Floats

    @classmethod
    def load(cls, package: str, name: str) -> Self:
        """From an `.npz` file in a package. Nothing is unpickled."""
        with resources.files(package).joinpath(name).open("rb") as file, np.load(file) as arrays:
            return cls(**{key: arrays[key].astype(np.float32) for key in arrays})

    def logits(self, features: Floats) -> Floats:
        """The log-odds for each row of a points x channels array."""
        hidden = np.maximum(features @ self.w1 + self.b1, 0)
        return np.asarray((hidden * self.w2).sum(axis=-1) + self.b2)
