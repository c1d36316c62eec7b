"""Estimates of work, in processor cycles, that choose between ways of searching. They never change an answer.

The constants were fitted to one core of an AMD EPYC (Zen 5); only their ratios matter. Each function takes numbers
or arrays, in Python and in kernels.
"""

from typing import Any

import numpy as np
from numba.extending import register_jitable

from mfsknn.compiling import INLINED_OPTIONS
from mfsknn.search.lanes import FUSED_BYTE_PRODUCTS, WIDE_REGISTERS
from mfsknn.search.layout import EUCLIDEAN, LEAF

_NARROWNESS = 1 if WIDE_REGISTERS else 2
_BYTE_NARROWNESS = _NARROWNESS * (1 if FUSED_BYTE_PRODUCTS else 2)

QUERY = 150  # loading a query and recording its answer
RECALL = 130  # visiting a leaf whose distances are known
REPEAT = 70  # finding an equal query, and copying its vote
CALL = 100_000  # calling a kernel from Python
THREAD = 600_000  # the least work that is worth handing to other threads

_shared = register_jitable(**INLINED_OPTIONS)


@_shared
def _mismatches(counted: Any) -> Any:
    return _NARROWNESS * (1 if FUSED_BYTE_PRODUCTS else 1.5) * (0.02 * (counted > 0) + 0.055 * ((counted + 3) // 4))


@_shared
def float_scan(metric: int, leaves: Any, width: Any, plain: Any, counted: Any) -> Any:
    """The first pass, per query."""
    per_column, rest = 0.04 if metric == EUCLIDEAN else 0.055, width - counted
    return leaves * LEAF * (_NARROWNESS * (0.04 + per_column * rest + 0.05 * (rest - plain)) + _mismatches(counted))


@_shared
def grid_words(width: Any, plain: Any, counted: Any) -> Any:
    """Of a point in bytescan.py: one for four plain numbers, and one for each that may be missing."""
    return (plain + 3) // 4 + width - plain - counted


@_shared
def byte_scan(leaves: Any, width: Any, plain: Any, counted: Any) -> Any:
    return (
        leaves * LEAF * (_BYTE_NARROWNESS * (0.035 + 0.033 * grid_words(width, plain, counted)) + _mismatches(counted))
    )


@_shared
def sweep(leaves: Any, width: Any) -> Any:
    """All leaves for a query on its own."""
    return leaves * (4 + 1.5 * _NARROWNESS * width)


@_shared
def visit(width: Any) -> Any:
    return 70 + 5 * _NARROWNESS * width


@_shared
def shortlisted(width: Any) -> Any:
    """Per point that may need its exact distance."""
    return 25 + 3 * width


def building(rows: int, width: Any) -> Any:
    """Merging equal rows and building one member's tree."""
    return 3 * CALL + rows * (20 + 2.5 * rows.bit_length() + 9 * width)


def descent_guess(leaves: int, width: Any, k: int) -> Any:
    """A tree search per query, until one has been watched: about right for real tables, hopeful for noise."""
    return QUERY + visit(width) * (3 + k / 8 + np.minimum(2.0 ** np.minimum(width / 2.5, 30), 2 * leaves))


def member_guess(rows: int, width: int, queries: int) -> float:
    """One 1-NN member per query, by the cheaper way."""
    leaves = -(-rows // LEAF)
    by_scan = QUERY + 2 * visit(width) + float_scan(EUCLIDEAN, leaves, width, width, 0)
    return float(min(by_scan, descent_guess(leaves, width, 1) + building(rows, width) / max(queries, 1)))
