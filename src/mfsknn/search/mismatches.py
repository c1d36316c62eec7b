"""The first pass over categorical columns, as bytes: four columns are compared and weighted in three instructions.

Under every metric they add whole numbers to a distance, so the count is exact.
"""

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import inlined
from mfsknn.search.lanes import (
    BYTE_PRODUCTS,
    Vector,
    add_byte_products,
    lesser,
    load,
    load_repeated,
    repeated,
    store,
    truncated,
    unequal_bytes,
)
from mfsknn.search.layout import FIRST_CODE, LEAF, SYMBOL, TILE, Measure, Points, Scratch, streamed

MOST_TIMES = 127  # that a column may be drawn, for its weight to fit a signed byte
_BEYOND = 255  # stands for any code of a query that is higher than the table's


def countable(categorical: Array, highest: Array) -> Array:
    """By column, whether its symbols fit a byte."""
    return categorical & ~(highest >= _BEYOND - FIRST_CODE) & BYTE_PRODUCTS


@inlined
def symbol_words(measure: Measure) -> int:
    return (measure.counted + 3) // 4


@inlined
def _with_symbols(word: Vector, coordinates: Vector, turn: int) -> Vector:
    return word + (truncated(lesser(coordinates * np.float32(1 / SYMBOL), np.float32(_BEYOND))) << 8 * (turn & 3))


@inlined
def pack_point_symbols(measure: Measure, points: Points, scratch: Scratch) -> None:
    """Fill `symbols`."""
    first = measure.width - measure.counted
    for leaf in range(len(points.fill)):
        for word in range(symbol_words(measure)):
            packed = repeated(0, LEAF)
            for turn in range(4 * word, min(4 * word + 4, measure.counted)):
                packed = _with_symbols(packed, streamed(points.leaves, leaf, scratch.places[first + turn]), turn)
            store(scratch.symbols, (leaf, word, 0), packed)


@inlined
def pack_tile_symbols(measure: Measure, scratch: Scratch) -> None:
    """Fill `tile_symbols` and `symbol_times`, from a tile that is not weighted yet."""
    first = measure.width - measure.counted
    for word in range(symbol_words(measure)):
        packed, times = repeated(0, TILE), 0
        for turn in range(4 * word, min(4 * word + 4, measure.counted)):
            packed = _with_symbols(packed, load(scratch.tile, (first + turn, 0), TILE), turn)
            times += scratch.times[first + turn] << 8 * (turn & 3)
        store(scratch.tile_symbols, (word, 0), packed)
        scratch.symbol_times[word] = times


@inlined
def _counted(total: Vector, tile: Vector, times: Vector, scratch: Scratch, leaf: int, word: int, lane: int) -> Vector:
    return add_byte_products(
        total, unequal_bytes(tile, load_repeated(scratch.symbols, (leaf, word, lane), TILE)), times
    )


@inlined
def mismatches(measure: Measure, scratch: Scratch, leaf: int, lane: int) -> tuple[Vector, Vector, Vector, Vector]:
    """For four points from `lane` on, in how many draws each differs from the tile's queries."""
    a = b = c = d = repeated(0, TILE)
    for word in range(symbol_words(measure)):
        tile, times = load(scratch.tile_symbols, (word, 0), TILE), load_repeated(scratch.symbol_times, (word,), TILE)
        a = _counted(a, tile, times, scratch, leaf, word, lane)
        b = _counted(b, tile, times, scratch, leaf, word, lane + 1)
        c = _counted(c, tile, times, scratch, leaf, word, lane + 2)
        d = _counted(d, tile, times, scratch, leaf, word, lane + 3)
    return a, b, c, d
