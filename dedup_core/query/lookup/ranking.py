"""Put each query's candidates in order."""

import numpy as np

from dedup_core.base.arrays import Floats, Ints, order_of


def best_first(queries: Ints, scores: Floats) -> Ints:
    """The order by query and then by falling score. Ties stay as they came.

    >>> best_first(np.array([1, 0, 0, 0]), np.array([9.0, -2.0, 3.0, -1.0])).tolist()
    [2, 3, 1, 0]
    """
    bits = scores.astype(np.float32).view(np.int32).astype(np.int64)
    # As integers, positive floats rise with their bits and negative ones fall.
    falling = np.where(bits < 0, bits + (1 << 32), (1 << 31) - 1 - bits)
    return order_of(queries << 32 | falling)
