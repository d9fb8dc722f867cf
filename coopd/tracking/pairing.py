"""Linear assignment (Jonker-Volgenant), by `lap`: SciPy would cost each worker 40 MB to import."""

import lap
import numpy as np
from numpy.typing import ArrayLike


def cheapest_pairs(costs: ArrayLike, limit: float) -> list[tuple[int, int]]:
    """The rows and columns that pair up most cheaply, where to stay unpaired costs `limit`."""
    matrix = np.minimum(np.array(costs), limit)
    if not matrix.size:
        return []
    columns, _ = lap.lapjv(matrix, extend_cost=True, return_cost=False)
    pairs = enumerate(columns.tolist())
    return [(row, column) for row, column in pairs if column >= 0 and matrix[row, column] < limit]
