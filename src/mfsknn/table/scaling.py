"""What each column's differences are divided by."""

from dataclasses import dataclass

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import kernel

_SMALLEST_SPREAD = 1e-300  # below this the reciprocal overflows; such a column counts as constant


@kernel
def _widen(values: Array, lowest: Array, highest: Array) -> None:
    for row in range(len(values)):
        for column in range(values.shape[1]):
            value = values[row, column]
            lowest[column] = value if value < lowest[column] else lowest[column]
            highest[column] = value if value > highest[column] else highest[column]


def column_extremes(values: Array) -> Array:
    """The lowest and highest value of each column, (2, columns); NaN for a column without any."""
    values, columns = np.require(values, np.float64, ["C", "W"]), values.shape[1]
    # Narrow rows are folded into longer ones, which fill the vector registers.
    fold = max(1, min(len(values), 256 // columns))
    folded = len(values) // fold * fold
    lowest, highest = np.full(fold * columns, np.inf), np.full(fold * columns, -np.inf)
    _widen(values[:folded].reshape(-1, fold * columns), lowest, highest)
    _widen(values[folded:], lowest, highest)
    extremes = np.array([lowest.reshape(fold, -1).min(axis=0), highest.reshape(fold, -1).max(axis=0)])
    extremes[:, extremes[0] > extremes[1]] = np.nan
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
