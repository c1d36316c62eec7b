"""The table's columns on a common scale: numbers half by rank and half by range. Labels play no part."""

from dataclasses import dataclass

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.checks import check_columns, check_numbers
from mfsknn.table.scaling import Scaling, column_extremes
from mfsknn.table.schema import LARGEST_NUMBER

_KNOTS = 65
_FURTHEST = 1e6  # in ranges of the sample


def varying(values: Array) -> Array:
    """The columns in which rows differ, or the first if there is none."""
    lowest, highest = column_extremes(values)
    missing = np.isnan(values)
    columns = np.flatnonzero((lowest < highest) | (missing.any(axis=0) & ~missing.all(axis=0)))
    return columns if len(columns) else np.zeros(1, np.int64)


@dataclass(frozen=True, eq=False)
class Recoding:
    """By column kept. The sample spans 0 to 1; categories and missing values stay as they are."""

    columns: Array
    origins: Array
    factors: Array
    knots: Array  # (columns, knots): quantiles, as shares of the range
    ranks: Array  # the same as shares of the rows

    @classmethod
    def learn(cls, values: Array, categorical: Array, columns: Array, by_rank: bool) -> "Recoding":
        values, categorical = values[:, columns], categorical[columns]
        extremes = column_extremes(values)
        origins, factors = np.nan_to_num(extremes[0]), Scaling.fit(values, categorical, "minmax", extremes).factors
        ordered, present = np.sort(((values - origins) * factors).T), (~np.isnan(values)).sum(axis=0)
        knots, ranks = np.zeros((2, len(columns), _KNOTS))
        for place in np.flatnonzero(~categorical & (factors > 0)):
            column = ordered[place, : present[place]]
            knots[place] = column[np.arange(_KNOTS) * (len(column) - 1) // (_KNOTS - 1)]
            middles = column.searchsorted(knots[place], "left") + column.searchsorted(knots[place], "right")
            ranks[place] = (middles - middles[0]) / (middles[-1] - middles[0]) if by_rank else knots[place]
        return cls(columns, origins, factors, knots, ranks)

    def check(self, columns: int) -> None:
        check_columns(self.columns, 1, columns)
        check_numbers("origins", self.origins, self.columns.shape, LARGEST_NUMBER)
        check_numbers("factors", self.factors, self.columns.shape, np.finfo(float).max)
        check_numbers("knots", self.knots, (len(self.columns), None), 2)
        check_numbers("ranks", self.ranks, self.knots.shape, 2)

    def apply(self, values: Array, categorical: Array) -> Array:
        """`categorical` is by column of the table. The range half goes on beyond the sample, so later rows differ."""
        values = values[:, self.columns]
        with np.errstate(over="ignore"):
            shares = ((values - self.origins) * self.factors).clip(-_FURTHEST, _FURTHEST)
        ranks, kept = np.zeros_like(shares), categorical[self.columns]
        for place in np.flatnonzero(~kept).tolist():
            ranks[:, place] = np.interp(shares[:, place], self.knots[place], self.ranks[place])
        return np.where(kept, values, (shares + ranks.clip(0, 1)) / 2)
