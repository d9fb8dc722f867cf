"""`[sources.NAME]`: a camera or a watched folder, and its zones."""

from typing import Annotated, Any, Self

from pydantic import Field, SecretStr, model_validator

from coopd.api import ConfigPath, Settings, View, Zone, ZoneRole

Fraction = Annotated[float, Field(ge=0, le=1)]
Corner = Annotated[list[Fraction], Field(min_length=2, max_length=2)]


class ZoneConfig(Settings):
    role: ZoneRole
    polygon: list[Corner] = Field(min_length=3, max_length=1000)
    silences: list[str] = Field(default_factory=list)
    """The event kinds that an `ignore` zone silences."""

    @model_validator(mode="after")
    def _silences_go_with_ignore(self) -> Self:
        if self.role == "ignore" and not self.silences:
            raise ValueError('an ignore zone names what it silences: silences = ["person_down"]')
        if self.role != "ignore" and self.silences:
            raise ValueError('only a zone with role = "ignore" can have `silences`')
        return self

    def zone(self, name: str) -> Zone:
        corners = tuple((x, y) for x, y in self.polygon)
        return Zone(name, self.role, corners, frozenset(self.silences))


class SourceConfig(Settings):
    folder: ConfigPath | None = None
    camera: Annotated[SecretStr, Field(strict=False)] | None = None
    fov_deg: float = Field(default=View.fov_deg, gt=5, lt=170)
    camera_pitch_deg: float = Field(default=0.0, ge=-60, le=60)
    zones: dict[str, ZoneConfig] = Field(default_factory=dict, max_length=100)
    plugins: dict[str, dict[str, Any]] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.folder is None) == (self.camera is None):
            raise ValueError("give either `folder` or `camera`")
        return self

    def view(self, name: str) -> View:
        zones = tuple(zone.zone(zone_name) for zone_name, zone in self.zones.items())
        return View(name, zones, self.fov_deg, self.camera_pitch_deg)
