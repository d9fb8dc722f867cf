"""Scores each pair of passages by appearance, transit time and position, as log odds."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from coopd.api.toolkit import Floats
from coopd.config.schema import Config
from coopd.linking.clustering import PairEvidence
from coopd.linking.cohort import Cohort, root_shares
from coopd.linking.overlap import FloorPath, Overlap
from coopd.linking.parameters import LinkParameters
from coopd.linking.tracklet import Tracklet, unpacked
from coopd.linking.transit import Transit
from coopd.tracking.parameters import FITTED
from coopd.tracking.scorer import Descriptor, ReidScorer

Cameras = tuple[str, str]


@dataclass(frozen=True, eq=False)
class Visit:
    """A stored passage's latest tracklet, unpacked."""

    id: int
    source: str
    tracklet: Tracklet
    path: FloorPath
    colours: Floats | None
    embeddings: dict[str, Floats]

    @classmethod
    def of(cls, passage_id: int, source: str, tracklet: Tracklet, step_s: float) -> Self:
        """Unpack a tracklet."""
        vectors = {name: unpacked(text) for name, text in tracklet.vectors.items()}
        colours = root_shares(vectors.pop("colours")) if vectors else None
        embeddings = {name: each / np.linalg.norm(each) for name, each in vectors.items()}
        path = FloorPath.of(tracklet.path, step_s)
        return cls(passage_id, source, tracklet, path, colours, embeddings)

    def gap_s(self, later: Visit) -> float:
        """The time from this visit's end to a later one's start; negative if they overlap."""
        return later.tracklet.started_at - self.tracklet.ended_at


class LinkScorer:
    """Learns a group's cohorts, transit times and overlaps, and scores pairs of visits by them."""

    def __init__(self, config: Config, parameters: LinkParameters) -> None:
        self._config, self._p = config, parameters
        self._window_s = window_s = config.tracking.forget_after_s
        self._cohorts = defaultdict[str, Cohort](lambda: Cohort(parameters))
        self._overlaps = defaultdict[Cameras, Overlap](lambda: Overlap(parameters))
        self._transits = defaultdict[Cameras, Transit](lambda: Transit(window_s, parameters))
        self._weighed: dict[tuple[Visit, Visit], tuple[float, float, float]] = {}
        self._edition: object = None
        """Changes when so much has been learnt that every pair must be weighed again."""

    def retire(self, gone: Visit, others: Iterable[Visit], following: Visit | None) -> None:
        """Learn from a visit that is being forgotten, and from the same person's next one."""
        if gone.colours is not None and gone.tracklet.in_colour:
            self._cohorts[gone.source].retire(gone.colours)
        if following:
            self._transits[gone.source, following.source].learn(max(gone.gap_s(following), 0))
        for cameras, paths in _simultaneous((gone, other) for other in others).items():
            self._overlaps[cameras].retire(paths)
        self._weighed = {pair: odds for pair, odds in self._weighed.items() if gone not in pair}

    def evidence(self, visits: Sequence[Visit]) -> PairEvidence:
        """Score every pair of the visits, which must be in the order of their starts."""
        scorer, sizes = self._learn(visits), Counter(visit.source for visit in visits)
        views = {visit: self._views(visit) for visit in visits}
        earlier, self._weighed = self._weighed, {}
        tables = np.zeros((4, len(visits), len(visits)))
        for (row, first), (column, second) in itertools.combinations(enumerate(visits), 2):
            if first.source == second.source and first.gap_s(second) <= 0:
                tables[3, row, column] = 1
            elif first.gap_s(second) <= self._window_s:
                looks, weight, place = self._weighed[first, second] = earlier.get(
                    (first, second)
                ) or self._weigh(first, second, views, scorer)
                # The prior: even odds of a match, shared among the busier camera's passages.
                prior = -math.log(max(sizes[first.source], sizes[second.source]))
                tables[:3, row, column] = looks + prior, weight, place
        return PairEvidence(*(tables + tables.transpose(0, 2, 1)))

    def _learn(self, visits: Sequence[Visit]) -> ReidScorer:
        for cameras, paths in _simultaneous(itertools.combinations(visits, 2)).items():
            self._overlaps[cameras].learn(paths)
        counts = []
        for source in {visit.source for visit in visits}:
            theirs = (v.colours for v in visits if v.source == source and v.tracklet.in_colour)
            self._cohorts[source].refresh([each for each in theirs if each is not None])
            counts.append(self._cohorts[source].count)
        fits = sum(overlap.fits for overlap in self._overlaps.values())
        if (edition := (fits, round(4 * math.log1p(sum(counts))))) != self._edition:
            self._edition, self._weighed = edition, {}
        # The less of a cohort there is to subtract, the more alike strangers still look.
        known = min(counts, default=0) / (min(counts, default=0) + self._p.cohort_prior)
        distance = float(np.interp(known, (0, 1), self._p.colour_distances))
        fitted = replace(FITTED, colour_distance=distance, colour_weight=self._p.colour_weight)
        return ReidScorer(self._config, fitted)

    def _views(self, visit: Visit) -> list[Descriptor]:
        if visit.colours is None:
            return []
        colours = self._cohorts[visit.source].normalised(visit.colours)
        return [Descriptor(colours, visit.tracklet.in_colour, visit.embeddings, contrast=0)]

    def _weigh(
        self, first: Visit, second: Visit, views: dict[Visit, list[Descriptor]], scorer: ReidScorer
    ) -> tuple[float, float, float]:
        """The log odds by appearance and time, their weight, and the log odds by position."""
        pair = first.tracklet, second.tracklet
        weight = math.prod((t.views + 1) / (t.views + 1 + self._p.half_views) for t in pair)
        clothes = all(each.in_colour for each in pair)
        looks = 0.0
        if views[first] and views[second]:
            looks = weight * scorer.log_odds(views[first], views[second], clothes=clothes)
        time = self._transits[first.source, second.source].log_odds(max(first.gap_s(second), 0))
        place = 0.0
        for cameras, [paths] in _simultaneous([(first, second)]).items():
            place = self._overlaps[cameras].log_odds(*paths)
        return looks + time, weight, place


def _simultaneous(
    pairs: Iterable[tuple[Visit, Visit]],
) -> dict[Cameras, list[tuple[FloorPath, FloorPath]]]:
    """The paths of those who were in two views at once, with the cameras in the order of names."""
    found = defaultdict[Cameras, list[tuple[FloorPath, FloorPath]]](list)
    for pair in pairs:
        first, second = pair if pair[0].source < pair[1].source else pair[::-1]
        if first.source != second.source and max(first.gap_s(second), second.gap_s(first)) < 0:
            found[first.source, second.source].append((first.path, second.path))
    return found
