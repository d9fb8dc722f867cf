"""Log-odds to probability. SciPy has it too, but importing that costs each worker 20 MB."""

import numpy as np

from coopd.api import Floats


def probability(log_odds: Floats) -> Floats:
    return np.asarray(np.exp(-np.logaddexp(0, -log_odds)))
