"""How long people take from one camera to another: a kernel density, learnt from sure links."""

import math
from collections import deque

import numpy as np

from coopd.linking.parameters import LinkParameters


class Transit:
    """The transit times of one route, in one direction. Being in both views at once is 0 s."""

    def __init__(self, longest_s: float, parameters: LinkParameters) -> None:
        self._p, self._range = parameters, max(math.log1p(longest_s), 1)
        self._logs = deque[float](maxlen=parameters.transits)

    def learn(self, gap_s: float) -> None:
        """Add one journey's transit time."""
        self._logs.append(math.log1p(gap_s))

    def log_odds(self, gap_s: float) -> float:
        """The log likelihood ratio of a transit time, against a flat density of its logarithm."""
        if not self._logs:
            return 0.0
        spread, prior = self._p.transit_spread, self._p.transit_prior
        apart = (np.array(self._logs) - math.log1p(gap_s)) / spread
        density = np.exp(-(apart**2) / 2).sum() / (spread * math.sqrt(math.tau))
        return math.log((density * self._range + prior) / (len(self._logs) + prior))
