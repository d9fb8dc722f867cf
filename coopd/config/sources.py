"""`[sources.NAME]`: a camera or a watched folder, and its zones and lines."""

import re
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Field, SecretStr, field_validator, model_validator

from coopd import schedule
from coopd.api import ConfigPath, Line, Settings, View, Zone
from coopd.api.sinks import Credential, Secret
from coopd.api.spelling import Kinds
from coopd.api.toolkit import ZoneRole
from coopd.config import name_pattern, polygons
from coopd.config.intake import Intake
from coopd.schedule import ALWAYS, Schedule

Fraction = Annotated[float, Field(ge=0, le=1)]
Corner = Annotated[list[Fraction], Field(min_length=2, max_length=2)]

CAMERA_PREFIXES = "rtsp://", "rtsps://", "http://", "https://", "/dev/"
ONLY_FOR_FOLDERS = "name_pattern", "expect_every_s"
ONLY_FOR_CAMERAS = "password_credential", "transport", "ca_file", "tls_verify", "size", "format"
MAX_ASPECT = 8

_RATIO = re.compile(r"(\d+(?:\.\d+)?) *[:/xX] *([1-9]\d*(?:\.\d+)?)")


def _readable(windows: list[str]) -> list[str]:
    Schedule.parse(windows)
    return windows


class Armable(Settings):
    """The base of zones and lines, which can be in force on a weekly schedule."""

    armed: Annotated[list[str], AfterValidator(_readable)] | None = Field(
        default=None, min_length=1, max_length=50
    )
    """When it is in force, such as `["Mon-Fri 18:00-07:00", "Sat-Sun"]`. Unset: always."""

    @property
    def schedule(self) -> Schedule:
        return Schedule.parse(self.armed) if self.armed else ALWAYS


class LineConfig(Armable):
    """`[sources.NAME.lines.LINE]`: a line at which people are counted."""

    points: list[Corner] = Field(min_length=2, max_length=2)
    """Its two ends. Drawn top to bottom, "in" is left to right."""

    @field_validator("points")
    @classmethod
    def _has_length(cls, points: list[Corner]) -> list[Corner]:
        if points[0] == points[1]:
            raise ValueError("its two ends are the same")
        return points

    def line(self, name: str) -> Line:
        """The `Line` that plugins see."""
        start, end = ((x, y) for x, y in self.points)
        return Line(name, start, end, self.schedule)


class ZoneConfig(Armable):
    """`[sources.NAME.zones.ZONE]`: a polygon with a role.

    Corners are fractions of the upright picture, from its top left.
    """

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
    def _keys_suit_the_role(self) -> Self:
        if self.role == "ignore" and not self.silences:
            raise ValueError('an ignore zone names what it silences: silences = ["person_down"]')
        if self.role != "ignore" and self.silences:
            raise ValueError('only a zone with role = "ignore" can have `silences`')
        if self.armed and self.role in ("privacy", "display"):
            raise ValueError(f"a {self.role} zone is always in force, so it cannot be `armed`")
        return self

    def zone(self, name: str) -> Zone:
        """The `Zone` that plugins see."""
        corners = tuple((x, y) for x, y in self.polygon)
        return Zone(name, self.role, corners, frozenset(self.silences), self.schedule)


class SourceConfig(Settings):
    """`[sources.NAME]`: either a camera or a watched folder."""

    folder: ConfigPath | None = None
    camera: Secret | None = None
    """An RTSP or HTTP URL, or a V4L2 device."""
    password_credential: Credential | None = None
    """The systemd credential that holds the password of the user in the camera's URL."""
    transport: Literal["tcp", "udp"] | None = None
    """Of RTSP. By default TCP, then UDP."""
    ca_file: ConfigPath | None = None
    """The camera's own certificate, or its authority's, to trust instead of the system's."""
    tls_verify: bool = True
    size: str | None = Field(default=None, pattern=r"^[1-9]\d{1,3}x[1-9]\d{1,3}$")
    """What to ask of a V4L2 device, such as `1280x720`."""
    format: str | None = Field(default=None, pattern=r"^\w{1,20}$")
    """The same, by FFmpeg's name, such as `yuyv422`. By default `mjpeg`, if the device has it."""
    expect_every_s: float | None = Field(default=None, gt=0)
    """A folder with no new footage for this long is offline."""
    rotate_deg: Literal[0, 90, 180, 270, -90] = 0
    """Turn the picture clockwise by this to make it upright."""
    aspect: str | None = None
    """The stored picture's true shape, such as `16:9`, whatever its tag says."""
    fps: float | None = Field(default=None, ge=0.01, le=300)
    """For footage whose timestamps are missing or wrong; and what to ask of a V4L2 device."""
    name_pattern: str | None = Field(default=None, max_length=100)
    """Where a file's name gives the time of its first frame, such as `%Y%m%d_%H%M%S`."""
    time_zone: str | None = None
    """That of the recorder's clock and of `armed`, such as `Europe/Paris`."""
    fov_deg: float = Field(default=View.fov_deg, gt=5, lt=170)
    camera_pitch_deg: float = Field(default=0.0, ge=-60, le=60)
    zones: dict[str, ZoneConfig] = Field(default_factory=dict, max_length=100)
    lines: dict[str, LineConfig] = Field(default_factory=dict, max_length=100)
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
        return name_pattern.check(pattern)

    @field_validator("aspect")
    @classmethod
    def _is_a_shape(cls, aspect: str) -> str:
        if not 1 / MAX_ASPECT <= _ratio(aspect) <= MAX_ASPECT:
            raise ValueError('should be the width and the height, such as "16:9" or "4:3"')
        return aspect

    @field_validator("transport", "size", "format", mode="before")
    @classmethod
    def _in_any_case(cls, value: object) -> object:
        return value.strip().lower() if isinstance(value, str) else value

    @field_validator("time_zone")
    @classmethod
    def _known_time_zone(cls, name: str) -> str:
        return schedule.time_zone(name).key

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if (self.folder is None) == (self.camera is None):
            raise ValueError("give either `folder` or `camera`")
        kind, keys = ("folder", ONLY_FOR_FOLDERS) if self.camera else ("camera", ONLY_FOR_CAMERAS)
        for key in sorted(self.model_fields_set.intersection(keys)):
            raise ValueError(f"only a `{kind}` can have `{key}`")
        if self.name_pattern and "%s" not in self.name_pattern and not self.time_zone:
            raise ValueError("`name_pattern` and `time_zone` go together")
        if self.ca_file and not self.tls_verify:
            raise ValueError("give either `ca_file` or `tls_verify = false`")
        return self

    def intake(self) -> Intake:
        """The corrections to apply to this source's pictures."""
        zones = tuple(zone.zone(name) for name, zone in self.zones.items())
        return Intake(
            zones, self.rotate_deg, _ratio(self.aspect) if self.aspect else None, self.fps
        )

    def view(self, name: str) -> View:
        """The `View` that plugins see: zones, lines, lens and time zone."""
        return View(
            name,
            self.intake().zones,
            self.fov_deg,
            self.camera_pitch_deg,
            fov_stated="fov_deg" in self.model_fields_set,
            lines=tuple(line.line(label) for label, line in self.lines.items()),
            time_zone=self.time_zone,
        )


def _ratio(text: str) -> float:
    """Parse a ratio such as `16:9`. Gives 0 if the text is not one."""
    match = _RATIO.fullmatch(text.strip())
    return float(match[1]) / float(match[2]) if match else 0.0
