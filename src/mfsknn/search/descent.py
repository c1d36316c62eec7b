"""The tree search: visit leaves nearest box first, testing all the children of a node in one vector."""

import numpy as np

from mfsknn.compiling import inlined, unsigned
from mfsknn.search.distance import combine
from mfsknn.search.lanes import Vector, bits, greater, lesser, load, load_repeated, repeated, store, where
from mfsknn.search.layout import LEAF, MISMATCH, Measure, Points, Query, Scratch
from mfsknn.search.shortlist import leaf_distances, nearest_lane, start_shortlist, visit


@inlined
def _box_distances(measure: Measure, query: Query, points: Points, scratch: Scratch, node: int) -> Vector:
    total = repeated(0.0, LEAF)
    for position in range(measure.width):
        place, weight = scratch.places[position], scratch.weights[position]
        coordinate = load_repeated(scratch.tile, (position, query.lane), LEAF)
        lowest = load(points.boxes, (node, place, 0, 0), LEAF) * weight
        highest = load(points.boxes, (node, place, 1, 0), LEAF) * weight
        gap = greater(greater(lowest - coordinate, coordinate - highest), 0.0)
        if position >= measure.plain:
            # A box with a symbol in it holds a point that is only one mismatch away, however far its numbers are.
            cap = scratch.caps[query.lane] * weight
            gap = where(greater(highest, coordinate) >= MISMATCH, lesser(gap, cap), gap)
        total = combine(measure.metric, total, gap)
    return total


@inlined
def descend(measure: Measure, query: Query, points: Points, scratch: Scratch) -> tuple[np.float32, int, int]:
    """Shortlist for one query. Returns the limit, how many points were found, and the leaves and nodes visited."""
    start_shortlist(measure, scratch)
    leaves = len(points.fill)
    limit, found, visits = query.horizon, 0, 0
    level, target = -1, leaves + len(points.boxes) - 1
    while True:
        visits += 1
        if target < leaves:
            distances = leaf_distances(measure, query, points, scratch, target)
            limit, found = visit(measure, query, points, scratch, target, distances, limit, found)
        else:
            level += 1
            node = target - leaves
            store(scratch.levels, (level, 0), _box_distances(measure, query, points, scratch, node))
            scratch.trail[level, 0] = points.children[node, 0]
            scratch.trail[level, 1] = (1 << points.children[node, 1]) - 1
        while True:
            bounds = load(scratch.levels, (level, 0), LEAF)
            marks = scratch.trail[unsigned(level), 1] & bits(bounds <= limit)
            if marks:
                break
            level -= 1
            if level < 0:
                return limit, found, visits
        lane = nearest_lane(bounds, marks)
        scratch.trail[unsigned(level), 1] = marks ^ (1 << lane)
        target = scratch.trail[unsigned(level), 0] + lane
