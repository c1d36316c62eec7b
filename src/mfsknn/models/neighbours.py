"""kNN, with k and the metric given or chosen."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.checks import alternatives, check_choice, check_columns, check_count, is_auto
from mfsknn.models.mode import Fit
from mfsknn.options import METRICS, WEIGHTS, option
from mfsknn.search import Members, Queries
from mfsknn.tuning.poll import Poll
from mfsknn.tuning.tuner import Tuner

LADDER = (*range(1, 31), 35, 41, 49, 59, 71, 85, 101)


@dataclass(frozen=True, eq=False)
class Nearest:
    """The k nearest rows on some columns."""

    columns: Array
    metric: str
    k: int = 1
    by_distance: bool = False

    searches: ClassVar[int] = 1
    learned_codes: ClassVar[int] = 0

    def check(self, columns: int) -> None:
        check_columns(self.columns, 1, columns)
        check_count("The number of columns searched", len(self.columns), 1, columns)
        check_choice("metric", self.metric, METRICS)
        check_count("k", self.k, 1, 2**31)
        check_choice("by_distance", self.by_distance, (True, False))

    @cached_property
    def member(self) -> Members:
        return Members(self.columns[None])

    def probabilities(self, poll: Poll, queries: Queries) -> Array:
        if self.k == 1 and not self.by_distance:  # every class with a vote has a nearest row, so distances can't decide
            votes = np.zeros((1, len(queries), len(poll.weights)), np.int64)
            poll.engine.add_votes(poll.space, queries, self.member, self.metric, votes)
            return poll.decide(votes)[0]
        ks = np.array([self.k])
        return poll.decide(*poll.engine.shares(poll.space, queries, self.member, self.metric, ks, self.by_distance))[0]

    def credits(self, poll: Poll, queries: Queries) -> Array:
        return poll.engine.credits(poll.space, queries, self.member, self.metric, self.k, self.by_distance)


@dataclass(frozen=True, eq=False)
class _Grid:
    """Pairs of k and metric. One search at a metric's largest k answers all its others."""

    member: Members
    ks: Array
    metrics: Array
    by_distance: bool

    def searches(self, asked: Array) -> int:
        return len(set(self.metrics[asked]))

    def probabilities(self, poll: Poll, queries: Queries, asked: Array) -> Array:
        result = np.empty((len(asked), len(queries), len(poll.weights)))
        for metric in set(self.metrics[asked].tolist()):
            places = np.flatnonzero(self.metrics[asked] == metric)
            ks = self.ks[asked[places]]
            result[places] = poll.decide(
                *poll.engine.shares(poll.space, queries, self.member, metric, ks, self.by_distance)
            )
        return result


@dataclass(frozen=True)
class KNN:
    name: ClassVar[str] = "knn"
    is_random: ClassVar[bool] = False
    own_scoring: ClassVar[str | None] = None

    n_neighbors: Any = 1
    weights: str = "uniform"

    def __post_init__(self) -> None:
        check_choice("weights", self.weights, WEIGHTS)
        self._ks()

    @property
    def description(self) -> str:
        return "kNN, weighted by distance" if self.weights == "distance" else "kNN"

    def _ks(self) -> list[int]:
        if is_auto(self.n_neighbors):
            return list(LADDER)
        return sorted({check_count(option("n_neighbors"), k) for k in alternatives("n_neighbors", self.n_neighbors)})

    def fit(self, tuner: Tuner, metrics: list[str], provisional: bool) -> Fit:
        ks, (rows, columns) = self._ks(), tuner.space.values.shape
        if ks[0] > rows and not provisional:
            held = "one sample in training" if rows == 1 else f"{rows:,} training rows"  # as scikit-learn words it
            raise ValueError(f"{option('n_neighbors', ks[0])} is more than the {held}. Use a smaller k.")
        everything, by_distance = np.arange(columns), self.weights == "distance"
        k, metric, results = ks[0], metrics[0], {}
        if len(ks) * len(metrics) > 1:
            at_hand = tuner.rows_at_hand
            ks = [k for k in ks if k <= at_hand] or ks[:1]
            pairs: dict[str, Any] = {"n_neighbors": [k for k in ks for _ in metrics], "metric": metrics * len(ks)}
            grid = _Grid(
                Members(everything[None]), np.array(pairs["n_neighbors"]), np.array(pairs["metric"]), by_distance
            )
            choice = tuner.choose(grid, len(grid.ks), "Choosing k and the metric")
            k, metric, results = int(grid.ks[choice.best]), str(grid.metrics[choice.best]), choice.table(pairs)
        return Fit(Nearest(everything, metric, k, by_distance), {"n_neighbors": k, "metric": metric}, results)
