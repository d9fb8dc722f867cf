"""`[sources.NAME]`: a camera or a watched folder, and its zones."""

import re
import zoneinfo
from typing import Annotated, Any, Self

from pydantic import Field, SecretStr, field_validator, model_validator

from coopd.api import ConfigPath, Credential, Secret, Settings, View, Zone, ZoneRole
from coopd.api.spelling import Kinds
from coopd.config import polygons

Fraction = Annotated[float, Field(ge=0, le=1)]
Corner = Annotated[list[Fraction], Field(min_length=2, max_length=2)]

CAMERA_PREFIXES = "rtsp://", "rtsps://", "http://", "https://", "/dev/"
DIGITS = {"%Y": 4, "%y": 2, "%m": 2, "%d": 2, "%H": 2, "%M": 2, "%S": 2}


def name_regex(pattern: str) -> str:
    """What a `name_pattern` looks like in a file's name."""
    parts = re.split("(%.)", pattern)
    return "".join(f"[0-9]{{{DIGITS[p]}}}" if p in DIGITS else re.escape(p) for p in parts)


class ZoneConfig(Settings):
    role: ZoneRole
    polygon: list[Corner] = Field(min_length=3, max_length=1000)
    silences: Kinds = Field(default_factory=list)
    """The event kinds that an `ignore` zone silences."""

    @field_validator("polygon")
    @classmethod
    def _is_an_outline(cls, polygon: list[Corner]) -> list[Corner]:
        corners = [(x, y) for x, y in polygon]
        if polygons.crosses_itself(corners):
            raise ValueError("its edges cross; list the corners in order around the outline")
        if polygons.area(corners) < polygons.ROUNDING:
            raise ValueError("it has no area; its corners are all on one line")
        return polygon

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
    camera: Secret | None = None
    """An RTSP or HTTP URL, or a V4L2 device."""
    password_credential: Credential | None = None
    """The systemd credential that holds the password of the user in the camera's URL."""
    name_pattern: str | None = Field(default=None, max_length=100)
    """Where a file's name gives the time of its first frame, such as `%Y%m%d_%H%M%S`."""
    time_zone: str | None = None
    """The recorder's, such as `Europe/Paris`."""
    fov_deg: float = Field(default=View.fov_deg, gt=5, lt=170)
    camera_pitch_deg: float = Field(default=0.0, ge=-60, le=60)
    zones: dict[str, ZoneConfig] = Field(default_factory=dict, max_length=100)
    plugins: dict[str, dict[str, Any]] = Field(default_factory=dict)

    @field_validator("camera")
    @classmethod
    def _known_protocol(cls, camera: SecretStr) -> SecretStr:
        address = camera.get_secret_value().strip()
        if not address.lower().startswith(CAMERA_PREFIXES) or not address.isprintable():
            raise ValueError(f"should be one line that starts with {', '.join(CAMERA_PREFIXES)}")
        return SecretStr(address)

    @field_validator("name_pattern")
    @classmethod
    def _gives_a_time(cls, pattern: str) -> str:
        codes = sorted(code.replace("y", "Y") for code in re.findall("%.?", pattern))
        if "".join(codes) not in {"%H%M%S%Y%d%m", "%H%M%Y%d%m"}:
            raise ValueError("should hold %Y (or %y), %m, %d, %H, %M and perhaps %S, once each")
        return pattern

    @field_validator("time_zone")
    @classmethod
    def _known_time_zone(cls, name: str) -> str:
        try:
            zoneinfo.ZoneInfo(name)
        except (zoneinfo.ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError("unknown time zone; write it like Europe/Paris, or UTC") from None
        return name

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.folder is None) == (self.camera is None):
            raise ValueError("give either `folder` or `camera`")
        if (self.name_pattern is None) != (self.time_zone is None):
            raise ValueError("`name_pattern` and `time_zone` go together")
        if self.name_pattern and not self.folder:
            raise ValueError("only a `folder` can have a `name_pattern`")
        if self.password_credential and not self.camera:
            raise ValueError("only a `camera` can have a `password_credential`")
        return self

    def view(self, name: str) -> View:
        zones = tuple(zone.zone(zone_name) for zone_name, zone in self.zones.items())
        return View(
            name,
            zones,
            self.fov_deg,
            self.camera_pitch_deg,
            fov_stated="fov_deg" in self.model_fields_set,
        )
