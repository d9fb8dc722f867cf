"""Loads what trackers need once, and makes the configured one for each stream."""

from collections.abc import Sequence

from coopd.api import Box, Frame
from coopd.api.backends import PeopleDetector
from coopd.config.schema import Config
from coopd.perception.embedders import create_embedders
from coopd.perception.face.finder import WholeImageFaces
from coopd.tracking.baselines import BASELINES
from coopd.tracking.baselines.dense import DenseTracker
from coopd.tracking.interface import Tracker
from coopd.tracking.parameters import FITTED, Parameters
from coopd.tracking.reid import ReidModel
from coopd.tracking.tracker import SparseTracker


class TrackerFactory:
    """Holds the networks that streams share, and creates a tracker for each stream."""

    def __init__(
        self,
        config: Config,
        detector: PeopleDetector,
        threads: int | None,
        parameters: Parameters = FITTED,
    ) -> None:
        self._config, self._detector, self._p = config.tracking, detector, parameters
        self._reid = ReidModel(config, create_embedders(config, threads), parameters)
        self._faces = None if config.privacy.body_only else WholeImageFaces(config)

    @property
    def networks(self) -> list[object]:
        """What all its trackers share."""
        return [self._detector, self._reid, self._faces]

    def create(self, first: Frame, look_at: Sequence[Box] = ()) -> Tracker:
        """Make the tracker for a stream. Its `first` frame is still to be given to `update`.

        `look_at` is where someone was lying when sight was lost, in shares of the picture.
        """
        config, detector = self._config, self._detector
        if baseline := BASELINES.get(config.tracker):
            associator = baseline(detector.confident_score, config.lost_s)
            return DenseTracker(detector, associator, config.max_side_px)
        return SparseTracker(first, config, detector, self._faces, self._reid, self._p, look_at)
