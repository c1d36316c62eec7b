"""Columns with very many categories.

Almost every row differs from a query in such a column, so boxes can't prune on it and its values keep equal rows from
merging. Trees are therefore built as if all its rare categories were one that no query has. The few rows that do share
the query's category are looked up instead, taken out of their points, and put on the shortlist one by one.
"""

from typing import NamedTuple

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import inlined, signed, unsigned
from mfsknn.search.layout import FIRST_CODE, LEAF, SYMBOL, Measure, Points, Query, RareRows, Scratch, aligned

_MOST_ROWS = 64  # of a rare category: measuring them costs about as much as a descent
_FEWEST_CATEGORIES = 100  # rare ones, for a column to be worth it
_MERGED = -2.0  # the code that replaces them

NO_RARE_ROWS = RareRows(np.empty((0, 2), np.int64), np.empty(0, np.uint32), np.empty(0, np.uint32))


class Coarse(NamedTuple):
    """A table as its trees see it."""

    values: Array
    leaves: Array
    rare: RareRows


def coarsened(values: Array, leaves: Array, categorical: Array, highest: Array) -> Coarse:
    """Copies the table only if it has rare categories. `highest` is each column's highest value."""
    spans, counts, lists = np.zeros((len(categorical), 2), np.int64), [np.zeros(1, np.int64)], {}
    for column in np.flatnonzero(categorical & (highest >= _FEWEST_CATEGORIES)):
        rows = np.flatnonzero(values[:, column] >= 0)
        codes = values[rows, column].astype(np.int64)
        sizes = np.bincount(codes)
        sizes[sizes > _MOST_ROWS] = 0
        if np.count_nonzero(sizes) >= _FEWEST_CATEGORIES:
            is_rare = sizes[codes] > 0
            lists[column] = rows[is_rare][np.argsort(codes[is_rare])]
            spans[column] = sum(map(len, counts)) - 1, len(sizes)
            counts.append(sizes)
    if not lists:
        return Coarse(values, leaves, NO_RARE_ROWS)
    values, copied = values.copy(), aligned(leaves.shape, np.float32)
    copied[:] = leaves
    for column, rows in lists.items():
        values[rows, column], copied[rows // LEAF, column, rows % LEAF] = _MERGED, (_MERGED + FIRST_CODE) * SYMBOL
    starts, listed = np.concatenate(counts).cumsum(), np.concatenate(list(lists.values()))
    return Coarse(values, copied, RareRows(spans, starts.astype(np.uint32), listed.astype(np.uint32)))


def most_matches(rare: RareRows) -> int:
    """How many rows one query can take out."""
    return min(len(rare.rows), _MOST_ROWS * int(np.count_nonzero(rare.spans[:, 1])))


@inlined
def take_out_matches(
    measure: Measure, query: Query, values: Array, rare: RareRows, points: Points, scratch: Scratch
) -> int:
    """Mark the rows that share a rare category with the query, whose `values` these are. Returns how many."""
    count = 0
    for position in range(measure.plain, measure.width):
        column = scratch.sources[position]
        if 0 <= values[column] < rare.spans[column, 1]:
            code = unsigned(rare.spans[column, 0] + signed(values[column]))
            for place in range(rare.starts[code], rare.starts[code + unsigned(1)]):
                row = rare.rows[place]
                if not scratch.is_matched[row]:
                    scratch.is_matched[row], scratch.matched[count] = True, row
                    scratch.taken[points.point_of[row]] += not query.skip_from <= row < query.skip_to
                    count += 1
    return count


@inlined
def shortlist_matches(query: Query, points: Points, scratch: Scratch, matches: int, found: int) -> int:
    """List each as a point of its own, at a rough distance that no limit rules out."""
    for match in range(matches):
        row = scratch.matched[match]
        if not query.skip_from <= row < query.skip_to:
            scratch.found[found], scratch.distances[found], scratch.counts[found] = len(points.first) - 1 + row, 0, 1
            found += 1
    return found


@inlined
def put_back_matches(points: Points, scratch: Scratch, matches: int) -> None:
    for match in range(matches):
        row = scratch.matched[match]
        scratch.is_matched[row], scratch.taken[points.point_of[row]] = False, 0
