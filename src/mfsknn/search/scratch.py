"""Working memory for a search. Each thread keeps its last, if small: making one costs as much as a short search."""

import threading
from typing import NamedTuple

import numpy as np

from mfsknn.search.layout import DEEPEST, LEAF, TILE, Scratch, aligned

_MOST_KEPT = 16 << 20  # bytes
_kept = threading.local()


class Needs(NamedTuple):
    leaves: int
    width: int
    counted: int  # the most columns of a member that mismatches.py takes
    k: int
    classes: int
    matches: int  # the most rows that share a rare category with one query,
    rows: int  # and the rows that they are among
    tiled: bool
    words: int  # of a point on the byte grid; 0 for no grid
    remember: bool


def scratch_for(needs: Needs) -> Scratch:
    """Valid until this thread asks again."""
    leaves, width = _rounded_up(needs.leaves, 16), _rounded_up(needs.width, 16)
    needs = needs._replace(
        leaves=leaves, width=width, counted=_rounded_up(needs.counted, 8), words=_rounded_up(needs.words, 4)
    )
    if getattr(_kept, "needs", None) == needs:
        return _kept.scratch
    scratch = _allocate(needs)
    if sum(array.nbytes for array in scratch) <= _MOST_KEPT:
        _kept.needs, _kept.scratch = needs, scratch
    return scratch


def _rounded_up(size: int, least_step: int) -> int:
    """So that searches of about the same size can share."""
    step = max(least_step, 1 << size.bit_length() >> 3)
    return -(-size // step) * step


def _allocate(needs: Needs) -> Scratch:
    width, words, tiled_leaves = needs.width, needs.words, needs.leaves * needs.tiled
    entries, ranks = needs.leaves * LEAF + needs.matches + needs.classes, min(needs.k + 2, needs.leaves)
    floats = aligned((5 + width + ranks + tiled_leaves, TILE), np.float32)
    return Scratch(
        places=np.empty(width, np.uint32),
        sources=np.empty(width, np.uint32),
        times=np.empty(width, np.int64),
        weights=np.empty(width, np.float32),
        caps=floats[0],
        slacks=floats[1],
        blurs=floats[2],
        guesses=floats[3],
        horizons=floats[4],
        tile=floats[5 : 5 + width],
        ranked=floats[5 + width : 5 + width + ranks],
        lows=floats[5 + width + ranks :],
        rough=aligned((tiled_leaves * needs.remember, LEAF, TILE), np.float32),
        listed=np.empty((TILE, tiled_leaves + 1), np.uint32),
        words=aligned((tiled_leaves if words else 0, words + 1, LEAF), np.int32),
        tile_words=aligned((words, TILE), np.int32),
        symbols=aligned((tiled_leaves, needs.counted // 4, LEAF), np.int32),
        tile_symbols=aligned((needs.counted // 4, TILE), np.int32),
        symbol_times=np.empty(needs.counted // 4, np.int32),
        levels=aligned((DEEPEST + 1, LEAF), np.float32),
        trail=np.empty((DEEPEST, 2), np.int64),
        heap=aligned((needs.k + LEAF,), np.float32),
        found=np.empty(entries, np.uint32),
        counts=np.empty(entries, np.uint32),
        labels=np.empty(entries, np.uint32),
        distances=np.empty(entries),
        matched=np.empty(needs.matches, np.uint32),
        is_matched=np.zeros(needs.rows, bool),
        taken=np.zeros(needs.leaves * LEAF if needs.matches else 0, np.uint32),
        tally=np.zeros(needs.classes),
    )
