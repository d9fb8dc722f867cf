"""How a person looks, and how strongly two looks say that they are the same person."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from coopd.api import Box, Detection, Floats, Image, Size
from coopd.config.tracking import TrackingConfig
from coopd.perception import appearance
from coopd.perception.appearance import Colours
from coopd.perception.embedders import Embedder
from coopd.tracking.motion import Motion
from coopd.tracking.picture import Picture, visible
from coopd.tracking.template import Template, silhouette

SAME_COLOURS = 0.79
"""The likeness of colours at which one person and two are equally likely."""
COLOUR_MARGIN = 0.1
COSINE_MARGIN = 0.2
"""This far from an even likeness, a cue is sure."""
FACE_VETO = -0.5
"""Faces that differ this clearly outweigh any clothes, since people dress alike."""
MIN_FOREGROUND = 0.2
"""With less, the person has been there since the scene was first learnt."""
BACKGROUND_WEIGHT = 0.1


@dataclass(frozen=True, eq=False)
class Look:
    colours: Colours
    in_colour: bool
    """False under infrared, where clothes are too much alike to link anyone by."""
    embeddings: dict[Embedder, Floats]


class Observer:
    """Takes looks and compares them. It holds no state, so streams can share it."""

    def __init__(self, config: TrackingConfig, embedders: Sequence[Embedder]) -> None:
        self._config = config
        self._embedders = embedders
        appearance.load_tables()

    def look(
        self, picture: Picture, motion: Motion, detection: Detection, covers: Sequence[Box]
    ) -> Look:
        size = appearance.PATCH_SIZE
        mask = person_mask(picture, motion, detection, covers, size)
        patch = picture.patch(detection.box, size)
        in_colour = picture.in_colour or appearance.has_colour(patch)
        if self._embedders and detection.mask is None:
            detection = replace(detection, mask=_outline(motion.mask(detection.box, size)))
        vectors = {each: each.embed(picture.frame, detection) for each in self._embedders}
        return Look(
            appearance.describe(patch, mask),
            in_colour,
            {each: v for each, v in vectors.items() if v is not None},
        )

    def evidence(
        self, ones: Sequence[Look], others: Sequence[Look], *, colour: bool = True
    ) -> float | None:
        """About -1 for surely two people and 1 for surely one; unknown if nothing compares."""
        pairs = [(one, other) for one in ones for other in others]
        cues: dict[str, list[float]] = {"body": [], "face": []}
        likeness = _best(a.colours.likeness(b.colours) for a, b in pairs) if colour else None
        if likeness is not None:
            cues["body"].append((likeness - SAME_COLOURS) / COLOUR_MARGIN)
        for embedder in self._embedders:
            cosine = _best(
                float(a.embeddings[embedder] @ b.embeddings[embedder])
                for a, b in pairs
                if embedder in a.embeddings and embedder in b.embeddings
            )
            if cosine is not None and (colour or embedder.part == "face"):
                cues[embedder.part].append((cosine - embedder.same_above) / COSINE_MARGIN)
        body, face = (sum(cue) / len(cue) if cue else None for cue in cues.values())
        return fuse(body, face, self._config.body_weight)

    def keep(self, looks: Sequence[Look], new: Sequence[Look]) -> list[Look]:
        """The newest look and a varied few of the rest: of the two most alike, the older goes."""
        kept = list(looks)
        for look in new:
            kept.append(look)
            if len(kept) > self._config.looks_per_person:
                del kept[_most_redundant(kept)]
        return kept


def fuse(body: float | None, face: float | None, body_weight: float) -> float | None:
    if face is None:
        return body
    if body is None or face < FACE_VETO:
        return face
    return body_weight * body + (1 - body_weight) * face


def person_mask(
    picture: Picture, motion: Motion, detection: Detection, covers: Sequence[Box], size: Size
) -> Floats:
    """How surely each cell of the box shows this person, and not the scene or someone in front."""
    if detection.mask is not None:
        mask = (detection.mask > 0).astype(np.float32)
        return np.asarray(cv2.resize(mask, size, interpolation=cv2.INTER_AREA), np.float32)
    mask = silhouette(size) * visible(detection.box, size, picture.frame.size, covers)
    foreground = motion.mask(detection.box, size)
    if foreground.mean() > MIN_FOREGROUND:
        mask *= np.maximum(foreground, BACKGROUND_WEIGHT)
    return mask


def take_template(
    picture: Picture, motion: Motion, detection: Detection, covers: Sequence[Box]
) -> Template:
    size = Template.size_for(detection.box)
    mask = person_mask(picture, motion, detection, covers, size)
    # A rim of background is kept, or a plain coat would fit anywhere on itself.
    weights = np.asarray(cv2.blur(mask, (3, 3)), np.float32)
    return Template(picture.patch(detection.box, size).astype(np.float32), weights)


def _outline(foreground: Floats) -> Image | None:
    return (foreground > 0.5).astype(np.uint8) if foreground.mean() > MIN_FOREGROUND else None


def _best(values: Iterable[float | None]) -> float | None:
    """The mean of the two highest, so that one lucky pair does not decide."""
    top = sorted(value for value in values if value is not None)[-2:]
    return sum(top) / len(top) if top else None


def _most_redundant(looks: Sequence[Look]) -> int:
    """A look with fewer embeddings than its twin goes first: a face is rarely seen."""
    bands = np.stack([each.colours.bands.ravel() for each in looks])
    norms = np.maximum(np.linalg.norm(bands, axis=1), 1e-6)
    twin = np.triu(bands @ bands.T / np.outer(norms, norms), 1).max(axis=1)
    return int((twin - [len(each.embeddings) for each in looks])[:-1].argmax())
