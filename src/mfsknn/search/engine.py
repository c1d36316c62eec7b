"""The questions that the search layer answers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import kernel_ready
from mfsknn.options import METRICS
from mfsknn.progress import ignore_progress
from mfsknn.search import costs, stepwise
from mfsknn.search.answers import Answer, Credits, Neighbours, Shares, Votes
from mfsknn.search.layout import VOTE
from mfsknn.search.members import Members
from mfsknn.search.planner import Plan
from mfsknn.search.plateau import with_horizons
from mfsknn.search.space import Queries, Space
from mfsknn.threads import side_by_side

ALGORITHMS = ("auto", "scan", "tree")
_SHORT_JOB = 1e9  # pairs: about a tenth of a second, which Ctrl-C can wait for


@dataclass(frozen=True)
class Engine:
    """How to search. No setting changes an answer."""

    algorithm: str = "auto"
    threads: int = 1
    advance: Callable[[float], None] = ignore_progress  # told of members times queries, as they are answered

    def each(self, job: Callable[[int, "Engine"], object], numbers: Sequence[int], pairs: int) -> None:
        """Do jobs that each search about so many `pairs` of a query and a row.

        Short searches leave threads waiting while Python plans the next, so such jobs run side by side.
        """
        abreast = min(self.threads, len(numbers)) if pairs < _SHORT_JOB else 1
        together = len(numbers) // abreast * abreast if abreast > 1 else 0
        if together:
            narrow = replace(self, threads=self.threads // abreast)
            side_by_side([partial(job, number, narrow) for number in numbers[:together]], abreast)
        for number in numbers[together:]:
            job(number, self)

    def add_votes(self, space: Space, queries: Queries, members: Members, metric: str, votes: Array) -> None:
        """Add each 1-NN member's VOTE to `votes`: int64 (ballots, queries, classes)."""
        self._search(space, _counting(space, queries, metric), members, metric, 1, Votes(votes))

    def step_votes(
        self, space: Space, queries: Queries, metric: str, given: Array, changed: Array, adding: bool
    ) -> Array:
        """The 1-NN vote on `given` with each of `changed` added, or dropped: (changed, queries, classes), VOTE each."""
        width = len(given) + (1 if adding else -1)
        incremental = stepwise.cycles_per_query(space.count, len(given), len(changed), adding)
        separate = len(changed) * costs.member_guess(space.count, width, len(queries.chosen))
        if self.algorithm == "auto" and incremental < separate:
            votes = stepwise.stepwise_votes(space, queries, METRICS.index(metric), given, changed, adding, self.threads)
            self.advance(len(changed) * len(queries.chosen))
            return votes
        repeated = np.broadcast_to(given, (len(changed), len(given)))
        draws = np.column_stack([repeated, changed]) if adding else repeated[repeated != changed[:, None]]
        votes = np.zeros((len(changed), len(queries), len(space.class_counts)), np.int64)
        self.add_votes(space, queries, Members(draws.reshape(-1, width), separate=True), metric, votes)
        return votes

    def shares(
        self, space: Space, queries: Queries, member: Members, metric: str, ks: Array, by_distance: bool
    ) -> tuple[Array, Array]:
        """Class shares (ks, queries, classes) for ascending `ks`, and the nearest distance of classes that compete."""
        shape = len(queries), len(space.class_counts)
        answer = Shares(np.array(ks, np.int64), by_distance, np.zeros((len(ks), *shape)), np.full(shape, np.inf))
        self._search(space, _counting(space, queries, metric), member, metric, min(int(ks[-1]), space.count), answer)
        return answer.shares, answer.nearest

    def credits(
        self, space: Space, queries: Queries, members: Members, metric: str, k: int = 1, by_distance: bool = False
    ) -> Array:
        """Each training row's share of the members' joint vote: (queries, rows)."""
        answer = Credits(by_distance, np.zeros((len(queries), space.count), np.int64))
        self._search(space, queries, members, metric, min(k, space.count), answer)
        return answer.credits / (members.count * VOTE)

    def neighbours(
        self, space: Space, queries: Queries, member: Members, metric: str, k: int, ids: Array
    ) -> tuple[Array, Array]:
        """The distances and row numbers of the k nearest. Every query must have k rows allowed."""
        shape = len(queries), k
        answer = Neighbours(kernel_ready(ids, np.int64), np.empty(shape, np.int64), np.empty(shape))
        self._search(space, queries, member, metric, k, answer)
        return answer.distances, answer.rows

    def _search(self, space: Space, queries: Queries, members: Members, metric: str, k: int, answer: Answer) -> None:
        plan = Plan(space, members, queries, METRICS.index(metric), k, answer, self.algorithm)
        plan.run(self.threads, self.advance)


def _counting(space: Space, queries: Queries, metric: str) -> Queries:
    """Where only classes matter, the many rows that Chebyshev puts at distance 1 can be counted instead of found."""
    return with_horizons(space, queries) if metric == "chebyshev" else queries
