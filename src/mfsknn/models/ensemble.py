"""MFS: 1-NN members on random subsets of the columns (Bay, 1999)."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.checks import alternatives, check_choice, check_columns, check_count, is_auto, is_fraction
from mfsknn.models.mode import Fit
from mfsknn.models.stopping import keep_undecided
from mfsknn.options import METRICS, option
from mfsknn.search import MOST_MEMBERS, Members, Queries
from mfsknn.table.hashing import scramble, seeded
from mfsknn.tuning.poll import Poll, Voters
from mfsknn.tuning.tuner import Tuner
from mfsknn.words import counted

MOST_DRAWS = 50_000_000  # members times subset size
LARGEST_SUBSET = 1_000_000
_WORTH_STOPPING = 8000  # queries times rows below which another call costs more than the members that it saves


def draw_subsets(seed: int, members: int, size: int, columns: int, replace: bool) -> Array:
    """(members, size) column numbers. A smaller size or fewer members give a corner of the same table, which makes
    the candidates of a race alike, and their differences easier to see."""
    subsets, streams = np.empty((members, size), np.int32), seeded(seed, members)[:, None]
    step = max(1, 2**20 // max(size, columns))
    for start in range(0, members, step):
        hashes = scramble(streams[start : start + step], np.arange(size if replace else columns))
        subsets[start : start + step] = hashes % np.uint64(columns) if replace else hashes.argsort(axis=1)[:, :size]
    return subsets


def spread_sizes(columns: int, count: int) -> list[int]:
    """i * columns / count for i = 1…count, halves rounded up."""
    count = min(count, columns)  # more would repeat
    return sorted({max(1, (2 * step * columns + count) // (2 * count)) for step in range(1, count + 1)})


@dataclass(frozen=True, eq=False)
class Ensemble:
    subsets: Array
    metric: str
    confidence: float | None = None

    learned_codes: ClassVar[int] = 0

    @property
    def searches(self) -> int:
        return len(self.subsets)

    def __reduce__(self) -> tuple[Any, ...]:
        return Ensemble, (self.subsets, self.metric, self.confidence)

    def check(self, columns: int) -> None:
        check_columns(self.subsets, 2, columns)
        check_count("The subset size", self.subsets.shape[1], 1, LARGEST_SUBSET)
        check_choice("metric", self.metric, METRICS)
        MFS(len(self.subsets), confidence=self.confidence)

    @cached_property
    def _batches(self) -> dict[tuple[int, int], Members]:
        return {}

    def _members(self, start: int, stop: int) -> Members:
        members = self._batches.get((start, stop))
        if members is None:
            members = self._batches[start, stop] = Members(self.subsets[start:stop])
        return members

    def _batch_ends(self, poll: Poll, queries: Queries) -> list[int]:
        count = len(self.subsets)
        if self.confidence is not None:
            ends = {round(7 * 1.4**step) for step in range(30)}
        elif poll.labels_only and len(queries) * poll.space.count > _WORTH_STOPPING:
            # No leader is safe before half. For a few queries a call costs as much as twenty members.
            ends = {count // 2 + 1 + count * part // 100 for part in ((2, 12, 28) if len(queries) > 4 else (16,))}
        else:
            ends = set()
        return [*sorted(end for end in ends if end < count), count]

    def vote(self, poll: Poll, queries: Queries) -> tuple[Array, Array]:
        """The votes (queries, classes), and how many members each query consulted."""
        count, start = len(self.subsets), 0
        votes, consulted = np.zeros((1, len(queries), len(poll.weights)), np.int64), np.zeros(len(queries), np.int64)
        risk = 0.0 if self.confidence is None else 1 - self.confidence
        for end in self._batch_ends(poll, queries):
            poll.engine.add_votes(poll.space, queries, self._members(start, end), self.metric, votes)
            consulted[queries.chosen], start = end, end
            if end == count:
                break
            chosen = queries.chosen.copy()
            undecided = keep_undecided(votes[0], chosen, poll.weights, count, count - end, risk)
            poll.engine.advance((len(chosen) - undecided) * (count - end))
            if undecided == 0:
                break
            queries = queries.only(chosen[:undecided])
        return votes[0], consulted

    def probabilities(self, poll: Poll, queries: Queries) -> Array:
        return poll.decide(self.vote(poll, queries)[0][None])[0]

    def credits(self, poll: Poll, queries: Queries) -> Array:
        if self.confidence is None:
            return poll.engine.credits(poll.space, queries, self._members(0, len(self.subsets)), self.metric)
        consulted, credits = self.vote(poll, queries)[1], np.zeros((len(queries), poll.space.count))
        for count in np.unique(consulted).tolist():
            chosen = queries.only(np.flatnonzero(consulted == count))
            credits += poll.engine.credits(poll.space, chosen, self._members(0, count), self.metric)
        return credits


@dataclass(frozen=True)
class MFS:
    name: ClassVar[str] = "mfs"
    is_random: ClassVar[bool] = True
    own_scoring: ClassVar[str | None] = None

    n_estimators: int = 100
    subset_size: Any = "auto"
    n_sizes: int = 10
    replace: bool = True
    confidence: float | None = None

    def __post_init__(self) -> None:
        check_count(option("n_estimators"), self.n_estimators, 1, MOST_MEMBERS)
        check_count(option("n_sizes"), self.n_sizes)
        check_choice("replace", self.replace, (True, False))
        if self.confidence is not None and not (is_fraction(self.confidence) or self.confidence == 1):
            raise ValueError(f"confidence must be a probability above 0, such as 0.99, not {self.confidence!r}.")

    @property
    def description(self) -> str:
        drawn = "with" if self.replace else "without"
        return f"MFS, {counted(self.n_estimators, 'member')}, columns drawn {drawn} replacement"

    def _sizes(self, columns: int) -> list[int]:
        if is_auto(self.subset_size):
            return spread_sizes(columns, self.n_sizes)
        sizes = {
            max(1, int(size * columns + 0.5))
            if is_fraction(size)
            else check_count(option("subset_size"), size, 1, LARGEST_SUBSET)
            for size in alternatives("subset_size", self.subset_size)
        }
        if not self.replace and max(sizes) > columns:
            raise ValueError(
                f"A subset of {max(sizes)} can't be drawn without replacement from {columns} feature(s). "
                f"Use a smaller {option('subset_size')}, or leave out {option('replace', False)}."
            )
        return sorted(sizes)

    def fit(self, tuner: Tuner, metrics: list[str], provisional: bool) -> Fit:
        columns = tuner.space.values.shape[1]
        sizes = self._sizes(columns)
        if self.n_estimators * sizes[-1] > MOST_DRAWS:
            raise ValueError(
                f"{self.n_estimators:,} members of {sizes[-1]:,} columns are over the limit of {MOST_DRAWS:,} draws. "
                f"Use a smaller {option('n_estimators')} or {option('subset_size')}."
            )
        subsets = draw_subsets(tuner.seed, self.n_estimators, sizes[-1], columns, self.replace)
        candidates = [(size, metric) for size in sizes for metric in metrics]
        voters = [Ensemble(subsets[:, :size], metric) for size, metric in candidates]
        best, results = 0, {}
        if len(candidates) > 1 or is_auto(self.subset_size):
            choice = tuner.choose(Voters(voters), len(voters), "Choosing the subset size")
            best = choice.best
            results = choice.table(dict(zip(("subset_size", "metric"), zip(*candidates, strict=True), strict=True)))
        size, metric = candidates[best]
        voter = replace(voters[best], subsets=subsets[:, :size].copy(), confidence=self.confidence)
        return Fit(voter, {"subset_size": size, "metric": metric}, results)
