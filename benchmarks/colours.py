"""How well torso colour numbers people, and how many of its mistakes the diagnostics point at.

PETS09 is cut into pieces of ten seconds, and each is told how many people it holds.
"""

import itertools
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
from scipy.optimize import linear_sum_assignment

from coopd.cli.setup.models import ensure_models
from coopd.colours.study import Study, observe, study_of
from coopd.config.load import from_table
from coopd.perception.people import create_detector
from coopd.sources.decode import read_frames
from testbed.clips import PETS09
from testbed.labels import Truth, read_truth, same_boxes

PIECE_S = 10
FEW = 5
"""The method was made for groups of up to this many."""


def outcomes(study: Study, truth: Truth) -> Iterator[tuple[bool, bool]]:
    """For each box on a real person: whether it is numbered rightly, and in a stretch."""
    pairs = [
        (moment.frame, number, person)
        for moment in study.moments
        for number, person in same_boxes(moment.people, truth[moment.frame])
    ]
    _, numbers, people = np.transpose(pairs)
    votes = np.zeros((numbers.max() + 1, people.max() + 1))
    np.add.at(votes, (numbers, people), 1)
    meant = dict(np.transpose(linear_sum_assignment(votes, maximize=True)).tolist())
    for frame, number, person in pairs:
        stretches = (s for s in study.stretches if s.first_frame <= frame <= s.last_frame)
        yield meant.get(number) == person, any(number in (s.person, s.other) for s in stretches)


def describe(counts: Mapping[tuple[bool, bool], int]) -> str:
    total, wrong = sum(counts.values()), counts[False, True] + counts[False, False]
    return (
        f"{total} boxes, {1 - wrong / total:.0%} numbered rightly; in a stretch: "
        f"{counts[False, True] / wrong:.0%} of the wrong, "
        f"{counts[True, True] / (total - wrong):.0%} of the right"
    )


def main() -> None:
    config = from_table({})
    ensure_models(config)
    truth = read_truth(PETS09)
    seen = observe(read_frames(PETS09), create_detector(config), config.tracking)
    groups: defaultdict[str, Counter[tuple[bool, bool]]] = defaultdict(Counter)
    for _, frames in itertools.groupby(seen, lambda each: each.time_s // PIECE_S):
        piece = list(frames)
        people = len({person for each in piece for person in truth[each.frame]})
        group = f"up to {FEW} people" if people <= FEW else "more people"
        groups[group].update(outcomes(study_of(piece, people), truth))
    for group, counts in groups.items():
        print(f"{group}: {describe(counts)}")


if __name__ == "__main__":
    main()
