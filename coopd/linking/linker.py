"""Decides which passages at a group of cameras are one person, and revises that on new evidence."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from coopd.config.schema import Config
from coopd.linking.clustering import joins
from coopd.linking.evidence import LinkScorer, Visit
from coopd.linking.parameters import LINKING, LinkParameters
from coopd.linking.tracklet import Tracklet
from coopd.records import Link

STRIDE_S = 10.0
"""Recorded footage is decided on in steps of this length, much as it would have been live."""
REVISED_BY = 0.05
"""A smaller change of confidence is not reported."""


class Linker:
    """Links one group's passages. They go by stored ids, and times are Unix times of the footage.

    What it hears waits until `advance` admits it, since one folder may run ahead of another.
    """

    def __init__(self, config: Config, parameters: LinkParameters = LINKING) -> None:
        self._config, self._p = config.tracking, parameters
        self._witness = LinkScorer(config, parameters)
        self._waiting: dict[int, Visit] = {}
        self._visits: dict[int, Visit] = {}
        self._links: dict[int, Link] = {}
        self._settled: set[int] = set()
        """Those whose journey is partly forgotten, so that their links cannot be revised."""
        self._has_news = False

    @property
    def remembered(self) -> set[int]:
        return self._visits.keys() | self._waiting.keys()

    def hear(self, passage_id: int, source: str, tracklet: Tracklet) -> None:
        """Take a passage's latest tracklet."""
        is_admitted = passage_id in self._visits
        holder = self._visits if is_admitted else self._waiting
        holder[passage_id] = Visit.of(passage_id, source, tracklet, self._p.step_s)
        self._has_news |= is_admitted

    def advance(self, until: float, expired: Iterable[int] = ()) -> list[Link]:
        """The links to store, in order. Every source has been heard `until` then.

        What starts much later waits. `expired` passages never do, and are then forgotten.
        """
        expired, links = set(expired), []
        horizon = until + self._config.forget_after_s
        due = (v for v in self._waiting.values() if _start(v) <= horizon or v.id in expired)
        queue = sorted(due, key=_start, reverse=True)
        while queue:
            now = _start(queue[-1])
            self._make_room(min(now, until))
            while queue and _start(queue[-1]) < now + STRIDE_S:
                visit = self._waiting.pop(queue.pop().id)
                self._visits[visit.id], self._links[visit.id] = visit, Link(visit.id)
            links += self._decide()
        links += self._decide() if self._has_news else []
        self._forget([visit for visit in self._visits.values() if visit.id in expired])
        return links

    def drop(self, passage_ids: set[int]) -> None:
        """Remove passages that were merged, retracted or erased, learning nothing from them."""
        for passage_id in passage_ids:
            for holder in self._waiting, self._visits, self._links:
                holder.pop(passage_id, None)
        orphans = {n for n, link in self._links.items() if link.anchor in passage_ids}
        self._settled -= passage_ids | orphans
        self._has_news |= bool(passage_ids)

    def _make_room(self, now: float) -> None:
        by_source = defaultdict[str, list[Visit]](list)
        for visit in sorted(self._visits.values(), key=lambda each: -each.tracklet.ended_at):
            by_source[visit.source].append(visit)
        oldest, most = now - self._config.forget_after_s, self._config.gallery_size
        self._forget(
            visit
            for visits in by_source.values()
            for rank, visit in enumerate(visits)
            if rank >= most or visit.tracklet.ended_at < oldest
        )

    def _forget(self, visits: Iterable[Visit]) -> None:
        for gone in sorted(visits, key=_start):
            anchor = self._anchor(gone)
            del self._visits[gone.id], self._links[gone.id]
            journey = [visit for visit in self._visits.values() if self._anchor(visit) == anchor]
            self._settled = (self._settled - {gone.id}) | {visit.id for visit in journey}
            later = (visit for visit in journey if _start(visit) >= _start(gone))
            self._witness.retire(gone, self._visits.values(), min(later, key=_start, default=None))

    def _anchor(self, visit: Visit) -> int:
        return self._links[visit.id].anchor or visit.id

    def _decide(self) -> list[Link]:
        """Cluster afresh, and return the links that differ. Those that part people come first."""
        self._has_news = False
        visits = sorted(self._visits.values(), key=_start)
        evidence = self._witness.evidence(visits)
        links, groups = self._given(visits)
        is_settled = np.array([visit.id in self._settled for visit in visits], bool)
        evidence = replace(evidence, apart=evidence.apart + np.outer(is_settled, is_settled))
        for *pair, confidence in joins(evidence, groups, self._p.confidence):
            # The anchor that stays is a settled one, or else the earlier.
            kept, joined = sorted(pair, key=lambda rows: (not is_settled[rows].any(), min(rows)))
            anchor = links[kept[0]].anchor or visits[kept[0]].id
            for row in joined:
                links[row] = Link(visits[row].id, anchor, min(links[row].confidence, confidence))
        changed = [link for link in links.values() if _differs(link, self._links[link.passage])]
        self._links |= {link.passage: link for link in changed}
        return sorted(changed, key=lambda link: link.anchor is not None)

    def _given(self, visits: Sequence[Visit]) -> tuple[dict[int, Link], list[list[int]]]:
        """What is not in question, by row: settled journeys, and each tracker's own returns."""
        links, anchors = dict[int, Link](), dict[str, int]()
        groups = defaultdict[int, list[int]](list)
        for row, visit in sorted(
            enumerate(visits), key=lambda each: each[1].id not in self._settled
        ):
            anchor = anchors.get(visit.tracklet.identity)
            if visit.id in self._settled:
                links[row] = self._links[visit.id]
            else:
                links[row] = Link(visit.id, anchor, self._p.return_confidence if anchor else 1.0)
            anchor = links[row].anchor or visit.id
            anchors.setdefault(visit.tracklet.identity, anchor)
            groups[anchor].append(row)
        return links, list(groups.values())


def _start(visit: Visit) -> float:
    return visit.tracklet.started_at


def _differs(new: Link, old: Link) -> bool:
    return new.anchor != old.anchor or abs(new.confidence - old.confidence) >= REVISED_BY
