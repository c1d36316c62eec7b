"""How long cross-validating a mode could take, from the table's shape alone.

The estimate is for one core at a nominal speed, so the same modes are left out of a comparison on every machine.
It needs only to tell minutes from hours.
"""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.ensemble import MFS, spread_sizes
from mfsknn.models.mode import Mode
from mfsknn.models.neighbours import KNN
from mfsknn.models.selection import Selection
from mfsknn.models.settings import Settings
from mfsknn.search import costs, stepwise

_CYCLES_AN_HOUR = 3e9 * 3600
_RACED_ROWS = 3000  # about how many left-out rows a candidate sees before a race is over
_SCORING = 100  # cycles to turn one candidate's votes on one row into a score
_FORWARD_STEPS = 40  # forward paths level off early; a backward one may gain a little at any step


def estimated_hours(
    mode: Mode | None, settings: Settings, columns: int, splits: Sequence[tuple[Array, Array]]
) -> float:
    if mode is None:
        return 0.0
    cycles = sum(_cycles(mode, settings, columns, len(training), len(test)) for training, test in splits)
    return cycles / _CYCLES_AN_HOUR


def _cycles(mode: Mode, settings: Settings, columns: int, rows: int, test_rows: int) -> float:
    def search(width: int, queries: float) -> float:
        return queries * costs.member_guess(rows, width, int(queries))

    metrics, judged = len(settings.metrics), _judged_rows(settings, rows)
    if isinstance(mode, KNN):
        is_tuned = metrics > 1 or not isinstance(mode.n_neighbors, Integral)
        return search(columns, test_rows) + is_tuned * metrics * search(columns, judged)
    if isinstance(mode, Selection):
        adding = mode.direction == "forward"
        given = np.arange(min(columns, _FORWARD_STEPS)) if adding else np.arange(2, columns + 1)
        per_row = 0.0
        if len(given):
            middle = int(np.median(given))
            candidates = columns - middle if adding else middle
            incremental = stepwise.cycles_per_query(rows, middle, candidates, adding)
            separate = candidates * costs.member_guess(rows, middle + 1, int(judged))
            per_row = len(given) * (min(incremental, separate) + candidates * _SCORING)
        return metrics * judged * per_row + search(columns, test_rows)
    ensemble = mode if isinstance(mode, MFS) else MFS()  # any other ensemble costs about as much
    sizes = spread_sizes(columns, ensemble.n_sizes)
    tuning = metrics * sum(search(size, judged) for size in sizes)
    return ensemble.n_estimators * (tuning + search(sizes[len(sizes) // 2], test_rows))


def _judged_rows(settings: Settings, rows: int) -> float:
    if isinstance(settings.cv, float):
        return settings.cv * rows
    return min(rows, _RACED_ROWS) if isinstance(settings.cv, str) and settings.cv == "race" else rows
