"""Sharing a folder's files among workers, so that consecutive ones stay together and in order."""

import math
from collections.abc import Sequence

from coopd.daemon.workers.messages import Claims
from coopd.files.joins import meeting_groups
from coopd.store.entries import Piece, StreamInfo

AMPLE_S = 120.0
"""A claim stops growing at this much footage, which is more than a turn gets through."""


def share_of(pieces: Sequence[Piece], claims: Claims) -> tuple[list[Piece], list[Piece]]:
    """Split waiting files into those that a worker takes now, and those that it refuses.

    It refuses a group of consecutive files that meets one being analysed, or that carries on from
    only another worker's last. Of the other groups it takes its share, and leaves the rest free.
    """
    if claims.workers == 1:
        return list(pieces), []
    claimed = [*claims.own, *claims.others, *claims.busy]
    own, others, busy = map(_contents, (claims.own, claims.others, claims.busy))
    free, refused = list[list[Piece]](), list[Piece]()
    waiting = set(map(id, pieces))
    for group in meeting_groups([*pieces, *map(Piece, claimed)]):
        contents = _contents([piece.file for piece in group])
        new = [piece for piece in group if id(piece) in waiting]
        if contents & busy or (contents & others and not contents & own):
            refused += new
        elif new:
            free.append(new)
    taken: list[Piece] = []
    for group in free[: math.ceil(len(free) / claims.workers)]:
        if sum(piece.file.duration_s for piece in taken) < AMPLE_S:
            taken += group
    return taken, refused


def _contents(files: Sequence[StreamInfo]) -> set[str | None]:
    return {file.content for file in files}
