"""Portraits, each with the stand-in gate's similarity to another picture of the same person."""

import itertools
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from coopd.api import Image
from coopd.pictures import read_picture
from coopd.sources.decode import read_frames
from testbed.clips import QUEUE
from testbed.data import FACES, ROOT, read_csv
from testbed.gate import Gate
from testbed.labels import read_truth
from testbed.spoiling import SPOILS, spoiled

CFP = FACES / "mated" / "cfp"
NEAR_PX = 40
EVERY = 3
"""Of the queue's frames."""


@dataclass(frozen=True)
class Probe:
    portrait: Image
    kind: str
    """`clean`, `profile`, or the way in which it was spoiled."""
    similarity: float


def cached(make: Callable[[], Iterator[Probe]]) -> list[Probe]:
    file = ROOT / "build" / f"probes-{make.__name__}.pickle"
    if not file.exists():
        file.parent.mkdir(exist_ok=True)
        file.write_bytes(pickle.dumps(list(make())))
    return list(pickle.loads(file.read_bytes()))


def cfp_people() -> Iterator[list[Image]]:
    """Each person's six frontal pictures, then their profile."""
    rows = sorted(read_csv(CFP / "labels.csv"), key=lambda row: row["file"])
    for _, pictures in itertools.groupby(rows, lambda row: row["subject"]):
        yield [read_picture(CFP / row["file"]) for row in pictures]


def cfp(people: int | None = None) -> Iterator[Probe]:
    """The first picture is enrolled. The other frontal ones come as they are, and twice spoiled."""
    gate, rng, spoils = Gate(), np.random.default_rng(0), itertools.cycle(SPOILS)
    for first, *frontal, profile in itertools.islice(cfp_people(), people):
        if (enrolled := gate.embed(first)) is None:
            continue
        portraits = [("profile", profile), *(("clean", each) for each in frontal)]
        for each, spoil in zip(frontal * 2, spoils, strict=False):
            portraits.append((spoil.__name__, spoiled(each, spoil, rng.random(), rng)))
        yield from (Probe(each, kind, gate.similarity(each, enrolled)) for kind, each in portraits)


def queue() -> Iterator[Probe]:
    """Each near face, by its mean similarity to that person's other near faces."""
    gate, truth, portraits = Gate(), read_truth(QUEUE), defaultdict(list)
    for frame in itertools.islice(read_frames(QUEUE), 0, None, EVERY):
        for who, box in truth.get(frame.index + 1, {}).items():
            if box.width >= NEAR_PX:
                portraits[who].append(frame.crop(box.grown(2)).copy())
    for pictures in portraits.values():
        vectors = [gate.embed(each) for each in pictures]
        for picture, vector in zip(pictures, vectors, strict=True):
            others = [other for other in vectors if other is not None and other is not vector]
            similarity = np.mean(others @ vector) if others and vector is not None else 0
            yield Probe(picture, "clean", float(similarity))
