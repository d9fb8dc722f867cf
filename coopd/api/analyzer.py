"""The class that an analysis derives from."""

from collections.abc import Callable
from typing import Any, ClassVar

from coopd.api.keys import Key
from coopd.api.scene import Passage, Person, Scene, Summary, View
from coopd.api.settings import Settings

type Reader[A, T] = Callable[[A, Person], T | None]


def provides[A, T](key: Key[T]) -> Callable[[Reader[A, T]], Reader[A, T]]:
    """Mark a method `(self, person)` as the source of a reading. It runs only when asked for."""

    def mark(method: Reader[A, T]) -> Reader[A, T]:
        vars(method)["provides"] = key
        return method

    return mark


class Analyzer[S: Settings]:
    """The base of an analysis. One instance serves one stream, and may keep state.

    It has `self.settings` and `self.view`. Override only what you need, and for state of your own
    `__init__(self, settings, view)`, calling `super().__init__(settings, view)`.
    """

    name: ClassVar[str]
    """Its name in the configuration: `[plugins.NAME]`."""
    settings_model: ClassVar[type[Settings]] = Settings
    """The `Settings` class that checks that table."""
    needs: ClassVar[tuple[Key[Any], ...]] = ()
    """The keys of readings that it cannot work without. Asking for an unlisted one is a fault."""
    uses: ClassVar[tuple[Key[Any], ...]] = ()
    """Those that it can do without: they are unknown while their plugin is off."""
    kinds: ClassVar[tuple[str, ...]] = ()
    """The kinds of event that it reports, so that `analyze --only` can withdraw outdated ones."""

    def __init__(self, settings: S, view: View) -> None:
        self.settings = settings
        self.view = view

    @classmethod
    def check(cls, settings: S, view: View) -> None:
        """A class method. Raise `CoopdError` to refuse settings that do not suit a source."""

    def analyze(self, scene: Scene) -> None:
        """Look at a `Scene`. Frames come in order, at a rate that varies: count in seconds."""

    def finish(self, passage: Passage) -> None:
        """The passage has ended. This is the last chance to report on it."""

    def summarize(self, passage: Passage) -> Summary:
        """Return a `Summary` to store. Called while the passage is open, and after `finish`."""
        return Summary()

    @classmethod
    def readers(cls) -> dict[Key[Any], Reader[Any, Any]]:
        """The methods marked with `provides`, by their keys."""
        members = (getattr(cls, name) for name in dir(cls))
        return {member.provides: member for member in members if hasattr(member, "provides")}
