"""How people move: their speed and gait, running, and a person on the floor."""

from coopd.api import hookimpl
from coopd_plugins.gait.analyzer import GaitAnalyzer

COOPD_API = 1


@hookimpl
def coopd_analyzers() -> list[type[GaitAnalyzer]]:
    return [GaitAnalyzer]
