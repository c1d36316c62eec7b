"""What each column's differences are divided by."""

from dataclasses import dataclass

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import inlined, kernel, kernel_ready

_SMALLEST_SPREAD = 1e-300  # below this the reciprocal overflows; such a column counts as constant


@inlined
def _widen(cells: Array, lowest: Array, highest: Array) -> None:
    for place in range(len(cells)):
        lowest[place] = cells[place] if cells[place] < lowest[place] else lowest[place]
        highest[place] = cells[place] if cells[place] > highest[place] else highest[place]


@kernel
def _find_extremes(cells: Array, folded: Array, extremes: Array) -> None:
    """Narrow rows are taken several at a time, as one row of `folded`, to fill the vector registers."""
    step, columns = folded.shape[1], extremes.shape[1]
    for place in range(step):
        folded[0, place], folded[1, place] = np.inf, -np.inf
    for start in range(0, len(cells), step):
        _widen(cells[start : start + step], folded[0], folded[1])
    for column in range(columns):
        lowest, highest = np.inf, -np.inf
        for place in range(column, step, columns):
            lowest, highest = min(lowest, folded[0, place]), max(highest, folded[1, place])
        extremes[0, column], extremes[1, column] = (lowest, highest) if lowest <= highest else (np.nan, np.nan)


def column_extremes(values: Array) -> Array:
    """The lowest and highest value of each column, (2, columns); NaN for a column without any."""
    (rows, columns), extremes = values.shape, np.empty((2, values.shape[1]))
    folded = np.empty((2, max(1, min(rows, 256 // columns)) * columns))
    _find_extremes(kernel_ready(values, np.float64).reshape(-1), folded, extremes)
    return extremes


@dataclass(frozen=True)
class Scaling:
    """By column."""

    categorical: Array
    factors: Array  # what a difference is multiplied by; 0 for a number that has never varied
    blank: Array  # it has never had a value, so it counts for nothing

    @classmethod
    def fit(cls, values: Array, categorical: Array, scale: str, extremes: Array) -> "Scaling":
        spreads = np.ones(len(categorical)) if scale == "none" else extremes[1] - extremes[0]
        if scale == "standard":
            for column in np.flatnonzero((spreads > 0) & ~categorical):
                # Sorted, so that rounding doesn't depend on the order of the rows; within [0, 1], so that neither an
                # offset nor a huge range costs precision.
                ordered = np.sort(values[:, column])
                spreads[column] *= np.std((ordered[~np.isnan(ordered)] - ordered[0]) / spreads[column])
        spreads[categorical] = 1
        factors = np.divide(1, spreads, out=np.zeros(len(spreads)), where=spreads > _SMALLEST_SPREAD)
        return cls(categorical, factors, np.isnan(extremes[0]))

    def completed_by(self, later: "Scaling", settling: list[int]) -> "Scaling":
        """This scaling, with the later one's for the columns that hadn't varied or are still `settling`."""
        factors = np.where((self.factors == 0) | self.blank, later.factors, self.factors)
        factors[settling] = np.where(later.factors > 0, later.factors, factors)[settling]
        return Scaling(later.categorical, factors, self.blank & later.blank)
