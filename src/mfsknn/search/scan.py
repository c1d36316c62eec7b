"""The scan: find the nearest point of every leaf for a tile of queries at once, then visit the few leaves that matter.

The first pass has no branches and keeps four points by a whole tile in registers. It ignores which rows are allowed
and reads the unused lanes of a leaf: both can only make a low too low, which costs a visit but never an answer.
"""

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import inlined, signed, unsigned
from mfsknn.search.distance import INFINITY, capped, combine, squared, unsquared, widened
from mfsknn.search.lanes import (
    Vector,
    as_floats,
    bits,
    greater,
    lesser,
    load,
    load_repeated,
    lowest_bit,
    prefetch,
    repeated,
    store,
)
from mfsknn.search.layout import (
    BLOCK,
    CHEBYSHEV,
    DEEPEST,
    EUCLIDEAN,
    LEAF,
    MANHATTAN,
    TILE,
    Measure,
    Points,
    Query,
    Scratch,
)
from mfsknn.search.mismatches import mismatches
from mfsknn.search.shortlist import leaf_distances, start_shortlist, visit


@inlined
def _gaps(leaves: Array, leaf: int, place: int, lane: int, weight: np.float32, tile: Vector) -> Vector:
    return load_repeated(leaves, (leaf, place, lane), TILE) * weight - tile


@inlined
def _of_mismatches(metric: int, count: Vector, scratch: Scratch) -> Vector:
    """The rough distance that they make."""
    return as_floats(lesser(count, 1)) * load(scratch.caps, (0,), TILE) if metric == CHEBYSHEV else as_floats(count)


@inlined
def _bound_leaves(metric: int, measure: Measure, points: Points, scratch: Scratch) -> None:
    leaves = points.leaves
    for leaf in range(len(points.fill)):
        low = repeated(INFINITY, TILE)
        for lane in range(0, points.fill[leaf], 4):
            a = b = c = d = repeated(0.0, TILE)
            if measure.counted:
                i, j, k, m = mismatches(measure, scratch, leaf, lane)
                a, b = _of_mismatches(metric, i, scratch), _of_mismatches(metric, j, scratch)
                c, d = _of_mismatches(metric, k, scratch), _of_mismatches(metric, m, scratch)
            for position in range(measure.plain):
                place, weight = scratch.places[position], scratch.weights[position]
                prefetch(leaves, (leaf + 1, place, lane))
                tile = load(scratch.tile, (position, 0), TILE)
                a = combine(metric, a, _gaps(leaves, leaf, place, lane, weight, tile))
                b = combine(metric, b, _gaps(leaves, leaf, place, lane + 1, weight, tile))
                c = combine(metric, c, _gaps(leaves, leaf, place, lane + 2, weight, tile))
                d = combine(metric, d, _gaps(leaves, leaf, place, lane + 3, weight, tile))
            for position in range(measure.plain, measure.width - measure.counted):
                place, weight = scratch.places[position], scratch.weights[position]
                prefetch(leaves, (leaf + 1, place, lane))
                tile = load(scratch.tile, (position, 0), TILE)
                cap = load(scratch.caps, (0,), TILE) * weight
                a = combine(metric, a, capped(_gaps(leaves, leaf, place, lane, weight, tile), cap))
                b = combine(metric, b, capped(_gaps(leaves, leaf, place, lane + 1, weight, tile), cap))
                c = combine(metric, c, capped(_gaps(leaves, leaf, place, lane + 2, weight, tile), cap))
                d = combine(metric, d, capped(_gaps(leaves, leaf, place, lane + 3, weight, tile), cap))
            low = lesser(low, lesser(lesser(a, b), lesser(c, d)))
            if len(scratch.rough):
                store(scratch.rough, (leaf, lane, 0), a)
                store(scratch.rough, (leaf, lane + 1, 0), b)
                store(scratch.rough, (leaf, lane + 2, 0), c)
                store(scratch.rough, (leaf, lane + 3, 0), d)
        store(scratch.lows, (leaf, 0), low)


@inlined
def bound_leaves(measure: Measure, points: Points, scratch: Scratch) -> None:
    """Fill `lows` from float32 coordinates."""
    # LLVM makes one copy of the loop for each metric. Given bare constants, Numba would also compile it three times.
    if measure.metric == EUCLIDEAN:
        _bound_leaves(signed(EUCLIDEAN), measure, points, scratch)
    elif measure.metric == MANHATTAN:
        _bound_leaves(signed(MANHATTAN), measure, points, scratch)
    else:
        _bound_leaves(signed(CHEBYSHEV), measure, points, scratch)
    store(scratch.blurs, (0,), repeated(0.0, TILE))


@inlined
def _reach(metric: int, limit: np.float32, blur: np.float32) -> np.float32:
    """The largest low of a leaf that can hold a point within `limit`."""
    return squared(metric, unsquared(metric, limit) + blur) if blur > 0 else limit


