"""Everything that one sample teaches: the derived columns, and the members to draw from them."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from threading import Lock
from typing import Any

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.auto.components import column_odds, components
from mfsknn.models.auto.derivation import Derivation
from mfsknn.models.auto.recoding import Recoding, varying
from mfsknn.models.auto.sample import Sample, uniform_numbers
from mfsknn.models.auto.scores import class_scores
from mfsknn.models.auto.screening import screen
from mfsknn.models.auto.terms import RAMP, Terms
from mfsknn.models.auto.voter import Blend, Family
from mfsknn.threads import side_by_side

_MOST_TERMS = 512  # that a linear map combines
_OUTPUTS_OF_A_MAP, _CELLS_OF_A_MAP = (8, 32), 12_000_000  # fewer on very tall tables, to bound the memory
_ROWS_PER_NEIGHBOUR = 4  # a larger k would only count the classes
_MOST_DRAWS = 64
_SCORE_SPREAD = 0.3  # the standard deviation of a recoded column that is spread evenly
_SCORE_ODDS = 0.2  # of a guided member's draws
_SOFTENING = 0.5  # of log odds, so that rows of which the scores are sure still differ
_MEMBERS = 20  # of a family that draws columns
_BLIND_FRACTION, _GUIDED_FRACTION = 0.5, 1.5
_learning = Lock()


@dataclass(frozen=True)
class Recipe:
    """The ingredients, which the ablation in benchmarks/accuracy.py leaves out one at a time."""

    families: tuple[str, ...] = ("blind", "guided", "components", "chances")
    ranks: bool = True
    screening: bool = True
    odds: bool = True
    ramps: bool = True
    scores_as_columns: bool = True
    several_neighbours: bool = True
    judging: bool = True


@cache
def _libraries() -> Any:
    import scipy.optimize  # noqa: F401 (it brings a BLAS of its own, which must be loaded to be found)
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """BLAS rounds differently on more threads. Its limit is the whole process's, so callers take turns."""
    with _learning, _libraries().limit(limits=1, user_api="blas"):
        yield


def learn(sample: Sample, categorical: Array, rows: int, seed: int, recipe: Recipe, threads: int) -> Blend:
    """The voter for a table of this many `rows`, under `one_blas_thread`. Each family's ks come with even weights."""
    most = int(np.clip(_CELLS_OF_A_MAP // rows, *_OUTPUTS_OF_A_MAP))
    columns = varying(sample.values)
    if recipe.screening:
        columns = screen(sample, categorical, columns)
    recoding = Recoding.learn(sample.values, categorical, columns, recipe.ranks)
    recoded = recoding.apply(sample.values, categorical)
    terms, sizes = Terms.learn(recoded, categorical[columns], recipe.ramps)
    expanded, straight = terms.apply(recoded), terms.kinds != RAMP

    odds = np.full(len(columns), 1 / len(columns))
    if recipe.odds:
        odds = column_odds((expanded * sizes)[:, straight], terms.sources[straight], sample)
    relevance = (odds * len(odds))[terms.sources]

    for_scores = _Taken.widest(expanded, sizes * relevance)
    for_mapping = _Taken.widest(expanded, sizes * straight * np.sqrt(relevance))
    jobs: list[Callable[[], Any]] = [
        lambda: class_scores(for_scores.of(expanded), sample, most),
        lambda: components(for_mapping.of(expanded), sample, most),
    ]
    (weights, offsets), mapping = side_by_side(jobs, threads)
    scores, mapping = for_scores.for_all_terms(weights), for_mapping.for_all_terms(mapping)
    spread = max(float(np.sqrt((expanded @ scores).var(axis=0).mean())), 1e-3) / _SCORE_SPREAD
    derivation = Derivation(recoding, terms, scores / spread, mapping, offsets * _SOFTENING, spread * _SOFTENING)
    largest_k = rows // _ROWS_PER_NEIGHBOUR if recipe.several_neighbours else 1
    return Blend(derivation, _families(derivation, odds, largest_k, seed, recipe))


@dataclass(frozen=True)
class _Taken:
    """The terms that a linear map is learned on, at sizes that say how much each is trusted."""

    used: Array
    sizes: Array  # of all terms

    @classmethod
    def widest(cls, expanded: Array, sizes: Array) -> "_Taken":
        spreads = np.einsum("ij,ij->j", expanded, expanded) * sizes**2
        return cls(np.argsort(-spreads, kind="stable")[: np.clip(np.count_nonzero(spreads), 1, _MOST_TERMS)], sizes)

    def of(self, expanded: Array) -> Array:
        return expanded[:, self.used] * self.sizes[self.used]

    def for_all_terms(self, weights: Array) -> Array:
        full = np.zeros((len(self.sizes), weights.shape[1]))
        full[self.used] = weights * self.sizes[self.used, None]
        return full


def _draw(odds: Array, fraction: float, least: int, seed: int, stream: int) -> Array:
    """Members that each draw this fraction of the columns that count: as many even ones would be as concentrated."""
    size = int(np.clip(round(fraction / (odds**2).sum()), least, _MOST_DRAWS))
    return np.searchsorted(odds.cumsum()[:-1], uniform_numbers(seed, stream, (_MEMBERS, size)), "right")


def _families(derivation: Derivation, odds: Array, largest_k: int, seed: int, recipe: Recipe) -> tuple[Family, ...]:
    recoded, scores, rotated, chances = derivation.parts
    if recipe.scores_as_columns:
        odds = np.append(odds * (1 - _SCORE_ODDS), np.full(len(scores), _SCORE_ODDS / len(scores)))
    even = np.full(len(recoded), 1 / len(recoded))
    plans = {
        "blind": (_draw(even, _BLIND_FRACTION, 2, seed, 0), "euclidean", (1, 3, 9)),
        "guided": (_draw(odds, _GUIDED_FRACTION, 4, seed, 1), "manhattan", (1, 3, 9, 27)),
        "components": (rotated[None], "euclidean", (1, 3, 9, 27)),
        "chances": (chances[None], "euclidean", (9, 27, 81)),
    }
    families = []
    for name in recipe.families:
        draws, metric, wanted = plans[name]
        ks = np.array([k for k in wanted if k <= largest_k] or [1])
        families.append(Family(name, draws, metric, ks, np.full(len(ks), 1 / len(ks) / len(recipe.families))))
    return tuple(families)
