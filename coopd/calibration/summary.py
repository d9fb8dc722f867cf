"""A learnt camera in an installer's terms."""

from dataclasses import dataclass

import numpy as np

from coopd.api.camera import STATURE_M, Camera


@dataclass(frozen=True)
class Estimate:
    """One property of a camera: its median and credible interval."""

    name: str
    unit: str
    value: float
    low: float
    high: float
    """The ends of the 90% credible interval."""


def estimates(camera: Camera) -> list[Estimate]:
    """The field of view, tilt, height and horizon; empty until the camera is learnt."""
    measures = (
        ("field_of_view", "deg", camera.fov_deg),
        ("camera_tilt", "deg", np.degrees(camera.tilt_rad)),
        ("camera_height", "m", camera.height * STATURE_M),
        ("horizon", "% down", 100 * camera.horizon_px / camera.size[1]),
    )
    return [
        Estimate(name, unit, *np.percentile(values, (50, 5, 95)).round(1).tolist())
        for name, unit, values in measures
        if camera.learnt
    ]
