"""When to stop judging a candidate."""

import numpy as np

from mfsknn.arrays import Array
from mfsknn.tuning.results import first_best

FULL_UP_TO = 1000  # rows, all of which are always used
_FIRST_ROUND = 256
_LARGE = 50_000  # rows from which trees are too big to keep between rounds, so that fewer rounds are cheaper
# On the workloads of benchmarks/racing.py, 1.3 standard errors lose nearly 0.2 points, and 2 take 60% more work.
MARGIN = 0.003
ERRORS = 1.65  # standard errors


def round_ends(rows: int) -> list[int]:
    ends, end = [], _FIRST_ROUND
    while rows > FULL_UP_TO and end * 1.25 < rows:
        ends.append(end)
        end = 64 * round(end * (1.6 if rows < _LARGE else 3) / 64)
    return [*ends, rows]


def survivors(row_scores: Array, weights: Array, spread_factor: float, all_rows: int) -> Array:
    """Mark the leader, and each candidate that might yet beat it by MARGIN over all the rows.

    The test is paired, on (candidates, rows) scores with row `weights` that add up to 1. One imagined row of full
    disagreement keeps a short run of agreement from passing for certainty.
    """
    scores = (row_scores * weights).sum(axis=1)
    leader = first_best(scores)
    behind = scores[leader] - scores
    deviations = (row_scores[leader].astype(np.float64) - row_scores - behind[:, None]) * weights
    variances = ((deviations**2).sum(axis=1) + weights.max() ** 2) * (1 - len(weights) / all_rows)
    alive = ERRORS * spread_factor * np.sqrt(variances) - behind >= MARGIN
    alive[leader] = True
    return alive
