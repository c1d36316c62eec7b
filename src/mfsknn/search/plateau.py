"""Chebyshev distance puts most rows of many tables at exactly 1: one unequal category does it, or one 0/1 column.

Where no row is further than 1 and only classes matter, the search stops short of that plateau, at a `horizon`, and
`ranking` counts the remaining rows by class. Unequal symbols are then set to differ by 2, which is beyond it.
"""

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import kernel
from mfsknn.search.space import Queries, Space

_ROUNDING = 1e-12
_GAP = 1e-4  # wide enough for float32 to tell a difference below 1 - _GAP from 1
_BELOW_ONE = 1 - _GAP / 2  # the horizon if no difference of numbers lies within the gap
_ABOVE_ONE = 1.5  # otherwise; rows that numbers put at 1 are then found one by one


def with_horizons(space: Space, queries: Queries) -> Queries:
    (numeric, crowded), horizons = space.fact(_number_columns), np.empty(len(queries), np.float32)
    _find_horizons(queries.probes.values, space.extremes, numeric, crowded, horizons)
    return Queries(queries.probes._replace(horizons=horizons), queries.chosen)


def _number_columns(space: Space) -> tuple[Array, Array]:
    """Their factors, 0 for the other columns; and which of their extremes are crowded."""
    numeric = np.where(space.scaling.categorical, 0, space.scaling.factors)
    crowded = np.zeros(space.extremes.shape, bool)
    _find_crowded(space.values, space.extremes, numeric, crowded)
    return numeric, crowded


@kernel
def _find_crowded(values: Array, extremes: Array, factors: Array, crowded: Array) -> None:
    """Mark each column's extremes that have another value close by."""
    for row in range(len(values)):
        for side in range(2):
            for column in range(len(factors)):
                gap = abs(values[row, column] - extremes[side, column]) * factors[column]
                crowded[side, column] |= (gap > 0) & (gap < 2 * _GAP)


@kernel
def _find_horizons(values: Array, extremes: Array, factors: Array, crowded: Array, horizons: Array) -> None:
    for query in range(len(values)):
        is_beyond = is_in_gap = False
        for side in range(2):
            for column in range(len(factors)):
                furthest = abs(values[query, column] - extremes[side, column]) * factors[column]
                is_beyond |= furthest > 1 + _ROUNDING
                is_in_gap |= (furthest > 1 - _GAP) & ((furthest < 1 - _ROUNDING) | crowded[side, column])
        horizons[query] = np.inf if is_beyond else _ABOVE_ONE if is_in_gap else _BELOW_ONE
