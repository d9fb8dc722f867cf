"""Re-identification: how a person looks, and the log odds that two sets of looks are one person."""

import itertools
import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from coopd.api import Box, Detection, Floats
from coopd.config.tracking import TrackingConfig
from coopd.perception import appearance
from coopd.perception.appearance import Colours
from coopd.perception.embedders import Embedder
from coopd.tracking.background import BackgroundModel
from coopd.tracking.parameters import Parameters
from coopd.tracking.picture import Picture
from coopd.tracking.template import person_mask


@dataclass(frozen=True, eq=False)
class Descriptor:
    """One view of a person. It never leaves memory."""

    colours: Colours
    in_colour: bool
    """False under infrared, where clothes are too much alike to link anyone by."""
    embeddings: dict[Embedder, Floats]
    contrast: float
    """The mean strength of the edges on the person, in levels."""


class ReidModel:
    """Takes descriptors and compares them. It holds no state, so streams can share it."""

    def __init__(
        self, config: TrackingConfig, embedders: Sequence[Embedder], parameters: Parameters
    ) -> None:
        self._config, self._embedders, self._p = config, embedders, parameters

    def describe(
        self, found: Detection, in_front: Sequence[Box], picture: Picture, scene: BackgroundModel
    ) -> Descriptor:
        size = appearance.PATCH_SIZE
        mask = person_mask(found, in_front, size, picture, scene, self._p)
        patch = picture.patch(found.box, size)
        if self._embedders and found.mask is None and scene.is_foreground(found.box):
            found = replace(found, mask=(scene.mask(found.box, size) > 1 / 2).astype(np.uint8))
        edges = cv2.Laplacian(cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY), cv2.CV_32F)
        vectors = {each: each.embed(picture.frame, found) for each in self._embedders}
        return Descriptor(
            appearance.describe(patch, mask),
            picture.in_colour or appearance.has_colour(patch),
            {each: vector for each, vector in vectors.items() if vector is not None},
            float(np.vdot(np.abs(edges), mask) / max(mask.sum(), 1)),
        )

    def log_odds(
        self, ones: Sequence[Descriptor], others: Sequence[Descriptor], *, clothes: bool = True
    ) -> float:
        """Positive for one person, negative for two, and 0 if nothing can be compared."""
        cues: dict[str, list[float]] = {"body": [], "face": []}
        if clothes and (distance := _log_distance(ones, others)) is not None:
            cues["body"].append(
                self._p.colour_weight * (math.log(self._p.colour_distance) - distance)
            )
        for embedder in self._embedders:
            cosine = _best(
                float(a.embeddings[embedder] @ b.embeddings[embedder])
                for a, b in itertools.product(ones, others)
                if embedder in a.embeddings and embedder in b.embeddings
            )
            if cosine is not None and (clothes or embedder.part == "face"):
                cues[embedder.part].append((cosine - embedder.same_above) / embedder.margin)
        body, face = (sum(cue) / len(cue) if cue else None for cue in cues.values())
        # Faces that clearly differ outweigh any clothes, since people dress alike.
        if face is None or body is None or face < -1:
            return face or body or 0.0
        return self._config.body_weight * body + (1 - self._config.body_weight) * face

    def remembered(self, old: Sequence[Descriptor], new: Sequence[Descriptor]) -> list[Descriptor]:
        """The latest few. Those with more embeddings are kept longer, as a face is rarely seen."""
        kept = [*old, *new]
        while len(kept) > self._config.looks_per_person:
            kept.remove(min(kept[:-1], key=lambda each: len(each.embeddings)))
        return kept


def _log_distance(ones: Sequence[Descriptor], others: Sequence[Descriptor]) -> float | None:
    """The log of the squared Hellinger distance from a view to the nearest of the others.

    It is averaged over the better half of the first views, since some show little of the person.
    """
    if not ones:
        return None
    table = appearance.likenesses(*([each.colours for each in side] for side in (ones, others)))
    nearest = (_best(value for value in row if not math.isnan(value)) for row in table.tolist())
    logs = [math.log(max(1 - each, sys.float_info.epsilon)) for each in nearest if each is not None]
    logs = sorted(logs)[: (len(logs) + 1) // 2]
    return sum(logs) / len(logs) if logs else None


def _best(values: Iterable[float]) -> float | None:
    """The mean of the two highest, so that one lucky pair does not decide."""
    top = sorted(values)[-2:]
    return sum(top) / len(top) if top else None
