"""The settings in `[plugins.gait]`."""

from typing import Annotated, Self

from pydantic import Field, field_validator, model_validator

from coopd.api import Settings
from coopd_plugins.gait.ground import GroundPlane


class GroundPoint(Settings):
    picture: list[Annotated[float, Field(ge=0, le=1)]] = Field(min_length=2, max_length=2)
    """A mark on the floor, in fractions of the picture."""
    floor_m: list[Annotated[float, Field(ge=-1e4, le=1e4)]] = Field(min_length=2, max_length=2)
    """The same mark, in metres from any origin."""


class GaitSettings(Settings):
    stature_m: float = Field(default=1.70, ge=0.5, le=2.5)
    """How tall everyone is taken to be, where there is no `ground`."""
    ground: list[GroundPoint] = Field(default_factory=list, max_length=16)
    """Four to sixteen marks on the floor, which calibrate speeds."""
    speed_window_s: float = Field(default=1.0, ge=0.5, le=10)
    vote_s: float = Field(default=0.8, ge=0, le=10)
    """Still or walking is decided by a vote over this long."""
    still_speed_mps: float = Field(default=0.3, gt=0)

    running_speed_mps: float = Field(default=2.0, gt=0)
    running_hold_s: float = Field(default=0.5, ge=0)

    lying_tilt_deg: float = Field(default=60.0, gt=0, le=90)
    """A torso this far from upright is near horizontal."""
    down_hold_s: float = Field(default=2.0, ge=0)

    abnormal_walk_events: bool = False
    abnormal_lean_deg: float = Field(default=30.0, gt=0, le=90)
    abnormal_arm_asymmetry: float = Field(default=0.4, gt=0, le=1)
    """The share by which one arm may swing less than the other."""

    @field_validator("ground")
    @classmethod
    def _spans_a_floor(cls, marks: list[GroundPoint]) -> list[GroundPoint]:
        ground_plane(marks)
        return marks

    @model_validator(mode="after")
    def _speeds_in_order(self) -> Self:
        if self.still_speed_mps >= self.running_speed_mps:
            raise ValueError("`running_speed_mps` must be above `still_speed_mps`")
        return self


def ground_plane(marks: list[GroundPoint]) -> GroundPlane | None:
    """The plane that the marks define, if there are any. Bad marks raise `ValueError`."""
    if not marks:
        return None
    return GroundPlane([mark.picture for mark in marks], [mark.floor_m for mark in marks])
