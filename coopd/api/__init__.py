"""For writing an analyzer, which looks at people and reports events.

A plugin may also import `readings`, `toolkit`, `sinks`, `console` and `backends` from this package.
Its other modules are coopd's own.
"""

import importlib
from typing import TYPE_CHECKING

from coopd.api.analyzer import Analyzer, provides
from coopd.api.camera import Camera
from coopd.api.frame import Frame, Image
from coopd.api.geometry import Box, Line, Point, Size, Zone
from coopd.api.ground import ground_point
from coopd.api.hooks import hookimpl
from coopd.api.keys import Key
from coopd.api.paths import ConfigPath
from coopd.api.scene import EventRule, Passage, Person, Scene, Shot, Summary, View
from coopd.api.settings import Settings
from coopd.api.timing import Sampler
from coopd.errors import CoopdError
from coopd.records import Crossing
from coopd.schedule import Schedule

__all__ = [
    "Analyzer",
    "Box",
    "Camera",
    "ConfigPath",
    "CoopdError",
    "Crossing",
    "EventRule",
    "Frame",
    "Image",
    "Key",
    "Line",
    "Passage",
    "Person",
    "Point",
    "Sampler",
    "Scene",
    "Schedule",
    "Settings",
    "Shot",
    "Size",
    "Summary",
    "View",
    "Zone",
    "ground_point",
    "hookimpl",
    "provides",
]

SUBMODULES = "readings", "toolkit", "sinks", "console", "backends"

if not TYPE_CHECKING:  # A type checker would take every misspelt name for one of these.

    def __getattr__(name):
        """Plugin API 1 promises that the submodules' names can be imported from here too."""
        if name not in SUBMODULES:
            for module in (importlib.import_module(f"{__name__}.{each}") for each in SUBMODULES):
                if name in module.__all__:
                    return getattr(module, name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