@inlined
def list_leaves(measure: Measure, leaves: int, scratch: Scratch, lanes: int, rank: int, step: np.float32) -> int:
    """Guess each query's limit from its `rank`-th smallest low, and list the leaves within it. Returns how many.

    `step` is the grid that the lows were measured on, 0 for float32. A guess needs no proof: its user checks it.
    """
    for place in range(rank):
        store(scratch.ranked, (place, 0), repeated(INFINITY, TILE))
    # Few of the nearest leaves share one of 4 * rank classes, so ranking the classes' minima is nearly as good.
    stride = min(leaves, 4 * rank)
    for start in range(stride):
        low = repeated(INFINITY, TILE)
        leaf = start
        while leaf < leaves:
            low = lesser(low, load(scratch.lows, (leaf, 0), TILE))
            leaf += stride
        for place in range(min(rank, start + 1)):
            held = load(scratch.ranked, (place, 0), TILE)
            store(scratch.ranked, (place, 0), lesser(held, low))
            low = greater(held, low)

    for lane in range(lanes):
        guess, blur = scratch.ranked[rank - 1, lane], scratch.blurs[lane]
        if step > 0:
            # Rounding errors lie mostly across the line between two rows, and within 1.3 steps along it.
            guess = squared(measure.metric, np.sqrt(guess + blur * blur / np.float32(2)) + np.float32(1.3) * step)
            if measure.plain + measure.counted < measure.width:  # what a missing value lacks is rounded down
                guess *= np.float32(1.012)
        guess = min(widened(measure, guess, scratch.slacks[lane]), scratch.horizons[lane])
        scratch.guesses[lane] = guess
        scratch.ranked[0, lane] = _reach(measure.metric, guess, blur)
        scratch.listed[lane, leaves] = 0

    reaches = load(scratch.ranked, (0, 0), TILE)
    used, total = (1 << (lanes - 1) << 1) - 1, 0
    for leaf in range(leaves):
        marks = bits(load(scratch.lows, (leaf, 0), TILE) <= reaches) & used
        while marks:
            marked = unsigned(lowest_bit(marks))
            marks &= marks - 1
            scratch.listed[marked, scratch.listed[marked, unsigned(leaves)]] = leaf
            scratch.listed[marked, unsigned(leaves)] += 1
            total += 1
    return total


@inlined
def visit_listed(measure: Measure, query: Query, points: Points, scratch: Scratch) -> tuple[np.float32, int, int]:
    """Shortlist for one query of a tile. Returns the limit, how many points were found, and the leaves visited."""
    leaves, lane, visits = len(points.fill), unsigned(query.lane), 0
    guessing, limit = True, scratch.guesses[lane]
    while True:
        start_shortlist(measure, scratch)
        found, reach, reached = 0, INFINITY, np.float32(-1)
        for turn in range(signed(scratch.listed[lane, leaves]) if guessing else leaves):
            leaf = signed(scratch.listed[lane, turn]) if guessing else turn
            if turn or not guessing:
                if limit != reached:
                    reach, reached = _reach(measure.metric, limit, scratch.blurs[lane]), limit
                if scratch.lows[unsigned(leaf), lane] > reach:
                    continue
            if len(scratch.rough):
                for point in range(LEAF):
                    scratch.levels[DEEPEST, point] = scratch.rough[unsigned(leaf), point, lane]
                distances = load(scratch.levels, (DEEPEST, 0), LEAF)
            else:
                distances = leaf_distances(measure, query, points, scratch, leaf)
            limit, found = visit(measure, query, points, scratch, leaf, distances, limit, found)
            visits += 1
        if not guessing or limit < scratch.guesses[lane]:
            return limit, found, visits
        limit = min(widened(measure, scratch.heap[0], scratch.slacks[lane]), query.horizon)
        if limit <= scratch.guesses[lane]:
            return limit, found, visits
        guessing = False


@inlined
def sweep(
    measure: Measure, query: Query, points: Points, scratch: Scratch, floors: Array
) -> tuple[np.float32, int, int]:
    """The same for a query on its own: from every leaf or, given the `floors` of blocks, from those in reach."""
    start_shortlist(measure, scratch)
    leaves, step = len(points.fill), BLOCK // LEAF
    limit, found, visits, block, lowest = query.horizon, 0, 0, 0, INFINITY
    for candidate in range(len(floors)):
        if floors[candidate] < lowest:
            block, lowest = candidate, floors[candidate]
    for _ in range(0, leaves, step):
        if len(floors) == 0 or floors[unsigned(block)] <= limit:
            for leaf in range(block * step, min(block * step + step, leaves)):
                distances = leaf_distances(measure, query, points, scratch, leaf)
                limit, found = visit(measure, query, points, scratch, leaf, distances, limit, found)
                visits += 1
        block = block + 1 if (block + 1) * step < leaves else 0
    return limit, found, visits
