"""Recoded columns as plain numbers that linear maps can combine. Labels play no part."""

import math
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import kernel, kernel_ready
from mfsknn.models.checks import check_columns, check_numbers
from mfsknn.table.schema import MOST_CATEGORIES

NUMBER, RAMP, CATEGORY, MISSING = range(4)
_FEWEST_RAMPS, _ROWS_PER_RAMP = 4, 200  # of one column
_MOST_RAMPS = 400
_RISE = 0.35  # of a ramp, where a whole number rises by 1
_MOST_INDICATORS, _MOST_OF_ONE_COLUMN = 1024, 32


@kernel
def _expand(recoded: Array, sources: Array, kinds: Array, bounds: Array, centres: Array, terms: Array) -> None:
    """`recoded` and `terms` have a row for each column."""
    for term in range(len(sources)):
        source, kind, centre = sources[term], kinds[term], centres[term]
        low, high = bounds[term, 0], bounds[term, 1]
        for row in range(terms.shape[1]):
            value = recoded[source, row]
            if kind == CATEGORY:
                value = 1.0 if value == low else 0.0
            elif kind == MISSING:
                value = 1.0 if math.isnan(value) else 0.0
            else:
                value = low if value < low else high if value > high else value
            terms[term, row] = 0.0 if math.isnan(value) else value - centre


@dataclass(frozen=True, eq=False)
class Terms:
    """By term: a number, a stretch of it (ramps add up to a curve), or whether a cell is one category or missing."""

    sources: Array  # recoded columns
    kinds: Array
    bounds: Array  # (terms, 2): of a number or ramp; a category's code twice
    centres: Array  # the sample's means, which also stand in for a missing number

    @classmethod
    def learn(cls, recoded: Array, categorical: Array, curved: bool) -> tuple["Terms", Array]:
        """The terms, and the size of each that makes a mismatch count about as much as a whole range."""
        most = min(_MOST_OF_ONE_COLUMN, _MOST_INDICATORS // max(1, int(categorical.sum())))
        ramps = min(len(recoded) // _ROWS_PER_RAMP, _MOST_RAMPS // max(1, int((~categorical).sum())))
        ramps = max(ramps, _FEWEST_RAMPS) * curved
        listed = [
            (source, *term)
            for source, column in enumerate(recoded.T)
            for term in (_indicators(column, most) if categorical[source] else _stretches(column, ramps))
        ]
        sources, kinds, lows, highs, centres, sizes = map(np.array, zip(*listed, strict=True))
        return cls(sources, kinds, np.column_stack([lows, highs]), centres), sizes

    def check(self, columns: int) -> None:
        check_columns(self.sources, 1, columns)
        check_columns(self.kinds, 1, MISSING + 1)
        check_numbers("bounds", self.bounds, (len(self.sources), 2), MOST_CATEGORIES)
        check_numbers("centres", self.centres, self.sources.shape, 2)
        if len(self.kinds) != len(self.sources):
            raise ValueError("The learned terms don't each have a kind.")

    def apply(self, recoded: Array) -> Array:
        """(rows, terms), in Fortran order."""
        terms = np.empty((len(self.sources), len(recoded)))
        sources, kinds = (kernel_ready(numbers, np.int64) for numbers in (self.sources, self.kinds))
        recoded, bounds, centres = (kernel_ready(one, np.float64) for one in (recoded.T, self.bounds, self.centres))
        _expand(recoded, sources, kinds, bounds, centres, terms)
        return terms.T


_Term = tuple[int, float, float, float, float]  # kind, low, high, centre, size


def _indicators(column: Array, most: int) -> list[_Term]:
    """Of the commonest categories, with missing as one of them. Of two, one tells both apart."""
    codes, counts = np.unique(column, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[: 1 if len(codes) == 2 else most]
    size = 1.0 if len(codes) == 2 else 0.5**0.5
    return [
        (MISSING, 0.0, 0.0, share, size) if np.isnan(code) else (CATEGORY, code, code, share, size)
        for code, share in zip(codes[commonest].tolist(), (counts[commonest] / len(column)).tolist(), strict=True)
    ]


def _stretches(column: Array, ramps: int) -> list[_Term]:
    """Ramps each span as many distinct values, so that a column that is mostly zero gets its share."""
    present = column[~np.isnan(column)]
    distinct, count = np.unique(present), max(1, len(present))
    terms = [(NUMBER, 0.0, 1.0, present.sum() / count, 1.0)]
    if len(distinct) > 2:
        ends = distinct[np.unique(np.linspace(0, len(distinct) - 1, ramps + 1).round().astype(int))].tolist()
        terms += [
            (RAMP, low, high, present.clip(low, high).sum() / count, _RISE / max(high - low, 1e-4))
            for low, high in pairwise(ends)
        ]
    if len(present) < len(column):
        terms.append((MISSING, 0.0, 0.0, 1 - len(present) / len(column), 0.5))
    return terms
