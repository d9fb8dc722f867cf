"""The pydantic schema of the whole configuration."""

import os
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, Field, ValidationInfo, field_validator

from coopd.api import Settings, View
from coopd.config.daemon import DaemonConfig
from coopd.config.intake import PLAIN, Intake
from coopd.config.locate import Places
from coopd.config.metrics import MetricsConfig
from coopd.config.models import ModelsConfig
from coopd.config.privacy import PrivacyConfig
from coopd.config.sources import SourceConfig
from coopd.config.tracking import TrackingConfig


class PluginsConfig(Settings):
    """`[plugins]`. Each table inside is one plugin's settings, which that plugin checks."""

    model_config = ConfigDict(extra="allow")

    enable: list[str] = Field(default_factory=list)
    disable: list[str] = Field(default_factory=list)

    @property
    def tables(self) -> dict[str, Any]:
        return self.model_extra or {}


class Config(Settings):
    """The validated configuration: a field for each table, and the paths in `places`."""

    places: Places
    sources: dict[str, SourceConfig] = Field(default_factory=dict, max_length=64)
    models: ModelsConfig = ModelsConfig()
    tracking: TrackingConfig = TrackingConfig()
    privacy: PrivacyConfig = PrivacyConfig()
    daemon: DaemonConfig = DaemonConfig()
    metrics: MetricsConfig = MetricsConfig()
    plugins: PluginsConfig = PluginsConfig()

    @field_validator("tracking")
    @classmethod
    def _links_are_of_sources(
        cls, tracking: TrackingConfig, info: ValidationInfo
    ) -> TrackingConfig:
        for name in tracking.linked:
            if name not in info.data.get("sources", [name]):
                raise ValueError(f"linked_sources names {name}, which has no [sources.NAME] table")
            if tracking.linked.count(name) > 1:
                raise ValueError(f"linked_sources names {name} twice; join its groups into one")
        return tracking

    def view(self, source: str | None) -> View:
        """The view of a configured source; any other name has no zones."""
        if source in self.sources:
            return self.sources[source].view(source)
        return View(source)

    def intake(self, source: str | None) -> Intake:
        """The picture corrections of a configured source; any other name gets the defaults."""
        return self.sources[source].intake() if source in self.sources else PLAIN

    def source_of(self, file: Path) -> str | None:
        """The source whose folder holds a file, by any path to it. Of several, the innermost."""
        paths = Path(os.path.realpath(file)), Path(os.path.realpath(file.parent))
        folders = {n: Path(os.path.realpath(s.folder)) for n, s in self.sources.items() if s.folder}
        holders = [
            n for n, folder in folders.items() if any(p.is_relative_to(folder) for p in paths)
        ]
        return max(holders, key=lambda name: len(folders[name].parts), default=None)
