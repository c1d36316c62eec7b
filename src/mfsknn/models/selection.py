"""1-NN on columns chosen one at a time, forward or backward."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.checks import check_choice, check_count, is_auto, is_fraction
from mfsknn.models.mode import Fit
from mfsknn.models.neighbours import Nearest
from mfsknn.progress import progress_bar
from mfsknn.search import TIE, Queries
from mfsknn.tuning.poll import Poll, Voters
from mfsknn.tuning.results import Choice
from mfsknn.tuning.tuner import Tuner


@dataclass(frozen=True, eq=False)
class _Steps:
    """The subsets one column away from `given`."""

    given: Array
    changed: Array
    adding: bool
    metric: str

    def searches(self, asked: Array) -> int:
        return len(asked)

    def probabilities(self, poll: Poll, queries: Queries, asked: Array) -> Array:
        changed = self.changed[asked]
        return poll.decide(poll.engine.step_votes(poll.space, queries, self.metric, self.given, changed, self.adding))


@dataclass(frozen=True, eq=False)
class _Stop:
    """A subset on the path, and the column whose change led to it."""

    support: Array
    column: int | None
    metric: str
    score: float
    rows: int


def _smallest_best(stops: list[_Stop]) -> _Stop:
    best = max(stop.score for stop in stops)
    return min((stop for stop in stops if stop.score >= best - TIE), key=lambda stop: stop.support.sum())


@dataclass(frozen=True)
class Selection:
    is_random: ClassVar[bool] = False
    own_scoring: ClassVar[str | None] = None

    direction: str = "forward"
    n_features_to_select: Any = "auto"
    patience: int = 10

    def __post_init__(self) -> None:
        check_choice("direction", self.direction, ("forward", "backward"))
        check_count("patience", self.patience, 0)

    @property
    def name(self) -> str:
        return "fss" if self.direction == "forward" else "bss"

    @property
    def description(self) -> str:
        return f"1-NN with {self.direction} selection"

    def _target(self, columns: int) -> int | None:
        wanted = self.n_features_to_select
        if is_fraction(wanted):
            return max(1, int(wanted * columns))
        if is_auto(wanted):
            return None
        return check_count(f"n_features_to_select, with {columns} feature(s),", wanted, 1, columns)

    def _walk(self, tuner: Tuner, metric: str, target: int | None) -> list[_Stop]:
        columns, adding = tuner.space.values.shape[1], self.direction == "forward"
        support, path = np.full(columns, not adding), []
        if not adding:
            everything = Voters([Nearest(np.arange(columns), metric)])
            path.append(_Stop(support, None, metric, *tuner.yardstick(everything, 0)))
        best, since_best = path[0].score if path else -np.inf, 0
        steps = abs((target or (columns if adding else 1)) - int(support.sum()))
        with progress_bar(f"Selecting columns, {self.direction}", steps, tuner.poll.verbose) as advance:
            for _ in range(steps):
                options = _Steps(np.flatnonzero(support), np.flatnonzero(support != adding), adding, metric)
                choice = tuner.choose(options, len(options.changed), "Trying each column")
                score, rows = tuner.yardstick(options, choice.best, choice)
                best, since_best = (score, 0) if score > best + TIE else (best, since_best + 1)
                if target is None and since_best > self.patience:
                    break
                column, support = int(options.changed[choice.best]), support.copy()
                support[column] = adding
                path.append(_Stop(support, column, metric, score, rows))
                advance(1)
        return path

    def fit(self, tuner: Tuner, metrics: list[str], provisional: bool) -> Fit:
        target = self._target(tuner.space.values.shape[1])
        paths = {metric: self._walk(tuner, metric, target) for metric in metrics}
        kept = _smallest_best([path[-1] if target else _smallest_best(path) for path in paths.values()])
        stops = [stop for path in paths.values() for stop in path]
        results = Choice(np.array([stop.score for stop in stops]), np.array([stop.rows for stop in stops])).table(
            {
                "n_features": [int(stop.support.sum()) for stop in stops],
                "column": [stop.column for stop in stops],
                "metric": [stop.metric for stop in stops],
            }
        )
        path = [
            {"column": stop.column, "n_features": int(stop.support.sum()), "score": stop.score}
            for stop in paths[kept.metric]
        ]
        columns = np.flatnonzero(kept.support)
        return Fit(Nearest(columns, kept.metric), {"columns": columns.tolist(), "metric": kept.metric}, results, path)
