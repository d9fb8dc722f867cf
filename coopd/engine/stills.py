"""The face readings of single pictures, from the same models and analyzers as for video."""

from dataclasses import replace

from coopd.api import FACE, Frame, Person
from coopd.config.schema import Config
from coopd.engine.analysis import Analysis
from coopd.engine.plan import Plan
from coopd.errors import CoopdError
from coopd.perception.face import FaceReader
from coopd.tracking.results import Sighting

HEAD_AND_SHOULDERS = 2.0
"""With no people detector, a person's box is their face's, grown by this much."""


def face_reader(plan: Plan) -> FaceReader:
    return FaceReader(plan.config, plan.create_backend("face_detector"))


class Inspector:
    def __init__(self, config: Config, source: str | None = None) -> None:
        if config.privacy.body_only:
            raise CoopdError("[privacy] body_only is set, so coopd does not look at faces")
        self._plan = Plan(config)
        self._steps = self._plan.steps(source)
        self._view = replace(config.view(source), zones=(), still=True)
        self._faces = face_reader(self._plan)

    def inspect(self, frame: Frame) -> list[Person]:
        """One person for each face, largest first. Ask each for the readings you want."""
        analysis = Analysis(self._steps, {}, self._view)
        people: list[Person] = []
        for number, face in enumerate(self._faces.find_all(frame), start=1):
            box = face.box.grown(HEAD_AND_SHOULDERS).clipped(frame.size)
            [person] = analysis.people(frame, [Sighting(number, number, box)])
            person.readings[FACE] = face
            people.append(person)
        return people
