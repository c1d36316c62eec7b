"""From encoded rows to the derived table that all members search."""

import hashlib
from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import kernel, kernel_ready
from mfsknn.models.auto.recoding import Recoding
from mfsknn.models.auto.terms import Terms
from mfsknn.models.checks import check_count, check_numbers
from mfsknn.search import Space
from mfsknn.table.scaling import Scaling

_CELLS = 1 << 18  # of terms at a time
_LARGEST_WEIGHT = 1e12
_MOST_DERIVED = 1024  # more than learning makes, so that a small file can't ask for a huge table


@kernel
def _multiply(terms: Array, weights: Array, result: Array) -> None:
    """`weights.T @ terms`, added in one order, so that a row's result doesn't depend on its batch as in BLAS."""
    for term in range(len(weights)):
        for column in range(weights.shape[1]):
            weight = weights[term, column]
            for row in range(terms.shape[1] if weight else 0):
                result[column, row] += weight * terms[term, row]


def chances_of(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class Derivation:
    """The derived columns are, in order: the recoded ones, class scores, components, and the scores as chances."""

    recoding: Recoding
    terms: Terms
    scores: Array  # (terms, scores)
    components: Array  # (terms, components)
    offsets: Array  # by score: with `sharpness`, what turns scores into log odds
    sharpness: float

    @property
    def parts(self) -> list[Array]:
        """The numbers of the derived columns of each of the four kinds."""
        counts = [len(self.recoding.columns), len(self.offsets), self.components.shape[1], len(self.offsets)]
        return np.split(np.arange(sum(counts)), np.cumsum(counts)[:-1])

    @property
    def width(self) -> int:
        return len(self.recoding.columns) + 2 * len(self.offsets) + self.components.shape[1]

    @cached_property
    def fingerprint(self) -> bytes:
        recoding, terms, *others = astuple(self)
        return hashlib.sha256(b"".join(np.asarray(part).tobytes() for part in (*recoding, *terms, *others))).digest()

    def check(self, columns: int) -> None:
        if not (isinstance(self.recoding, Recoding) and isinstance(self.terms, Terms)):
            raise ValueError("The learned columns are incomplete.")
        self.recoding.check(columns)
        self.terms.check(len(self.recoding.columns))
        check_numbers("scores", self.scores, (len(self.terms.sources), None), _LARGEST_WEIGHT)
        check_numbers("components", self.components, (len(self.terms.sources), None), _LARGEST_WEIGHT)
        check_numbers("offsets", self.offsets, self.scores.shape[1:], _LARGEST_WEIGHT)
        check_count("The number of derived columns", self.width, 1, _MOST_DERIVED)
        check_numbers("odds", np.array([self.sharpness]), (1,), _LARGEST_WEIGHT)

    def apply(self, values: Array, categorical: Array) -> Array:
        weights = kernel_ready(np.hstack([self.scores, self.components]), np.float64)
        derived, step = np.empty((len(values), self.width)), max(1, _CELLS // len(weights))
        for start in range(0, len(values), step):
            recoded = self.recoding.apply(values[start : start + step], categorical)
            mapped = np.zeros((weights.shape[1], len(recoded)))
            _multiply(self.terms.apply(recoded).T, weights, mapped)
            # In C order, a row's sum is the same whatever rows come with it.
            chances = chances_of(mapped[: len(self.offsets)].T.copy() * self.sharpness + self.offsets)
            np.concatenate([recoded, mapped.T, chances], axis=1, out=derived[start : start + step])
        return derived

    def space(self, values: Array, labels: Array, classes: int, categorical: Array) -> Space:
        marks = np.zeros(self.width, bool)
        marks[: len(self.recoding.columns)] = categorical[self.recoding.columns]
        scaling = Scaling(marks, np.ones(self.width), np.zeros(self.width, bool))
        return Space(self.apply(values, categorical), labels.copy(), classes, scaling)
