"""Families of members, and the voter that blends them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mfsknn.models.auto.arrays import check_numbers
from mfsknn.models.auto.derivation import Derivation
from mfsknn.models.settings import check_choice, check_columns, check_count
from mfsknn.models.stopping import keep_undecided
from mfsknn.search import METRICS, MOST_MEMBERS, TIE, VOTE, Array, Engine, Members, Queries, Space
from mfsknn.tuning.poll import Poll

_LARGEST_K = _MOST_DRAWS = 4096
_PARTS = 1000  # of the whole vote, for the stopping rule, which counts in members


@dataclass(frozen=True, eq=False)
class Family:
    """Members that are drawn alike. Each casts a vote of its k nearest rows for every k."""

    name: str
    draws: Array  # (members, size) derived columns
    metric: str
    ks: Array  # ascending
    weights: Array  # by k: its share of the whole vote

    def __reduce__(self) -> tuple[Any, ...]:
        return Family, (self.name, self.draws, self.metric, self.ks, self.weights)

    def check(self, columns: int) -> None:
        check_columns(self.draws, 2, columns)
        check_count("The number of members", len(self.draws), 1, MOST_MEMBERS)
        check_count("The subset size", self.draws.shape[1], 1, _MOST_DRAWS)
        check_choice("metric", self.metric, METRICS)
        check_columns(self.ks, 1, _LARGEST_K)
        check_numbers("weights", self.weights, self.ks.shape, 1 + TIE)
        if not isinstance(self.name, str) or self.ks[0] < 1 or (self.ks[1:] <= self.ks[:-1]).any():
            raise ValueError("A family needs a name, and ascending counts of neighbours.")
        if self.weights.min() <= 0:
            raise ValueError("A family's weights must be positive.")

    @cached_property
    def members(self) -> list[Members]:
        return [Members(draw[None]) for draw in self.draws]

    def shares(self, engine: Engine, space: Space, queries: Queries, member: Members) -> Array:
        """One member's part of the family's class shares: (ks, queries, classes)."""
        return engine.shares(space, queries, member, self.metric, self.ks, False)[0] / len(self.draws)


@dataclass(frozen=True, eq=False)
class Blend:
    derivation: Derivation
    families: tuple[Family, ...]

    @property
    def searches(self) -> int:
        return sum(len(family.draws) for family in self.families)

    def check(self, columns: int) -> None:
        has_families = isinstance(self.families, tuple) and all(isinstance(one, Family) for one in self.families)
        if not (has_families and isinstance(self.derivation, Derivation)):
            raise ValueError("The learned ensemble is incomplete.")
        self.derivation.check(columns)
        for family in self.families:
            family.check(self.derivation.width)
        if abs(sum(family.weights.sum() for family in self.families) - 1) > TIE:
            raise ValueError("The families' weights don't add up to 1.")

    def _derived(self, poll: Poll, queries: Queries) -> tuple[Space, Queries]:
        table, categorical = poll.space, poll.space.scaling.categorical
        # By content, because a cluster's workers get a new copy of the voter with each task.
        key = self.derivation.fingerprint
        space = table.derived.get(key)
        if space is None:
            space = self.derivation.space(table.values, table.labels, len(table.class_counts), categorical)
            space = table.derived.setdefault(key, space)
        derived = self.derivation.apply(queries.probes.values, categorical)
        return space, space.queries(derived, queries.probes.skips).only(queries.chosen)

    def probabilities(self, poll: Poll, queries: Queries) -> Array:
        space, queries = self._derived(poll, queries)
        votes, left, searches = np.zeros((len(queries), len(poll.weights))), 1.0, self.searches
        for family in sorted(self.families, key=lambda family: -family.weights.sum() / len(family.draws)):
            for member in family.members:
                for weight, shares in zip(
                    family.weights, family.shares(poll.engine, space, queries, member), strict=True
                ):
                    votes += weight * shares
                left, searches = left - family.weights.sum() / len(family.draws), searches - 1
                if poll.labels_only and left < 0.5:
                    queries = _undecided(poll, queries, votes, left, searches)
                    if len(queries.chosen) == 0:
                        return poll.decide(votes[None])[0]
        return poll.decide(votes[None])[0]

    def credits(self, poll: Poll, queries: Queries) -> Array:
        space, queries = self._derived(poll, queries)
        credits = np.zeros((len(queries), space.count))
        for family in self.families:
            members = Members(family.draws)
            for k, weight in zip(family.ks.tolist(), family.weights, strict=True):
                credits += weight * poll.engine.credits(space, queries, members, family.metric, k)
        return credits


def _undecided(poll: Poll, queries: Queries, votes: Array, left: float, searches: int) -> Queries:
    """Those whose leader could still be caught by the share of the vote that is `left`."""
    chosen, counted = queries.chosen.copy(), (votes * (_PARTS * VOTE)).astype(np.int64)
    kept = keep_undecided(counted, chosen, poll.weights, _PARTS, int(left * _PARTS) + 1, 0.0)
    poll.engine.advance((len(chosen) - kept) * searches)
    return queries.only(chosen[:kept])
