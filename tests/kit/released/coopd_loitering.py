"""Reports people who stay in view too long."""

from pydantic import Field

from coopd.api import Analyzer, EventRule, Scene, Settings, hookimpl

COOPD_API = 1


class LoiteringSettings(Settings):
    after_s: float = Field(default=30.0, gt=0)
    """A passage that lasts longer than this gives an event."""


class Loitering(Analyzer[LoiteringSettings]):
    name = "loitering"
    settings_model = LoiteringSettings
    rule = EventRule("loitering", once=True)

    def analyze(self, scene: Scene) -> None:
        for person in scene.people:
            passage = person.passage
            stayed_s = passage.end_s - passage.start_s
            too_long = stayed_s > self.settings.after_s and not passage.scenery
            passage.report(self.rule, too_long, details={"stayed_s": round(stayed_s, 1)})


@hookimpl
def coopd_analyzers() -> list[type[Loitering]]:
    return [Loitering]
