"""The flat arrays that kernels work on."""

import math
from typing import NamedTuple

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import inlined
from mfsknn.search.lanes import WIDE_REGISTERS, Vector, load, prefetch

EUCLIDEAN, MANHATTAN, CHEBYSHEV = range(3)  # places in METRICS
TIE = 1e-9  # relative for distances, absolute for vote shares and scores

LEAF = 32  # points in a leaf, and children of a tree node
TILE = 64 if WIDE_REGISTERS else 16  # queries scanned together: four points' worth must fit in the registers
BLOCK = (8 if WIDE_REGISTERS else 2) * LEAF  # rows whose distances to one query fit in the registers
DEEPEST = 16  # levels of tree nodes; each has at least eight children

# A float32 coordinate is a scaled number within ±CLIP, or a multiple of SYMBOL that stands for a category or for
# "missing". So a difference of MISMATCH or more means "not the same symbol". Weights up to 1e6 keep all three apart.
CLIP = np.float32(1e15)
MISMATCH = np.float32(1e22)
SYMBOL = 2.0**76
FIRST_CODE = 4  # the multiple for category 0; below it lie "unseen" (code -1), "rare" (code -2) and "missing"

# Votes are integers, so their sum doesn't depend on the order in which threads add them. A vote splits without
# remainder among up to 16 tied rows, and MOST_MEMBERS votes fit 63 bits.
VOTE = 720720 << 26
MOST_MEMBERS = 100_000


class Rows(NamedTuple):
    """The training rows in full precision."""

    values: Array  # float64 (rows, columns): numbers and category codes, NaN where missing
    labels: Array  # int32
    class_counts: Array
    factors: Array  # by column: what scales a difference
    ceilings: Array  # by column: the largest difference, 1 for categories
    extent: Array  # float32 (2, columns): lowest and highest coordinates
    countable: Array  # by column: whether mismatches.py can take it,
    may_be_missing: Array  # and whether bytescan.py can where values are missing


class Points(NamedTuple):
    """The training rows as float32 coordinates: all columns of every row, or one member's tree.

    A point stands for one or more rows of one class that are equal in the columns searched.
    """

    leaves: Array  # (leaves, columns, LEAF); point p is lane p % LEAF of leaf p // LEAF
    fill: Array  # points in each leaf
    # Point p stands for rows[first[p]:first[p + 1]], ascending. The points that follow those in `first` (without a
    # tree, all) are the table's rows, one each.
    first: Array
    rows: Array
    point_of: Array  # by row; empty unless the tree has merged rare categories
    boxes: Array  # (nodes, columns, 2, LEAF): the lowest and highest coordinates of each child; the root is last
    children: Array  # (nodes, 2): first child and count. Leaves are numbered first, then nodes


class RareRows(NamedTuple):
    """The rows of each rare category."""

    spans: Array  # (columns, 2): where its codes begin in `starts`, and how many there are
    starts: Array  # into `rows`
    rows: Array


class Subsets(NamedTuple):
    """The weighted columns of several members."""

    starts: Array  # member m has columns[starts[m]:starts[m + 1]]
    columns: Array
    times: Array  # how often each was drawn
    copies: Array  # by member: how many identical ones it stands for
    ballots: Array  # by member: the part of the answer that it writes to


class Probes(NamedTuple):
    """Query rows, in the same two forms as training rows."""

    values: Array
    leaves: Array
    skips: Array  # int32 (queries, 2): the range of training rows that each may not use
    symbolic: Array  # by column: whether a query or a training row has a symbol in it
    horizons: Array  # float32 by query: rows further than this are counted, not found; see plateau.py


class Scratch(NamedTuple):
    """One thread's working memory."""

    places: Array  # where the leaves keep each column of the member, plain numbers first and counted ones last
    sources: Array  # the same columns' numbers in the table
    times: Array  # how often each was drawn
    weights: Array  # what multiplies their coordinates
    tile: Array  # (columns, TILE): the queries' weighted coordinates
    caps: Array  # by lane: the difference of unequal symbols
    horizons: Array  # by lane
    slacks: Array  # by lane: bound on the absolute error of a float32 distance
    blurs: Array  # by lane: how far `lows` may overstate a distance
    guesses: Array  # by lane: a limit that probably takes in the k nearest
    lows: Array  # (leaves, TILE): the nearest point of each leaf
    rough: Array  # (leaves, LEAF, TILE): every distance, kept where computing one again would cost more; or empty
    ranked: Array  # (k + 2, TILE): the smallest lows
    listed: Array  # (TILE, leaves): the leaves within the guess; the last column holds how many
    words: Array  # (leaves, words + 1, LEAF): coordinates as bytes, then a term of each point's norm
    tile_words: Array  # the same for the queries
    symbols: Array  # (leaves, words, LEAF): the counted columns as bytes
    tile_symbols: Array  # the same for the queries,
    symbol_times: Array  # and how often each was drawn
    levels: Array  # (DEEPEST + 1, LEAF): bounds at each level of a descent, then distances in the current leaf
    trail: Array  # (DEEPEST, 2): node and unvisited children at each level
    heap: Array  # the k smallest float32 distances so far, largest first
    found: Array  # the shortlist: points,
    distances: Array  # their distances,
    counts: Array  # how many allowed rows each stands for,
    labels: Array  # and their classes
    matched: Array  # the rows that share a rare category with the query,
    is_matched: Array  # the same by row,
    taken: Array  # and how many allowed ones each point has lost
    tally: Array  # by class; all zero between queries


class Measure(NamedTuple):
    """What is being searched for, for the current member."""

    metric: int
    k: int
    start: int  # of its columns in Subsets
    width: int
    plain: int  # how many of its columns hold no symbols
    counted: int  # how many the first pass leaves to mismatches.py


class Query(NamedTuple):
    lane: int
    skip_from: int
    skip_to: int
    horizon: np.float32  # points further than this are of no interest


@inlined
def streamed(leaves: Array, leaf: int, place: int) -> Vector:
    """A column of a leaf, in a pass over all leaves. The processor can't foresee which columns a member takes."""
    prefetch(leaves, (leaf + 1, place, 0))
    prefetch(leaves, (leaf + 1, place, LEAF // 2))
    return load(leaves, (leaf, place, 0), LEAF)


def aligned(shape: tuple[int, ...], dtype: type) -> Array:
    """An uninitialised array that starts on a cache line, so that no vector straddles two."""
    size = math.prod(shape)
    memory: Array = np.empty(size + 16, dtype)
    start = -memory.__array_interface__["data"][0] % 64 // memory.itemsize
    return memory[start : start + size].reshape(shape)
