"""Says whether each passage gave a usable face, and if not, why.

A *moment* is one person in one frame. `moment` judges it not assessable (the installation's fault),
unusable (the person's) or usable. An unknown reading counts against nobody. `totals` adds moments
up into a verdict and reasons, and `score` gives the passage 0 to 100.

`python -m training.faces.score RECOGNISER.onnx` makes `score.json`.
"""

from coopd.api import hookimpl
from coopd_plugins.cooperation.analyzer import Cooperation

COOPD_API = 1


@hookimpl
def coopd_analyzers() -> list[type[Cooperation]]:
    return [Cooperation]
