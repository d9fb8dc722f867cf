"""Decides which analyzers run, in what order and with what settings, before any model loads."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from coopd.api import Analyzer, Key, Settings
from coopd.api.readings import FACE, SKELETON
from coopd.api.sink import BaseSink
from coopd.api.sinks import AlertSettings
from coopd.api.spelling import not_misspelt
from coopd.config.load import suggest, validate
from coopd.config.schema import Config
from coopd.engine.backends import chosen_backends
from coopd.engine.registry import Component, Plugin, discover
from coopd.errors import CoopdError

AnalyzerType = type[Analyzer[Any]]

PERCEIVED: tuple[Key[Any], ...] = (FACE, SKELETON)
"""The readings that coopd's own models provide."""


@dataclass(frozen=True)
class PlannedAnalyzer:
    """An analyzer that is to run, with its settings for one source."""

    analyzer: AnalyzerType
    settings: Settings
    silent: bool = False
    """It runs only to serve another analyzer, so its events are dropped."""


class Plan:
    """The plugins in use, and their analyzers in dependency order.

    Making one checks all that the configuration says about plugins.
    """

    def __init__(self, config: Config, only: Sequence[str] = ()) -> None:
        self.config = config
        self.plugins = discover(config)
        self.backends = chosen_backends(config, self.plugins.values())
        self._check_tables()
        self._chosen = [kind for plugin in self._choose(only) for kind in plugin.analyzers]
        self._providers = self._find_providers()
        order: dict[AnalyzerType, None] = {}
        for analyzer in self._chosen:
            order.update(dict.fromkeys(self._with_providers(analyzer, set())))
        self.analyzers = [analyzer for analyzer in order if self._can_run(analyzer, set())]
        """Each comes after those whose readings it takes."""
        self._check_steps()

    @property
    def enabled(self) -> list[Plugin]:
        return [plugin for plugin in self.plugins.values() if plugin.enabled]

    @property
    def broken(self) -> dict[str, str]:
        """Why each enabled plugin that failed to load did so."""
        return {plugin.name: plugin.error for plugin in self.enabled if plugin.error}

    @property
    def sinks(self) -> list[type[BaseSink[Any]]]:
        return [sink for plugin in self.enabled for sink in plugin.sinks]

    def steps(self, source: str | None) -> list[PlannedAnalyzer]:
        """The analyzers to run, in order, with their settings for a source."""
        return [
            PlannedAnalyzer(analyzer, self.settings(analyzer, source), analyzer not in self._chosen)
            for analyzer in self.analyzers
        ]

    def wants(self, key: Key[Any]) -> bool:
        """Whether any analyzer takes this reading. In body-only mode none takes faces."""
        if key == FACE and self.config.privacy.body_only:
            return False
        return any(key in (*analyzer.needs, *analyzer.uses) for analyzer in self.analyzers)

    def provides(self, key: Key[Any]) -> bool:
        """Whether any analyzer computes this reading."""
        return any(key in analyzer.readers() for analyzer in self.analyzers)

    def settings(self, part: Component, source: str | None = None) -> Settings:
        """A component's settings: `[plugins.NAME]`, overlaid with the source's own table."""
        table = self.config.plugins.tables.get(part.name, {})
        at: tuple[str, ...] = ("plugins", part.name)
        if source in self.config.sources and part.name in self.config.sources[source].plugins:
            table = table | self.config.sources[source].plugins[part.name]
            at = ("sources", source, *at)
        return validate(part.settings_model, table, self.config.places.config_file, at)

    def create_backend(self, job: str) -> Any:
        """A plugin's detector for the job, or `None` where coopd's own is to do it."""
        backend = self.backends.get(job)
        return backend and backend.create(self.settings(backend))

    def check_sinks_sources(self) -> None:
        """Raise if a sink's `sources` has what looks like a misspelt name.

        It is not among the other checks, as a worker knows only some of the sources, and would take
        a similar name for a misspelling.
        """
        for sink in self.sinks:
            if isinstance(settings := self.settings(sink), AlertSettings):
                try:
                    not_misspelt(settings.sources, self.config.sources)
                except ValueError as error:
                    file = self.config.places.config_file
                    raise CoopdError(f"{file}: plugins.{sink.name}.sources: {error}") from None

    def _check_steps(self) -> None:
        if not self.config.sources:
            self.steps(None)
        for source in self.config.sources:
            for step in self.steps(source):
                try:
                    step.analyzer.check(step.settings, self.config.view(source))
                except CoopdError as error:
                    file = self.config.places.config_file
                    raise CoopdError(f"{file}: source {source}: {error}") from None

    def _check_tables(self) -> None:
        file = self.config.places.config_file
        parts = {part.name: part for plugin in self.plugins.values() for part in plugin.parts}
        analyzers = {kind.name for plugin in self.plugins.values() for kind in plugin.analyzers}
        tables: dict[str | None, dict[str, Any]] = {None: self.config.plugins.tables}
        tables |= {name: source.plugins for name, source in self.config.sources.items()}
        for source, named in tables.items():
            for name in named.keys() - parts.keys() - self.plugins.keys():
                at = f"sources.{source}.plugins" if source else "plugins"
                valid = [*self.plugins, *([] if source else ["enable", "disable"])]
                raise CoopdError(f"{file}: unknown key {at}.{name}{suggest(name, valid)}")
            for name in named.keys() & parts.keys():
                if source and name not in analyzers:
                    raise CoopdError(
                        f"{file}: {name} serves all sources; set it in [plugins.{name}]"
                    )
                self.settings(parts[name], source)
        in_use: list[Component] = [*self.sinks, *self.backends.values()]
        for part in in_use:
            self.settings(part)  # It may lack a setting that has no default.

    def _choose(self, only: Sequence[str]) -> list[Plugin]:
        for name in only:
            if name not in self.plugins:
                raise CoopdError(f"there is no plugin {name}{suggest(name, self.plugins)}")
            if not self.plugins[name].enabled:
                raise CoopdError(f'plugin {name} is off; add "{name}" to [plugins] enable')
        return [self.plugins[name] for name in only] or self.enabled

    def _find_providers(self) -> dict[Key[Any], AnalyzerType]:
        providers: dict[Key[Any], AnalyzerType] = {}
        names: dict[str, str] = {}
        for plugin in self.enabled:
            for analyzer in plugin.analyzers:
                claims = [f"the analyzer {analyzer.name}"]
                claims += [f"the reading {key.name}" for key in analyzer.readers()]
                for claim in claims:
                    if claim in names:
                        both = f"{names[claim]} and {plugin.name}"
                        raise CoopdError(f"plugins {both} both provide {claim}; disable one")
                    names[claim] = plugin.name
                providers |= dict.fromkeys(analyzer.readers(), analyzer)
        return providers

    def _with_providers(
        self, analyzer: AnalyzerType, seen: set[AnalyzerType]
    ) -> Iterator[AnalyzerType]:
        seen.add(analyzer)
        for key in (*analyzer.needs, *analyzer.uses):
            if key in self._providers and self._providers[key] not in seen:
                yield from self._with_providers(self._providers[key], seen)
        yield analyzer

    def _can_run(self, analyzer: AnalyzerType, seen: set[AnalyzerType]) -> bool:
        """False where body-only mode or a broken plugin takes away what it needs."""
        for key in analyzer.needs:
            provider = self._providers.get(key)
            if key == FACE and self.config.privacy.body_only:
                return False
            if provider is None and key not in PERCEIVED:
                if self.broken:
                    return False
                raise CoopdError(self._explain_missing(analyzer, key))
            if provider and provider not in seen and not self._can_run(provider, {analyzer, *seen}):
                return False
        return True

    def _explain_missing(self, analyzer: AnalyzerType, key: Key[Any]) -> str:
        offers = (
            plugin.name
            for plugin in self.plugins.values()
            if any(key in other.readers() for other in plugin.analyzers)
        )
        return (
            f"plugin {analyzer.name} needs the reading {key.name}, which no enabled plugin "
            f"provides; enable {next(offers, 'one that does')}, or disable {analyzer.name}"
        )
