"""Says whether each passage gave a usable face, and if not, why."""

from coopd.api import hookimpl
from coopd_plugins.cooperation.analyzer import Cooperation

COOPD_API = 1


@hookimpl
def coopd_analyzers() -> list[type[Cooperation]]:
    return [Cooperation]
