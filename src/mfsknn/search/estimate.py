"""What a batch of members should cost on a table, and which first pass suits it."""

from typing import NamedTuple

import numpy as np

from mfsknn.arrays import Array
from mfsknn.search import costs
from mfsknn.search.bytescan import WIDEST
from mfsknn.search.lanes import BYTE_PRODUCTS
from mfsknn.search.layout import EUCLIDEAN, LEAF, Rows
from mfsknn.search.members import Members

_MOST_REMEMBERED = 256  # leaves, whose distances to a tile take 2 MB


class Estimate(NamedTuple):
    """In cycles. Arrays are by member."""

    scans: Array  # per query
    all_scans: float
    builds: Array
    descents: Array  # per query, until one has been watched
    counted: int  # the most columns of a member whose mismatches are counted
    words: int  # the most that a member takes on the byte grid; 0 if none uses it
    remember: bool  # the float32 pass keeps its distances for the visits


def estimate(rows: Rows, members: Members, symbolic: Array, metric: int, k: int, tiled: bool) -> Estimate:
    count, widths = len(rows.labels), members.widths
    leaves, visit = -(-count // LEAF), costs.visit(members.widest)
    if tiled:
        scans, counted, words, remember = _first_pass(leaves, rows, members, symbolic, metric, k)
    else:
        scans, counted, words, remember = costs.sweep(leaves, widths), 0, 0, False
    scans = scans + (costs.QUERY + k * visit)
    builds, descents = costs.building(count, widths), costs.descent_guess(leaves, widths, k)
    return Estimate(scans, float(scans.sum()), builds, descents, counted, words, remember)


def _first_pass(
    leaves: int, rows: Rows, members: Members, symbolic: Array, metric: int, k: int
) -> tuple[Array, int, int, bool]:
    """The cycles of a tiled scan by member; then `counted`, `words` and `remember`."""
    shape = members.widths, members.count_among(~symbolic), members.count_among(rows.countable)
    by_floats = by_bytes = costs.float_scan(metric, leaves, *shape)
    words = costs.grid_words(*shape)
    if BYTE_PRODUCTS and metric == EUCLIDEAN and members.widest <= WIDEST:
        suited = (words > 0) & (members.count_among(symbolic & ~rows.countable & ~rows.may_be_missing) == 0)
        by_bytes = np.where(suited, np.minimum(by_floats, costs.byte_scan(leaves, *shape)), by_floats)
    # On few rows, visiting leaves is most of the work, and remembering can save more than bytes do.
    saved = (k + 1.5) * (costs.visit(members.widest) - costs.RECALL)
    if leaves <= _MOST_REMEMBERED and saved > leaves * LEAF / 8 and saved >= (by_floats - by_bytes).mean():
        return by_floats, int(shape[2].max()), 0, True
    return by_bytes, int(shape[2].max()), int(words[by_bytes < by_floats].max(initial=0)), False
