"""The class that an analysis derives from."""

from collections.abc import Callable
from typing import Any, ClassVar

from coopd.api.keys import Key
from coopd.api.scene import Passage, Person, Scene, Summary, View
from coopd.api.settings import Settings

type Reader[A, T] = Callable[[A, Person], T | None]


def provides[A, T](key: Key[T]) -> Callable[[Reader[A, T]], Reader[A, T]]:
    """Mark an analyzer's method as the source of a reading. It runs only when asked for."""

    def mark(method: Reader[A, T]) -> Reader[A, T]:
        vars(method)["provides"] = key
        return method

    return mark


class Analyzer[S: Settings]:
    """One instance serves one stream. Override only the methods that you need."""

    name: ClassVar[str]
    """Its name in the configuration: `[plugins.NAME]`."""
    settings_model: ClassVar[type[Settings]] = Settings
    needs: ClassVar[tuple[Key[Any], ...]] = ()
    """Readings that it cannot work without. A model that nobody needs is never loaded."""
    uses: ClassVar[tuple[Key[Any], ...]] = ()
    """Readings that it can do without: they are unknown while their plugin is off."""
    kinds: ClassVar[tuple[str, ...]] = ()
    """Of the events that it reports, so that `analyze --only` can withdraw outdated ones."""

    def __init__(self, settings: S, view: View) -> None:
        self.settings = settings
        self.view = view

    @classmethod
    def check(cls, settings: S, view: View) -> None:
        """Raise `CoopdError` to refuse a configuration whose settings do not suit a source."""

    def analyze(self, scene: Scene) -> None:
        """Look at a frame. Frames come in order, at a rate that varies: count in seconds."""

    def finish(self, passage: Passage) -> None:
        """The passage has ended. This is the last chance to report on it."""

    def summarize(self, passage: Passage) -> Summary:
        """What to store about the passage so far. Called while it is open, and after `finish`."""
        return Summary()

    @classmethod
    def readers(cls) -> dict[Key[Any], Reader[Any, Any]]:
        """The methods marked with `provides`, by their keys."""
        members = (getattr(cls, name) for name in dir(cls))
        return {member.provides: member for member in members if hasattr(member, "provides")}
