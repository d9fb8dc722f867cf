"""Stores the analysis of some files, by reconciling it with what the store holds for that time.

A passage or an event that was stored before keeps its id, however often a later file extends it
or a replay finds it again. So each is announced once, in whatever order the files came.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import replace

from sqlalchemy import Table, func, insert, select, update

from coopd.records import INTERRUPTED, EventRecord, PassageRecord, Results, ShotRecord
from coopd.store import (
    caveats,
    ledger,
    marks,
    partial,
    periods,
    recording,
    responses,
    tombstones,
    urgency,
)
from coopd.store.batch import Action, Batch
from coopd.store.chains import ROUNDING_S, Chain, stored_in
from coopd.store.columns import to_ms
from coopd.store.entries import MARGIN_S, Reserved, Stored, Stretch
from coopd.store.journeys import merit
from coopd.store.marks import SAME_EVENT_S
from coopd.store.pairing import Old, paired
from coopd.store.recording import Values
from coopd.store.tables import crossings, events, outcomes, passages
from coopd.store.tombstones import PassageSpan

JUDGEMENT = "verdict", "score", "reasons", "best_shot", "readings"


def save(batch: Batch, stretch: Stretch, reserved: Reserved) -> dict[str, Stored]:
    """Store a stretch. Returns what now starts in each analysed file, by its content."""
    known = tombstones.analysed_span(batch.db, stretch.pieces)
    chain, ids, renewed = ledger.place(batch, stretch.pieces, is_partial=bool(stretch.only))
    periods.bury_in(batch.db, stretch.pieces)
    screen = tombstones.Screen.over(chain, stretch.pieces, known)
    found = Results.of(stretch.records)
    results = screen.sift(found)
    stopped = (each for number, each in found.passages.items() if number not in results.passages)
    tombstones.extend(batch.db, stretch.pieces, known, map(_visit, stopped))
    saved = _Reconciliation(batch, chain, stretch, results, renewed, reserved).apply()
    caveats.record(batch.db, stretch, list(found.events.values()))
    return {name: replace(stored_in(batch.db, stream), ids=saved) for name, stream in ids.items()}


class _Reconciliation:
    """Pairs new passages and events with stored ones, then updates, adds and retracts rows."""

    def __init__(
        self,
        batch: Batch,
        chain: Chain,
        stretch: Stretch,
        results: Results,
        renewed: set[int],
        reserved: Reserved,
    ) -> None:
        self._batch, self._chain, self._stretch, self._results = batch, chain, stretch, results
        self._renewed, self._reserved = renewed, reserved
        first_s, last_s = chain.extent()
        # The span that this analysis saw, unbounded where the chain has no more footage.
        self._from_s = 0.0 if first_s < -ROUNDING_S else -math.inf
        self._to_s = (
            stretch.until_s if chain.between(stretch.until_s + ROUNDING_S, last_s) else math.inf
        )
        self._ids: dict[int, int] = {}
        self._persons: dict[int, int] = {}
        self._responses: dict[int, responses.Response] = {}
        """Those of the events that are being replaced, by their old ids."""

    def apply(self) -> dict[int, int]:
        """Write the differences. Returns the passages' ids, by their numbers."""
        since_s, batch, new = self._stretch.since_s, self._batch, self._results
        old_passages = self._stored(passages, since_s - MARGIN_S)
        twins = paired(new.passages.values(), old_passages, self._passage_likeness)
        earliest_s = min((each.start_s for each in new.passages.values()), default=since_s)
        old_events = self._stored(events, max(min(earliest_s, since_s) - MARGIN_S, self._from_s))
        owners = {number: twin.row.id for number, twin in twins.items()}
        repeats = paired(
            new.events.values(), old_events, lambda e, o: self._event_likeness(e, o, owners)
        )

        undecided = {owners.get(each.number) for each in new.passages.values() if each.open}
        undecided |= {old.row.id for old in old_passages if old.visit.end_s > self._to_s}
        current = {old.row.id for old in old_passages if old.visit.end_s >= since_s}
        lapsed = [
            old
            for old in old_events
            if (old.visit.end_s >= since_s or old.row.passage in current)
            and not (old.row.passage and old.row.passage in undecided)
        ]
        repeated = {old.row.id for old in repeats.values()}
        replaceable = [old for old in old_passages if old.row.id in current]
        if only := self._stretch.only:
            lapsed = [old for old in lapsed if partial.reports(only, old.row)]
            replaceable = [old for old in replaceable if partial.owns(batch.db, only, old.row)]
        for event_id in self._gone(lapsed, repeats):
            if event_id in repeated:
                self._responses[event_id] = responses.of(batch.db, event_id)
            else:
                marks.shelve_event(batch.db, event_id)
            batch.remove_events(events.c.id == event_id, "retract")
        gone = self._gone(replaceable, twins)
        # Free their numbers now, but delete them last: their events may move to another passage.
        for passage_id in gone:
            batch.db.execute(update(passages).filter_by(id=passage_id).values(number=-passage_id))
        for passage in sorted(new.passages.values(), key=lambda each: each.start_s):
            self._put_passage(passage, twins.get(passage.number))
        for event in new.events.values():
            self._put_event(event, repeats.get(event.number))
        for passage_id in gone:
            marks.shelve_passage(batch.db, passage_id)
            for event_id in batch.db.scalars(
                select(events.c.id).filter_by(passage=passage_id)
            ).all():
                marks.shelve_event(batch.db, event_id)
            batch.remove_passages(passages.c.id == passage_id, "retract")
        return self._ids

    def _stored(self, table: Table, since_s: float) -> list[Old]:
        rows = self._chain.rows(table, since_s, self._to_s)
        return [Old(row, PassageSpan(row.number, start_s, end_s)) for row, start_s, end_s in rows]

    def _gone(self, candidates: Iterable[Old], pairs: Mapping[int, Old]) -> list[int]:
        """The ids of those that the analysis contradicts, and of those that it replaces."""
        twinned = set(pairs.values())
        within = (
            o for o in candidates if self._from_s <= o.visit.start_s and o.visit.end_s <= self._to_s
        )
        replaced = (old for old in twinned if old.row.stream in self._renewed)
        return sorted(old.row.id for old in (*(o for o in within if o not in twinned), *replaced))

    def _passage_likeness(self, new: PassageRecord, old: Old) -> tuple[float, ...] | None:
        mine, theirs = _visit(new), old.visit.clipped(self._from_s, self._to_s)
        if not mine.meets(theirs):
            return None
        same = abs(mine.start_s - theirs.start_s) < ROUNDING_S and mine.number == theirs.number
        return same, *mine.likeness(theirs)

    def _event_likeness(
        self, new: EventRecord, old: Old, owners: Mapping[int, int]
    ) -> tuple[float, ...] | None:
        theirs = old.visit.clipped(self._from_s, self._to_s)
        apart_s = abs(new.start_s - theirs.start_s)
        mine = PassageSpan(None, new.start_s - SAME_EVENT_S, self._end_of(new) + SAME_EVENT_S)
        near = apart_s <= SAME_EVENT_S if old.row.stream in self._renewed else mine.meets(theirs)
        if new.kind != old.row.kind or not near:
            return None
        return owners.get(new.passage or 0) == old.row.passage, -apart_s

    def _put_passage(self, record: PassageRecord, old: Old | None) -> None:
        if old and not self._is_current(record.end_s, old):
            self._ids[record.number], self._persons[record.person] = old.row.id, old.row.person
        if not self._is_current(record.end_s, old):
            return
        span = self._span(record.start_s, record.end_s, old)
        values = recording.passage_values(record) | span | {"open": False}
        values["best_shot"] = record.best_shot and self._shot(record.best_shot, span["stream"])
        values["person"] = self._person(record, old)
        # Of two judgements that each saw a part of a passage, the one with the better face stands.
        if old and self._is_cut(old) and merit(old.row._asdict()) >= merit(values):
            values |= {name: getattr(old.row, name) for name in JUDGEMENT}
        if old and self._stretch.only:
            values |= partial.others_values(values, old.row)
        row_id = self._ids[record.number] = self._put(
            passages, record.number, values, old, "update"
        )
        if old and row_id != old.row.id:
            for table in outcomes, crossings:
                theirs = update(table).filter_by(passage=old.row.id)
                self._batch.db.execute(theirs.values(passage=row_id))
        if mark := None if old else marks.take(self._chain, None, record.start_s, record.end_s):
            self._batch.db.execute(insert(outcomes), {"passage": row_id, "accepted": mark.value})
        if record.crossings is not None or (old and not self._stretch.only):
            self._put_crossings(row_id, record, span, old)
        if (offer := self._results.shots.get(record.number)) and offer.jpeg_base64:
            shot = self._shot(offer.shot, span["stream"])
            recording.keep_crop(self._batch, row_id, shot, offer.jpeg_base64)

    def _put_crossings(
        self, row_id: int, record: PassageRecord, span: Values, old: Old | None
    ) -> None:
        """Replace a passage's crossings, but only within the part that this analysis saw."""

        def date_ms(time_s: float) -> int:
            part = self._chain.at(time_s)
            return to_ms(part.file.started_at + time_s - part.offset_s)

        seen_ms = None
        if old and self._is_cut(old):
            seen_ms = date_ms(record.start_s), date_ms(record.end_s)
        found = [(each, date_ms(each.time_s)) for each in record.crossings or ()]
        if recording.put_crossings(self._batch, row_id, span["source"], found, seen_ms) and old:
            self._batch.log(passages, [row_id], "update")

    def _put_event(self, record: EventRecord, old: Old | None) -> None:
        owner = self._results.passages.get(record.passage or 0)
        is_current = self._is_current(owner.end_s if owner else self._end_of(record), old)
        if not is_current or (owner and owner.number not in self._ids):
            return
        linked = record.with_ids(self._ids.get, old.row.details if old else None)
        values = recording.event_values(linked, self._ids[owner.number] if owner else None)
        urgency.note(self._batch.db, record)
        values |= self._span(record.start_s, self._end_of(record), old)
        if record.end_s is None:
            values["details"] |= {INTERRUPTED: True}
        if old and old.visit.end_s > self._to_s:
            values["details"] = old.row.details
        span_s = record.start_s, self._end_of(record)
        mark = None if old else marks.take(self._chain, record.kind, *span_s)
        values["false_alarm"] = bool(old.row.false_alarm if old else mark and mark.value)
        response = self._responses.get(old.row.id) if old else mark and mark.response
        has_ended = (
            old and old.row.details.get(INTERRUPTED) and INTERRUPTED not in values["details"]
        )
        row_id = self._put(events, record.number, values, old, "close" if has_ended else "update")
        responses.put(self._batch.db, row_id, response or {})

    def _put(
        self, table: Table, number: int, values: Values, old: Old | None, action: Action
    ) -> int:
        reserved = self._reserved.events.get(number) if table is events else None
        kept = old.row if old and old.row.stream not in self._renewed else None
        siblings = table.c.stream == values["stream"]
        holder = self._batch.db.scalar(select(table.c.id).where(siblings, table.c.number == number))
        if holder and not (kept and holder == kept.id):  # Another analysis numbered its own way.
            highest = self._batch.db.execute(select(func.max(table.c.number)).where(siblings))
            stays = kept and kept.stream == values["stream"]
            number = kept.number if kept and stays else highest.scalar_one() + 1
        values = values | {"number": number}
        if kept is None:
            return self._batch.add(table, values, "close", reserved)
        if any(getattr(kept, name) != value for name, value in values.items()):
            self._batch.change(table, kept.id, values, action)
        return int(kept.id)

    def _span(self, start_s: float, end_s: float, old: Old | None) -> Values:
        """The file in which it starts, and its times there."""
        if old and old.visit.start_s < self._from_s:
            start_s = old.visit.start_s
        if old and old.visit.end_s > self._to_s:
            end_s = old.visit.end_s
        part = self._chain.at(start_s)
        self._chain.extend(part.id, end_s)
        start_s = max(start_s - part.offset_s, 0)
        end_s = max(end_s - part.offset_s, start_s)
        times = recording.times(to_ms(part.file.started_at), start_s, end_s)
        return {"stream": part.id, "source": part.file.source, **times}

    def _shot(self, shot: ShotRecord, stream_id: int) -> Values:
        """A shot as JSON. One in a later file than its passage's names that file and its offset."""
        part = self._chain.at(shot.time_s)
        values = recording.shot_values(replace(shot, time_s=round(shot.time_s - part.offset_s, 6)))
        if part.id == stream_id:
            return values
        own = Chain.of(self._batch.db, stream_id)
        offset_s = part.offset_s + self._chain.origin_s - own.origin_s
        return values | {"stream": part.id, "offset_s": round(offset_s, 3)}

    def _person(self, record: PassageRecord, old: Old | None) -> int:
        if record.person not in self._persons:
            earlier = self._stretch.persons.get(record.person)
            rows = self._chain.rows(passages, *earlier) if earlier else []
            same = [row for row, *span in rows if math.dist(span, earlier or span) < SAME_EVENT_S]
            same += [old.row] if old and old.row.stream not in self._renewed else []
            self._persons[record.person] = (
                same[0].person if same else self._batch.ids.take("person")
            )
        return self._persons[record.person]

    def _end_of(self, event: EventRecord) -> float:
        """An event's end. A file's rows are never open: an ongoing one ends when last seen."""
        owner = self._results.passages.get(event.passage or 0)
        last_s = max(owner.end_s if owner else self._stretch.until_s, event.start_s)
        return last_s if event.end_s is None else event.end_s

    def _is_current(self, end_s: float, old: Old | None) -> bool:
        """Whether a row may still change. One that ends before `since_s` is only paired."""
        return max(end_s, old.visit.end_s if old else end_s) >= self._stretch.since_s

    def _is_cut(self, old: Old) -> bool:
        """Whether a stored row reaches outside the span that this analysis saw."""
        return old.visit.start_s < self._from_s or old.visit.end_s > self._to_s


def _visit(passage: PassageRecord) -> PassageSpan:
    return PassageSpan(passage.number, passage.start_s, passage.end_s)
