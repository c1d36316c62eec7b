"""Queries that are equal on a member's columns get its vote from one search.

On categories and small whole numbers, most of a long test table repeats what came before.
"""

from typing import NamedTuple

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import kernel
from mfsknn.search.lanes import add_atomically
from mfsknn.search.layout import Points
from mfsknn.search.space import Queries, Space
from mfsknn.search.tree import merge_rows

_FEWEST_QUERIES, _MOST_CLASSES = 1000, 32
_MOST_DISTINCT = 0.6  # of the training rows, to try; of the queries, to go on


class Repeats(NamedTuple):
    distinct: Queries
    places: Array  # by chosen query: which of `distinct` it equals


def repeats_of(space: Space, tree: Points, columns: Array, queries: Queries, chosen: Array) -> Repeats | None:
    """None where too few repeat to pay, or where equal queries may be allowed different rows."""
    probes = queries.probes
    if len(chosen) < _FEWEST_QUERIES or len(space.class_counts) > _MOST_CLASSES or probes.skips.any():
        return None
    if tree.fill.sum() > _MOST_DISTINCT * space.count:
        return None
    values = probes.values if len(chosen) == len(queries) else probes.values.take(chosen, axis=0)
    places, _, examples = merge_rows(values, np.zeros(len(chosen), np.uint32), columns)
    if len(examples) > _MOST_DISTINCT * len(chosen):
        return None
    distinct = space.queries(values.take(examples, axis=0))
    distinct.probes.horizons[:], distinct.probes.symbolic[:] = probes.horizons[chosen[examples]], probes.symbolic
    return Repeats(distinct, places)


@kernel
def spread_votes(distinct_votes: Array, places: Array, chosen: Array, votes: Array) -> None:
    """Add to each chosen query's `votes` those of the one that it equals. Both are (queries, classes)."""
    for turn in range(len(chosen)):
        for label in range(votes.shape[1]):
            if distinct_votes[places[turn], label]:
                add_atomically(votes, (chosen[turn], label), distinct_votes[places[turn], label])
