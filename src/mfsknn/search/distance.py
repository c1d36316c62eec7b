"""The distance: exactly in float64, roughly in float32 vectors, and how far the two can lie apart.

Rough Euclidean distances stay squared.
"""

import math

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import inlined, unsigned
from mfsknn.search.lanes import Vector, greater, magnitude, multiply_add, where
from mfsknn.search.layout import CHEBYSHEV, CLIP, EUCLIDEAN, MANHATTAN, MISMATCH, Measure, Rows, Subsets

INFINITY = np.float32(np.inf)


@inlined
def difference(a: float, b: float, factor: float, ceiling: float) -> float:
    gap = abs(a - b) * factor
    if math.isnan(gap):
        return 1.0 if math.isnan(a) != math.isnan(b) else 0.0
    return gap if gap < ceiling else ceiling


@inlined
def exact_distance(measure: Measure, subsets: Subsets, rows: Rows, row: int, values: Array, query: int) -> float:
    total = 0.0
    for position in range(unsigned(measure.start), unsigned(measure.start + measure.width)):
        column = subsets.columns[position]
        gap = difference(values[query, column], rows.values[row, column], rows.factors[column], rows.ceilings[column])
        if measure.metric == CHEBYSHEV:
            total = gap if gap > total else total
        else:
            total += subsets.times[position] * (gap * gap if measure.metric == EUCLIDEAN else gap)
    return math.sqrt(total) if measure.metric == EUCLIDEAN else total


@inlined
def column_weight(metric: int, times: float) -> float:
    """What multiplies the coordinates of a column that counts `times` times."""
    if metric == EUCLIDEAN:
        return math.sqrt(times)
    return times if metric == MANHATTAN else 1.0


@inlined
def combine(metric: int, total: Vector, gap: Vector) -> Vector:
    if metric == EUCLIDEAN:
        return multiply_add(gap, gap, total)
    if metric == MANHATTAN:
        return total + magnitude(gap)
    return greater(magnitude(gap), total)


@inlined
def capped(gap: Vector, cap: Vector) -> Vector:
    """The difference in a column that holds symbols."""
    return where(magnitude(gap) >= MISMATCH, cap, gap)


@inlined
def unsquared(metric: int, rough: np.float32) -> np.float32:
    return np.sqrt(rough) if metric == EUCLIDEAN else rough


@inlined
def squared(metric: int, length: np.float32) -> np.float32:
    return length * length if metric == EUCLIDEAN else length


@inlined
def slack_of(measure: Measure, norm: np.float32) -> np.float32:
    """The absolute part of the error bound in `widened`, for a query whose numbers have this weighted norm.

    With u = 2**-24, a weighted coordinate x is off by 2u|x|. A point's coordinate is at most the query's plus their
    difference, so a distance is off by 4u * norm plus a relative part, whatever outliers the table holds. `widened`
    goes from rough to exact and back: 8u, doubled here for second-order terms. The constant covers underflow.
    """
    if norm >= CLIP / np.float32(4):
        return INFINITY
    return np.float32(norm * 2.0**-20 + 2e-19 * math.sqrt(measure.width))


@inlined
def widened(measure: Measure, rough: np.float32, slack: np.float32) -> np.float32:
    """The largest rough distance of any point that is exactly as near as one at `rough`, or tied with it.

    Each term summed adds a relative u each way, or half that under a root, and the other steps 6u. The factor below
    is 1.5 times that, for second-order terms and the tie tolerance. A distance that clipping may have shortened bounds
    nothing.
    """
    length = unsquared(measure.metric, rough)
    if length >= CLIP / np.float32(4):
        return INFINITY
    terms = 0 if measure.metric == CHEBYSHEV else measure.width / 2 if measure.metric == EUCLIDEAN else measure.width
    return squared(measure.metric, length * np.float32(1 + (terms + 16) * 3 * 2.0**-24) + slack)
