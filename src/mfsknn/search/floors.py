"""The scan's first pass for a few queries and many members.

Too few queries to fill a tile leave a scan waiting on memory, once for each member. Here a block of rows is read once:
its differences from the query are the same for all members, which only weight them differently.
"""

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import inlined, kernel, unsigned
from mfsknn.search.distance import capped, combine
from mfsknn.search.lanes import Vector, greater, load, load_repeated, multiply_add, repeated, smallest, store
from mfsknn.search.layout import BLOCK, CHEBYSHEV, LEAF, Points, Probes, Subsets, aligned
from mfsknn.search.members import Members

NO_FLOORS = np.empty((0, 0, 0), np.float32)
_MOST_FLOORS = 1 << 22


def block_floors(metric: int, points: Points, members: Members, turns: Array, probes: Probes, chosen: Array) -> Array:
    """The rough distance of each block's nearest point, (members, queries, blocks); empty if that wouldn't pay."""
    leaves, columns, _ = points.leaves.shape
    shape = len(turns), len(chosen), -(-leaves * LEAF // BLOCK)
    if len(turns) * members.widest < 4 * columns or shape[2] < 4 or shape[0] * shape[1] * shape[2] > _MOST_FLOORS:
        return NO_FLOORS
    floors = np.empty(shape, np.float32)
    _fill(metric, points.leaves, members.subsets, turns, probes, chosen, aligned((columns, BLOCK), np.float32), floors)
    return floors


@inlined
def _weigh_terms(metric: int, subsets: Subsets, member: int, terms: Array) -> Vector:
    total = repeated(0.0, BLOCK)
    for position in range(unsigned(subsets.starts[member]), unsigned(subsets.starts[member + 1])):
        term = load(terms, (subsets.columns[position], 0), BLOCK)
        if metric == CHEBYSHEV:
            total = greater(term, total)
        else:
            total = multiply_add(term, repeated(subsets.times[position], BLOCK), total)
    return total


@kernel
def _fill(
    metric: int,
    leaves: Array,
    subsets: Subsets,
    turns: Array,
    probes: Probes,
    chosen: Array,
    terms: Array,
    floors: Array,
) -> None:
    for block in range(floors.shape[2]):
        for query in range(len(chosen)):
            number = chosen[query]
            cap = np.float32(2 if probes.horizons[number] < np.inf else 1)
            for part in range(BLOCK // LEAF):
                leaf = min(block * (BLOCK // LEAF) + part, len(leaves) - 1)
                for column in range(len(terms)):
                    own = load_repeated(probes.leaves, (number // LEAF, column, number % LEAF), LEAF)
                    gaps = capped(load(leaves, (leaf, column, 0), LEAF) - own, cap)
                    store(terms, (column, part * LEAF), combine(metric, repeated(0.0, LEAF), gaps))
            for turn in range(len(turns)):
                floors[turn, query, block] = smallest(_weigh_terms(metric, subsets, turns[turn], terms))
