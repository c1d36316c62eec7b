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
    use_bytes: bool
    remember: bool  # the float32 pass keeps its distances for the visits


def estimate(rows: Rows, members: Members, symbolic: Array, metric: int, k: int, tiled: bool) -> Estimate:
    count = len(rows.labels)
    leaves, widths, widest = -(-count // LEAF), members.widths, members.widest
    most_counted, use_bytes, remember = 0, False, False
    scans = costs.sweep(leaves, widths)
    if tiled:
        plain, counted = members.count_among(~symbolic), members.count_among(rows.countable)
        most_counted, scans = int(counted.max()), costs.float_scan(metric, leaves, widths, plain, counted)
        saved_by_bytes = 0.0
        if BYTE_PRODUCTS and metric == EUCLIDEAN and members.size <= WIDEST:
            suited = (plain > 0) & (plain + counted == widths)
            by_bytes = np.where(suited, np.minimum(scans, costs.byte_scan(leaves, plain, counted)), scans)
            saved_by_bytes = (scans - by_bytes).max()
        # On few rows, visiting leaves is most of the work, and remembering can save more than bytes do.
        saved = (k + 1.5) * (costs.visit(widest) - costs.RECALL)
        remember = leaves <= _MOST_REMEMBERED and saved > leaves * LEAF / 8 and saved >= saved_by_bytes
        use_bytes = saved_by_bytes > 0 and not remember
        scans = by_bytes if use_bytes else scans
    scans = scans + (costs.QUERY + k * costs.visit(widest))
    builds, descents = costs.building(count, widths), costs.descent_guess(leaves, widths, k)
    return Estimate(scans, float(scans.sum()), builds, descents, most_counted, bool(use_bytes), bool(remember))
