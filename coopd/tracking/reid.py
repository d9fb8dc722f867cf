"""The re-identification model: computes the appearance descriptors that the scorer compares."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from coopd.api import Box
from coopd.api.backends import Detection
from coopd.config.schema import Config
from coopd.perception import appearance
from coopd.perception.embedders import Embedder
from coopd.tracking.background import BackgroundModel
from coopd.tracking.parameters import Parameters
from coopd.tracking.picture import Picture
from coopd.tracking.scorer import Descriptor, ReidScorer
from coopd.tracking.template import person_mask


class ReidModel(ReidScorer):
    """Computes and compares appearance descriptors. It holds no state, so streams can share it."""

    def __init__(
        self, config: Config, embedders: Sequence[Embedder], parameters: Parameters
    ) -> None:
        super().__init__(config, parameters)
        self._embedders = embedders

    def describe(
        self, found: Detection, in_front: Sequence[Box], picture: Picture, scene: BackgroundModel
    ) -> Descriptor:
        """A detection's appearance descriptor: masked colour histograms, and any embeddings."""
        size = appearance.PATCH_SIZE
        mask = person_mask(found, in_front, size, picture, scene, self._p)
        patch = picture.patch(found.box, size)
        if self._embedders and found.mask is None and scene.is_foreground(found.box):
            found = replace(found, mask=(scene.mask(found.box, size) > 1 / 2).astype(np.uint8))
        edges = cv2.Laplacian(cv2.cvtColor(patch, cv2.COLOR_RGB2GRAY), cv2.CV_32F)
        vectors = {each.part: each.embed(picture.frame, found) for each in self._embedders}
        return Descriptor(
            appearance.describe(patch, mask),
            picture.in_colour or appearance.has_colour(patch),
            {part: vector for part, vector in vectors.items() if vector is not None},
            float(np.vdot(np.abs(edges), mask) / max(mask.sum(), 1)),
        )

    def remembered(self, old: Sequence[Descriptor], new: Sequence[Descriptor]) -> list[Descriptor]:
        """The latest few descriptors. Those with more embeddings stay longer: faces are rare."""
        kept = [*old, *new]
        while len(kept) > self._config.looks_per_person:
            kept.remove(min(kept[:-1], key=lambda each: len(each.embeddings)))
        return kept
