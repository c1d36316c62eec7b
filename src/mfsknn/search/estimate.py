"""What a batch of members should cost on a table, and which first pass suits it."""

from typing import NamedTuple

import numpy as np

from mfsknn.arrays import Array
from mfsknn.search import costs
from mfsknn.search.bytescan import WIDEST
from mfsknn.search.lanes import BYTE_PRODUCTS
from mfsknn.search.layout import EUCLIDEAN, LEAF
from mfsknn.search.members import Members

_MOST_REMEMBERED = 256  # leaves, whose distances to a tile take 2 MB


class Estimate(NamedTuple):
    """In cycles. Arrays are by member."""

    scans: Array  # per query
    all_scans: float
    builds: Array
    descents: Array  # per query, until one has been watched
    use_bytes: bool
    remember: bool  # the float32 pass keeps its distances for the visits


def estimate(rows: int, members: Members, symbolic: Array, metric: int, k: int, tiled: bool) -> Estimate:
    leaves, widths, widest = -(-rows // LEAF), members.widths, members.widest
    use_bytes = remember = False
    scans = costs.sweep(leaves, widths)
    if tiled:
        plain = np.add.reduceat(~symbolic[members.subsets.columns], members.subsets.starts[:-1], dtype=np.int64)
        scans = costs.float_scan(metric, leaves, widths, plain)
        use_bytes = BYTE_PRODUCTS and metric == EUCLIDEAN and widest <= WIDEST and bool((plain == widths).any())
        # On few rows, visiting leaves is most of the work, and remembering can save more than bytes do.
        saved = (k + 1.5) * (costs.visit(widest) - costs.RECALL)
        if leaves <= _MOST_REMEMBERED and saved > leaves * LEAF / 8:
            use_bytes &= costs.float_scan(metric, leaves, widest, widest) - costs.byte_scan(leaves, widest) > saved
            remember = not use_bytes
        if use_bytes:
            scans = np.where(plain == widths, np.minimum(scans, costs.byte_scan(leaves, widths)), scans)
    scans = scans + (costs.QUERY + k * costs.visit(widest))
    builds, descents = costs.building(rows, widths), costs.descent_guess(leaves, widths, k)
    return Estimate(scans, float(scans.sum()), builds, descents, bool(use_bytes), remember)
