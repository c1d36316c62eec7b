"""The scan's first pass on bytes, for Euclidean distances: four columns for the price of one.

Rows and queries are moved into the box around the training rows, which lengthens no distance, and rounded to a
grid. By the triangle inequality a distance on the grid exceeds the true one by at most the two rounding errors, which
are measured rather than assumed. That sum is the `blur`. A mismatch of categories is a whole number of squared steps,
rounded down.

A column with missing values takes a word of its own. They lie in the middle of its range, and two further bytes make
up what a distance from there lacks of a whole mismatch: a mark on the missing side, times that lack on the other.
"""

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import inlined
from mfsknn.search.costs import grid_words
from mfsknn.search.lanes import (
    FUSED_BYTE_PRODUCTS,
    Vector,
    add_byte_products,
    as_floats,
    greater,
    lesser,
    load,
    load_repeated,
    multiply_add,
    prefetch,
    repeated,
    root,
    smallest,
    store,
    truncated,
    where,
)
from mfsknn.search.layout import LEAF, MISMATCH, TILE, Measure, Points, Rows, Scratch, streamed
from mfsknn.search.mismatches import mismatches

TOP = 255 if FUSED_BYTE_PRODUCTS else 180  # the highest grid line; 2 * 180 * 90 fits 16 bits
MIDDLE = (TOP + 1) // 2  # points are stored as signed bytes around this
WIDEST = 8192  # columns whose sums of squares fit 31 bits with room to spare


def may_be_missing(categorical: Array, extent: Array) -> Array:
    """By column, whether it holds numbers that all lie less than a mismatch from their middle."""
    return ~categorical & (extent[1] - extent[0] < 1.9)


@inlined
def _span(rows: Rows, scratch: Scratch, position: int) -> np.float32:
    column = scratch.sources[position]
    return (rows.extent[1, column] - rows.extent[0, column]) * scratch.weights[position]


@inlined
def grid_step(measure: Measure, rows: Rows, scratch: Scratch) -> np.float32:
    """The spacing that fits the member's widest column, and a mismatch, in a byte; or 0 if it suits no grid."""
    widest = np.float32(0)
    for position in range(measure.width):
        if position < measure.width - measure.counted:
            if position >= measure.plain and not rows.may_be_missing[scratch.sources[position]]:
                return np.float32(0)
            widest = max(widest, _span(rows, scratch, position))
        if position >= measure.plain:
            widest = max(widest, scratch.weights[position])
    return np.float32(widest / TOP) if 1e-12 < widest < 1e12 else np.float32(0)  # float32 must hold its square


@inlined
def _rounded(weighted: Vector, lowest: np.float32, per_step: np.float32, error: Vector) -> tuple[Vector, Vector]:
    """Grid lines of weighted coordinates, and `error` plus the squares of what rounding lost."""
    exact = lesser(greater((weighted - lowest) * per_step, 0.0), np.float32(TOP))
    line = truncated(exact + 0.5)
    lost = exact - as_floats(line)
    return line, multiply_add(lost, lost, error)


@inlined
def _rounded_or_missing(
    weighted: Vector, rows: Rows, scratch: Scratch, position: int, per_step: np.float32, error: Vector
) -> tuple[Vector, Vector, Vector, Vector]:
    """As `_rounded`; then 1 where a value is missing, and what each other lacks of a mismatch, in squared steps."""
    weight, middle = scratch.weights[position], np.float32(0.5) * _span(rows, scratch, position)
    lowest, is_missing = rows.extent[0, scratch.sources[position]] * weight, weighted >= MISMATCH
    # Into the column's own range: from beyond it, the middle could be further away than a mismatch.
    line, rounded_error = _rounded(lesser(weighted, lowest + middle + middle), lowest, per_step, error)
    middle_line = np.int32(middle * per_step + 0.5)
    line = where(is_missing, middle_line, line)
    error = where(is_missing, error + np.float32((middle * per_step - middle_line) ** 2), rounded_error)
    lack = np.float32((weight * per_step) ** 2 * (1 - 1e-5)) - as_floats((line - middle_line) * (line - middle_line))
    return line, error, where(is_missing, 1, line & 0), where(is_missing, 0.0, greater(lack, 0.0))


@inlined
def _plain_words(measure: Measure) -> int:
    return (measure.plain + 3) // 4


@inlined
def _words(measure: Measure) -> int:
    return grid_words(measure.width, measure.plain, measure.counted)


