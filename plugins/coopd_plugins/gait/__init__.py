"""How people move: their speed and gait, running, and a person on the floor.

It works from boxes. Skeletons are costly, so they are read only for someone who may be running or
lying, and for a sparse sample of walkers. `motion` measures speed, `running` and `posture` decide
the two main events, and `abnormal` looks at lean and arm swing.

`python -m training.posture` makes `posture.npz`, from synthetic figures and no footage.
"""

from coopd.api import hookimpl
from coopd_plugins.gait.analyzer import GaitAnalyzer

COOPD_API = 1


@hookimpl
def coopd_analyzers() -> list[type[GaitAnalyzer]]:
    return [GaitAnalyzer]
