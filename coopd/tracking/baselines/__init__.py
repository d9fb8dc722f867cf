"""Published trackers to compare with. They run the detector on every analysed frame.

They have no scenery test, floor search or re-identification.
"""

from collections.abc import Callable

from coopd.tracking.baselines.botsort import BotSort
from coopd.tracking.baselines.centroid import CentroidTracker
from coopd.tracking.baselines.dense import Associator

BASELINES: dict[str, Callable[[float, float], Associator]] = {
    "botsort": BotSort,
    "centroid": CentroidTracker,
}
"""By their names in the configuration. Each takes the detector's confident score and `lost_s`."""
