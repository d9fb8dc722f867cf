"""Finds plugins. A third party's is not imported until the configuration enables it."""

import importlib
import importlib.metadata
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from types import ModuleType
from typing import Any

import pluggy

from coopd.api import Analyzer, hooks
from coopd.api.backends import Backend
from coopd.api.hooks import API_VERSION
from coopd.api.sink import BaseSink
from coopd.config.load import suggest
from coopd.config.schema import Config
from coopd.errors import CoopdError

ENTRY_POINT_GROUP = "coopd.plugins"
BUILT_IN_PACKAGE = "coopd_plugins"
BUILT_IN = "built in"
CORE_PARTS = {"postgresql": "coopd.delivery.postgresql"}
"""Parts of coopd itself that are switched on and set up as plugins are."""

Component = type[Analyzer[Any]] | Backend | type[BaseSink[Any]]
"""What has a name and settings of its own."""


@dataclass(frozen=True)
class Plugin:
    """An installed plugin and, once it is loaded, what it registered."""

    name: str
    origin: str
    """`built in`, or the distribution and version that it came with."""
    enabled: bool
    summary: str = ""
    analyzers: tuple[type[Analyzer[Any]], ...] = ()
    backends: tuple[Backend, ...] = ()
    sinks: tuple[type[BaseSink[Any]], ...] = ()
    commands: Callable[..., tuple[Any, ...]] | None = None
    """Makes its Typer apps, given `console=`."""
    error: str | None = None
    """Why it could not be loaded. The other plugins work without it."""

    @property
    def parts(self) -> tuple[Component, ...]:
        return *self.analyzers, *self.backends, *self.sinks


def built_in_modules() -> dict[str, str]:
    """The module of each built-in plugin, by the plugin's name."""
    folder = importlib.import_module(BUILT_IN_PACKAGE).__path__
    found = {each.name: f"{BUILT_IN_PACKAGE}.{each.name}" for each in pkgutil.iter_modules(folder)}
    return dict(sorted((found | CORE_PARTS).items()))


def discover(config: Config) -> dict[str, Plugin]:
    """Every installed plugin, enabled or not."""
    built_in = built_in_modules()
    entry_points = {
        entry.name: entry
        for entry in importlib.metadata.entry_points(group=ENTRY_POINT_GROUP)
        if entry.name not in built_in
    }
    enable, disable = set(config.plugins.enable), set(config.plugins.disable)
    _check_names(config, enable, disable, [*built_in, *entry_points])

    plugins = {}
    for name, module in built_in.items():
        plugin = Plugin(name, BUILT_IN, enabled=name not in disable)
        plugins[name] = _load(plugin, module, named=name in enable)
    for name, entry in sorted(entry_points.items()):
        assert entry.dist is not None
        origin = f"{entry.dist.name} {entry.dist.version}"
        plugin = Plugin(
            name, origin, name in enable, str(entry.dist.metadata.json.get("summary", ""))
        )
        plugins[name] = _load(plugin, entry.module, named=True) if plugin.enabled else plugin
    return plugins


def _check_names(config: Config, enable: set[str], disable: set[str], known: list[str]) -> None:
    file = config.places.config_file
    for name in sorted((enable | disable).difference(known)):
        raise CoopdError(
            f"{file}: plugin {name} is not installed{suggest(name, known)}. "
            "Install its package in coopd's environment, or take it out of [plugins]."
        )
    for name in sorted(enable & disable):
        raise CoopdError(f"{file}: plugin {name} is both enabled and disabled; keep one")


def _load(plugin: Plugin, module_name: str, *, named: bool) -> Plugin:
    try:
        module = importlib.import_module(module_name)
        if not named and not getattr(module, "ENABLED_BY_DEFAULT", True):
            plugin = replace(plugin, enabled=False)
        return _register(plugin, module)
    except (Exception, SystemExit) as error:
        cause = f"{type(error).__name__}: {error}"
        return replace(plugin, error=f"failed to load ({cause}); reinstall it, or disable it")


def _register(plugin: Plugin, module: ModuleType) -> Plugin:
    version = getattr(module, "COOPD_API", None)
    if version is None:
        return replace(
            plugin, error=f"states no API version; add `COOPD_API = {API_VERSION}` to it"
        )
    if version != API_VERSION:
        return replace(
            plugin,
            error=f"was built for plugin API {version}, and this coopd has API {API_VERSION}; "
            "install a release of it that matches, or disable it",
        )
    # A manager for each plugin, so that one's mistake cannot hide another's registrations.
    manager = pluggy.PluginManager("coopd")
    manager.add_hookspecs(hooks)
    manager.register(module, plugin.name)
    manager.check_pending()

    def collect(hook: pluggy.HookCaller, **arguments: Any) -> tuple[Any, ...]:
        return tuple(item for items in hook(**arguments) for item in items)

    plugin = replace(
        plugin,
        summary=(module.__doc__ or plugin.summary).strip().partition("\n")[0],
        analyzers=collect(manager.hook.coopd_analyzers),
        backends=collect(manager.hook.coopd_backends),
        sinks=collect(manager.hook.coopd_sinks),
        commands=partial(collect, manager.hook.coopd_commands),
    )
    if not all(getattr(part, "name", None) for part in plugin.parts):
        raise TypeError("each analyzer and sink needs a `name`")
    return plugin
