"""The stored files on either side of a new one, which are played again to join it to them."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from coopd.engine.pipeline import Pipeline
from coopd.files.joins import MAX_GAP_S, Joiner, times_meet
from coopd.sources.footage import fingerprint
from coopd.store import chains
from coopd.store.chains import Chain
from coopd.store.database import Connection, reading
from coopd.store.entries import Piece, StoredFile, StreamInfo

MIN_REPLAY_S, MAX_REPLAY_S = 30.0, 180.0
"""A replay reaches to a moment with nobody in view, but this far at least, and at most."""
FRAME_S = 0.1
"""So far past a file's end, rounding cannot put a moment inside it."""


def may_have_missed_a_join(db: Connection, file: StreamInfo) -> bool:
    """Whether a stored file has turned up under another name, with a neighbour in another chain.

    That neighbour may have come while the file was being moved, and so have found nothing to join.
    """
    own = chains.stored_file(db, file.source, file.content)
    if own is None or own.file.time_basis == "mtime" or own.file.file == file.file:
        return False
    since, until = own.file.started_at - MAX_GAP_S, own.file.ended_at + MAX_GAP_S
    near = chains.touching(db, file.source, since, until)
    return len({Chain.of(db, part.id).id for part in near}) > 1


def _has_successor(db: Connection, part: StoredFile, skip: Collection[str | None]) -> bool:
    """Whether a stored file, other than those to `skip`, carries on from this one."""
    next_s = part.file.duration_s + FRAME_S
    return any(
        each.file.content not in skip for each in Chain.of(db, part.id).between(next_s, next_s)
    )


@dataclass
class Neighbours:
    """Finds the stored files next to a new one. One that is gone or changed cannot be joined."""

    pipeline: Pipeline
    tick: Callable[[], None]
    unreadable: set[str] = field(default_factory=set)
    """The paths of stored files that failed to decode."""

    def before(self, file: StreamInfo, skip: Collection[str | None]) -> tuple[float, list[Piece]]:
        """When to begin, and the footage that leads up to a file, on that file's own timeline."""
        config = self.pipeline.config
        with reading(config.places.state_dir) as db:
            near = chains.touching(db, file.source, file.started_at - MAX_GAP_S, file.started_at)
            for part in sorted(near, key=lambda each: -each.file.ended_at):
                is_earlier = part.file.started_at < file.started_at
                if not (is_earlier and times_meet(part.file, file) and self._has(part, skip)):
                    continue
                if file.time_basis == "mtime" and _has_successor(db, part, skip):
                    continue  # Its results would replace those of a file that may be other footage.
                if shift_s := Joiner(config.intake(file.source), self.tick).find(part.file, file):
                    chain = Chain.of(db, part.id, -shift_s)
                    since_s = chain.quiet_moment(
                        -MIN_REPLAY_S, -MAX_REPLAY_S, config.tracking.lost_s
                    )
                    lead = [p for p in chain.between(since_s, -shift_s) if p.id != part.id]
                    pieces = [Piece(part.file, -shift_s, "context")]
                    for each in reversed(lead):
                        if not self._has(each, skip):
                            break
                        pieces.insert(0, Piece(each.file, each.offset_s, "context"))
                    # Reading must not begin after a file's last frame.
                    return max(min(since_s, pieces[0].end_s - 2), pieces[0].offset_s), pieces
        return 0.0, []

    def after(
        self, last: Piece, replayed_s: float, skip: Collection[str | None]
    ) -> Iterator[Piece]:
        """The stored files that may follow a piece, unless the replay has gone far enough."""
        config, file = self.pipeline.config, last.file
        with reading(config.places.state_dir) as db:
            later = [
                part
                for part in chains.touching(
                    db, file.source, file.started_at, file.ended_at + MAX_GAP_S
                )
                if (part.file.started_at > file.started_at or part.file.ended_at > file.ended_at)
                and times_meet(file, part.file)
            ]
            if replayed_s >= MIN_REPLAY_S:
                lost_s = config.tracking.lost_s
                later = [p for p in later if Chain.of(db, p.id).quiet_moment(0, -1, lost_s) < 0]
        for part in later if replayed_s < MAX_REPLAY_S else ():
            if self._has(part, skip):
                made = self.pipeline.provenance(file.source)
                yield Piece(replace(part.file, provenance=made), role="again")

    def _has(self, part: StoredFile, skip: Collection[str | None]) -> bool:
        """Whether its footage is still there to be read."""
        path, content = Path(str(part.file.file)), part.file.content
        with suppress(OSError):
            wanted = content not in skip and str(path) not in self.unreadable
            return wanted and path.is_file() and fingerprint(path, self.tick) == content
        return False
