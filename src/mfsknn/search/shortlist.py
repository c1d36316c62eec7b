"""Visit one leaf for one query, and shortlist each point that float32 can't rule out."""

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import inlined, signed, unsigned
from mfsknn.search.distance import INFINITY, capped, combine, widened
from mfsknn.search.lanes import (
    Vector,
    bits,
    greater,
    lesser,
    load,
    load_repeated,
    lowest_bit,
    repeated,
    shifted,
    smallest,
    store,
    where,
)
from mfsknn.search.layout import DEEPEST, LEAF, Measure, Points, Query, Scratch

_SHORT = 16  # distances in one register


@inlined
def nearest_lane(distances: Vector, marks: int) -> int:
    """The marked lane with the smallest value."""
    return lowest_bit(marks & bits(distances <= smallest(where(~marks, INFINITY, distances))))


@inlined
def _rows_before(rows: Array, start: int, stop: int, row: int) -> int:
    while start < stop:
        middle = (start + stop) >> 1
        if rows[middle] < row:
            start = middle + 1
        else:
            stop = middle
    return start


@inlined
def _allowed_rows(points: Points, point: int, query: Query, scratch: Scratch) -> int:
    if len(points.boxes) == 0:
        return 0 if query.skip_from <= signed(point) < query.skip_to else 1
    start, stop = signed(points.first[point]), signed(points.first[point + unsigned(1)])
    count = stop - start - (scratch.taken[point] if len(points.point_of) else 0)
    if query.skip_from == query.skip_to:
        return count
    skipped = _rows_before(points.rows, start, stop, query.skip_to)
    return count - skipped + _rows_before(points.rows, start, skipped, query.skip_from)


@inlined
def _insert(heap: Array, size: int, distance: np.float32) -> None:
    """Keep the `size` smallest. All from `heap[size]` on is below every distance, so the end needs no test."""
    if size <= _SHORT:  # kept sorted, without a branch
        held = load(heap, (0,), _SHORT)
        store(heap, (0,), greater(shifted(held, -1.0), lesser(held, distance)))
        return
    if distance >= heap[0]:
        return
    parent, child = 0, 1
    while child < size:
        child += heap[unsigned(child + 1)] > heap[unsigned(child)]
        if heap[unsigned(child)] <= distance:
            break
        heap[unsigned(parent)] = heap[unsigned(child)]
        parent, child = child, 2 * child + 1
    heap[unsigned(parent)] = distance


@inlined
def start_shortlist(measure: Measure, scratch: Scratch) -> None:
    if measure.k <= _SHORT:
        store(scratch.heap, (0,), where((1 << measure.k) - 1, INFINITY, repeated(-1.0, _SHORT)))
        return
    for place in range(measure.k):
        scratch.heap[place] = INFINITY
    scratch.heap[measure.k] = -1


@inlined
def leaf_distances(measure: Measure, query: Query, points: Points, scratch: Scratch, leaf: int) -> Vector:
    total = repeated(0.0, LEAF)
    for position in range(measure.width):
        weight = scratch.weights[position]
        weighted = load(points.leaves, (leaf, scratch.places[position], 0), LEAF) * weight
        gaps = weighted - load_repeated(scratch.tile, (position, query.lane), LEAF)
        if position >= measure.plain:
            gaps = capped(gaps, scratch.caps[query.lane] * weight)
        total = combine(measure.metric, total, gaps)
    return total


@inlined
def visit(
    measure: Measure,
    query: Query,
    points: Points,
    scratch: Scratch,
    leaf: int,
    total: Vector,
    limit: np.float32,
    found: int,
) -> tuple[np.float32, int]:
    """Add the leaf's points whose `total` is within `limit` to those `found`. Returns the new limit and count."""
    marks = bits(total <= limit)
    if marks == 0:
        return limit, found
    marks &= (1 << points.fill[leaf]) - 1
    store(scratch.levels, (DEEPEST, 0), total)
    # The nearest first: it usually rules out the rest.
    lane = nearest_lane(total, marks) if marks & (marks - 1) else lowest_bit(marks | 1 << LEAF)
    kth = scratch.heap[0]
    while marks:
        marks ^= 1 << lane
        point = leaf * LEAF + lane
        count = _allowed_rows(points, unsigned(point), query, scratch)
        if count:
            distance = scratch.levels[DEEPEST, unsigned(lane)]
            scratch.found[unsigned(found)] = point
            scratch.distances[unsigned(found)] = distance
            scratch.counts[unsigned(found)] = count
            found += 1
            _insert(scratch.heap, measure.k, distance)
            while count > 1 and distance < scratch.heap[0]:
                _insert(scratch.heap, measure.k, distance)
                count -= 1
        # A new limit is slow to compute, so with several places to fill it waits for the whole leaf.
        if (measure.k == 1 or marks == 0) and scratch.heap[0] < kth:
            kth = scratch.heap[0]
            limit = min(limit, widened(measure, kth, scratch.slacks[query.lane]))
            marks &= bits(total <= limit)
        lane = lowest_bit(marks | 1 << LEAF)
    return limit, found
