"""The re-identification scorer: the log odds that two sets of views show one person.

It loads no network, so the daemon uses it too, between cameras.
"""

import itertools
import math
import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from coopd.api.toolkit import Floats
from coopd.config.models import COSINE_MARGIN
from coopd.config.schema import Config
from coopd.perception import appearance
from coopd.perception.appearance import Colours
from coopd.tracking.parameters import Parameters


@dataclass(frozen=True, eq=False)
class Descriptor:
    """An appearance descriptor: one view of a person. It never leaves memory."""

    colours: Colours
    in_colour: bool
    """False under infrared, where clothes are too much alike to link anyone by."""
    embeddings: dict[str, Floats]
    """Unit vectors, under `body` or `face`."""
    contrast: float
    """The mean strength of the edges on the person, in levels."""


class ReidScorer:
    """Compares appearance descriptors, by colours and by any body and face embeddings."""

    def __init__(self, config: Config, parameters: Parameters) -> None:
        self._config, self._p = config.tracking, parameters
        models = config.models
        self._same_above = {"body": models.body_same_above, "face": models.face_same_above}

    def log_odds(
        self, ones: Sequence[Descriptor], others: Sequence[Descriptor], *, clothes: bool = True
    ) -> float:
        """The log odds that two sets of views show one person; 0 if nothing can be compared.

        Without `clothes`, only faces count.
        """
        cues: dict[str, list[float]] = {"body": [], "face": []}
        if clothes and (distance := _log_distance(ones, others)) is not None:
            cues["body"].append(
                self._p.colour_weight * (math.log(self._p.colour_distance) - distance)
            )
        for part, same_above in self._same_above.items():
            cosine = _best(
                float(a.embeddings[part] @ b.embeddings[part])
                for a, b in itertools.product(ones, others)
                if part in a.embeddings and part in b.embeddings
            )
            if cosine is not None and (clothes or part == "face"):
                cues[part].append((cosine - same_above) / COSINE_MARGIN)
        body, face = (sum(cue) / len(cue) if cue else None for cue in cues.values())
        # Faces that clearly differ outweigh any clothes, since people dress alike.
        if face is None or body is None or face < -1:
            return face or body or 0.0
        return self._config.body_weight * body + (1 - self._config.body_weight) * face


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