@inlined
def pack_points(measure: Measure, rows: Rows, points: Points, scratch: Scratch, step: np.float32) -> np.float32:
    """Fill `words`. Returns the largest rounding error of a point, in steps."""
    per_step, worst = np.float32(1) / step, repeated(0.0, LEAF)
    for leaf in range(len(points.fill)):
        error, norm = repeated(0.0, LEAF), repeated(0, LEAF)
        for word in range(_plain_words(measure)):
            packed = repeated(0, LEAF)
            for position in range(4 * word, min(4 * word + 4, measure.plain)):
                weight = scratch.weights[position]
                weighted = streamed(points.leaves, leaf, scratch.places[position]) * weight
                line, error = _rounded(weighted, rows.extent[0, scratch.sources[position]] * weight, per_step, error)
                norm = norm + line * line
                packed = packed + (((line - MIDDLE) & 255) << 8 * (position & 3))
            store(scratch.words, (leaf, word, 0), packed)
        for word in range(_plain_words(measure), _words(measure)):
            position = measure.plain + word - _plain_words(measure)
            weighted = streamed(points.leaves, leaf, scratch.places[position]) * scratch.weights[position]
            line, error, missing, lack = _rounded_or_missing(weighted, rows, scratch, position, per_step, error)
            norm, lack = norm + line * line, 0 - truncated(lack * np.float32(0.5 / TOP))
            store(
                scratch.words,
                (leaf, word, 0),
                ((line - MIDDLE) & 255) + ((lack & 255) << 8) + missing * (256 - MIDDLE << 16),
            )
        store(scratch.words, (leaf, _words(measure), 0), 0 - (norm >> 1))
        worst = greater(worst, error)
    return np.sqrt(-smallest(0.0 - worst))


@inlined
def _pack_tile(measure: Measure, rows: Rows, scratch: Scratch, per_step: np.float32) -> tuple[Vector, Vector]:
    """Fill `tile_words`. Returns each query's |q|² - 2 MIDDLE Σq, and its squared rounding error."""
    error, norm = repeated(0.0, TILE), repeated(0, TILE)
    for word in range(_plain_words(measure)):
        packed = repeated(0, TILE)
        for position in range(4 * word, min(4 * word + 4, measure.plain)):
            lowest = rows.extent[0, scratch.sources[position]] * scratch.weights[position]
            line, error = _rounded(load(scratch.tile, (position, 0), TILE), lowest, per_step, error)
            norm = norm + line * (line - 2 * MIDDLE)
            packed = packed + (line << 8 * (position & 3))
        store(scratch.tile_words, (word, 0), packed)
    for word in range(_plain_words(measure), _words(measure)):
        position = measure.plain + word - _plain_words(measure)
        weighted = load(scratch.tile, (position, 0), TILE)
        line, error, missing, lack = _rounded_or_missing(weighted, rows, scratch, position, per_step, error)
        norm = norm + line * (line - 2 * MIDDLE)
        store(
            scratch.tile_words,
            (word, 0),
            line + missing * (TOP << 8) + (truncated(lack * np.float32(0.5 / MIDDLE)) << 16),
        )
    return norm, error


@inlined
def bound_leaves_by_bytes(
    measure: Measure, rows: Rows, points: Points, scratch: Scratch, step: np.float32, point_error: np.float32
) -> None:
    """Fill `lows` and `blurs`, by |q - x|² = |q|² - 2 MIDDLE Σq - 2 (q · (x - MIDDLE) - |x|² / 2)."""
    words, (norm, error) = _words(measure), _pack_tile(measure, rows, scratch, np.float32(1) / step)
    # A thousandth, of the errors and of a step per column, covers the float32 arithmetic that measured them.
    margin = np.float32(point_error + 1e-3 * np.sqrt(measure.width))
    store(scratch.blurs, (0,), (root(error) + margin) * np.float32(step * 1.001))

    area = np.float32(step * step * (1 - 2e-6))
    half_mismatch = np.int32((1 - 1e-6) / (2 * np.float64(step) ** 2)) if measure.counted else np.int32(0)
    for leaf in range(len(points.fill)):
        best = repeated(-(1 << 30), TILE)
        for lane in range(0, points.fill[leaf], 4):
            a = load_repeated(scratch.words, (leaf, words, lane), TILE)
            b = load_repeated(scratch.words, (leaf, words, lane + 1), TILE)
            c = load_repeated(scratch.words, (leaf, words, lane + 2), TILE)
            d = load_repeated(scratch.words, (leaf, words, lane + 3), TILE)
            if measure.counted:
                i, j, k, m = mismatches(measure, scratch, leaf, lane)
                a, b, c, d = a - i * half_mismatch, b - j * half_mismatch, c - k * half_mismatch, d - m * half_mismatch
            for word in range(words):
                prefetch(scratch.words, (leaf + 1, 0, lane * words + 4 * word))  # its words in order, four a turn
                tile = load(scratch.tile_words, (word, 0), TILE)
                a = add_byte_products(a, tile, load_repeated(scratch.words, (leaf, word, lane), TILE))
                b = add_byte_products(b, tile, load_repeated(scratch.words, (leaf, word, lane + 1), TILE))
                c = add_byte_products(c, tile, load_repeated(scratch.words, (leaf, word, lane + 2), TILE))
                d = add_byte_products(d, tile, load_repeated(scratch.words, (leaf, word, lane + 3), TILE))
            best = greater(best, greater(greater(a, b), greater(c, d)))
        store(scratch.lows, (leaf, 0), as_floats(greater(norm - best - best, 0)) * area)
