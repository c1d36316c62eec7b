"""Columns of any type and layout as float64 rows, in one pass."""

from typing import NamedTuple

import numpy as np

from mfsknn.arrays import Array
from mfsknn.table.scaling import column_extremes
from mfsknn.threads import for_row_blocks


class Encoded(NamedTuple):
    values: Array  # fresh
    extremes: Array  # as from `column_extremes`


class Coded(NamedTuple):
    """The column `meanings[codes]`."""

    meanings: Array
    codes: Array


def assembled(
    numbers: Array, places: Array | None, columns: dict[int, Array | Coded], width: int, threads: int
) -> Encoded:
    """`numbers` go to the columns `places`, or to all; then `columns` go to theirs."""
    values, extremes = np.empty((len(numbers), width)), []

    def fill(rows: slice) -> None:
        block = values[rows]
        block[:, slice(None) if places is None else places] = numbers[rows]
        for position, column in columns.items():
            block[:, position] = column.meanings.take(column.codes[rows]) if isinstance(column, Coded) else column[rows]
        extremes.append(column_extremes(block))

    for_row_blocks(fill, values, threads)
    if len(extremes) == 1:
        return Encoded(values, extremes[0])
    lowest, highest = np.stack(extremes, axis=1)
    return Encoded(values, np.array([np.fmin.reduce(lowest), np.fmax.reduce(highest)]))
