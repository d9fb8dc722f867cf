"""The face readings of single pictures, from the same models and analyzers as for video."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

from coopd.ahead import ahead
from coopd.api import Frame, Person
from coopd.api.readings import FACE, Face
from coopd.config.schema import Config
from coopd.engine.analysis import Analysis
from coopd.engine.plan import Plan
from coopd.errors import CoopdError
from coopd.models.cpus import available_cpus
from coopd.perception.face import FaceReader
from coopd.pictures import read_picture
from coopd.tracking.results import Sighting

HEAD_AND_SHOULDERS = 2.0
"""With no people detector, a person's box is their face's, grown by this much."""
MAX_LANES = 4
"""Threads that search for faces. More would outrun the one thread that runs the plugins."""
FILES_PER_LANE = 8
"""Fewer would not repay the loading of a lane's networks."""


def face_reader(plan: Plan) -> FaceReader:
    """A face reader, with a plugin's detector if the plan has one."""
    return FaceReader(plan.config, plan.create_backend("face_detector"))


class Inspector:
    """Finds the faces in still pictures, and runs the analyzers' readings on them."""

    def __init__(self, config: Config, source: str | None = None) -> None:
        if config.privacy.body_only:
            raise CoopdError("[privacy] body_only is set, so coopd does not look at faces")
        self._plan = Plan(config)
        self._steps = self._plan.steps(source)
        self._view = replace(config.view(source), zones=(), still=True)
        self._faces = face_reader(self._plan)

    def inspect(self, frame: Frame) -> list[Person]:
        """One person for each face, largest first. Ask each for the readings you want."""
        return self._people(frame, self._faces.find_all(frame))

    def inspect_files(self, files: Sequence[Path]) -> Iterator[list[Person] | CoopdError]:
        """The result of `inspect` for each file in turn, or why it cannot be read.

        The search for faces is most of the work, and takes every core. Plugins stay in this thread.
        """
        lanes = min(available_cpus(), MAX_LANES, 1 + len(files) // FILES_PER_LANE)
        others = 0 if "face_detector" in self._plan.backends else lanes - 1
        readers = [self._faces, *(face_reader(self._plan) for _ in range(others))]
        with ExitStack() as stack:
            shares = [_searched(files[n :: len(readers)], each) for n, each in enumerate(readers)]
            if others:
                shares = [stack.enter_context(closing(ahead(share, 1))) for share in shares]
            for found in map(next, islice(cycle(shares), len(files))):
                yield found if isinstance(found, CoopdError) else self._people(*found)

    def _people(self, frame: Frame, faces: Sequence[Face]) -> list[Person]:
        analysis = Analysis(self._steps, {}, self._view)
        people: list[Person] = []
        for number, face in enumerate(faces, start=1):
            box = face.box.grown(HEAD_AND_SHOULDERS).clipped(frame.size)
            [person] = analysis.people(frame, [Sighting(number, number, box)])
            person.readings[FACE] = face
            people.append(person)
        return people


def _searched(
    files: Sequence[Path], reader: FaceReader
) -> Iterator[tuple[Frame, list[Face]] | CoopdError]:
    for file in files:
        try:
            frame = Frame.of(read_picture(file))
        except CoopdError as error:
            yield error
        else:
            yield frame, reader.find_all(frame)
