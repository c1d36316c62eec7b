"""Families of members, and the voter that blends them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from mfsknn.arrays import Array
from mfsknn.models.auto.derivation import Derivation
from mfsknn.models.auto.terms import CATEGORY
from mfsknn.models.checks import check_choice, check_columns, check_count, check_numbers
from mfsknn.models.stopping import keep_undecided
from mfsknn.options import METRICS
from mfsknn.search import MOST_MEMBERS, TIE, VOTE, Engine, Members, Queries, Space
from mfsknn.tuning.poll import Poll

_LARGEST_K = _MOST_DRAWS = 4096
_CELLS = 1 << 22  # derived columns and classes of one block of queries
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
    def weight_of_a_member(self) -> float:
        return float(self.weights.sum()) / len(self.draws)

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

    @cached_property
    def learned_codes(self) -> int:
        terms = self.derivation.terms
        return int(terms.bounds[terms.kinds == CATEGORY].max(initial=-1)) + 1

    def check(self, columns: int) -> None:
        has_families = isinstance(self.families, tuple) and all(isinstance(one, Family) for one in self.families)
        if not (has_families and isinstance(self.derivation, Derivation)):
            raise ValueError("The learned ensemble is incomplete.")
        self.derivation.check(columns)
        for family in self.families:
            family.check(self.derivation.width)
        if abs(sum(family.weights.sum() for family in self.families) - 1) > TIE:
            raise ValueError("The families' weights don't add up to 1.")

    def _blocks(self, poll: Poll, queries: Queries) -> Iterator[tuple[slice, Space, Queries]]:
        """The derived table, and the queries derived a block at a time: they may be far wider than they came."""
        space, categorical = poll.space.image(self.derivation), poll.space.scaling.categorical
        is_chosen, step = np.zeros(len(queries), bool), max(1, _CELLS // (self.derivation.width + len(poll.weights)))
        is_chosen[queries.chosen] = True
        for start in range(0, len(queries), step):
            block = slice(start, start + step)
            derived = self.derivation.apply(queries.probes.values[block], categorical)
            yield (
                block,
                space,
                space.queries(derived, queries.probes.skips[block]).only(np.flatnonzero(is_chosen[block])),
            )

    def _vote(self, poll: Poll, space: Space, queries: Queries, votes: Array) -> None:
        """The weightiest members come first, so that labels are settled early."""
        left, searches = 1.0, self.searches
        for family in sorted(self.families, key=lambda family: -family.weight_of_a_member):
            for member in family.members:
                votes += (family.weights[:, None, None] * family.shares(poll.engine, space, queries, member)).sum(
                    axis=0
                )
                left, searches = left - family.weight_of_a_member, searches - 1
                if poll.labels_only and left < 0.5:
                    queries = _undecided(poll, queries, votes, left, searches)
                if len(queries.chosen) == 0:
                    return

    def probabilities(self, poll: Poll, queries: Queries) -> Array:
        votes = np.zeros((1, len(queries), len(poll.weights)))
        for block, space, derived in self._blocks(poll, queries):
            self._vote(poll, space, derived, votes[0, block])
        return poll.decide(votes)[0]

    def credits(self, poll: Poll, queries: Queries) -> Array:
        credits = np.zeros((len(queries), poll.space.count))
        for block, space, derived in self._blocks(poll, queries):
            for family in self.families:
                members = Members(family.draws)
                for k, weight in zip(family.ks.tolist(), family.weights, strict=True):
                    credits[block] += weight * poll.engine.credits(space, derived, members, family.metric, k)
        return credits


def _undecided(poll: Poll, queries: Queries, votes: Array, left: float, searches: int) -> Queries:
    """Those whose leader could still be caught by the share of the vote that is `left`."""
    chosen, counted = queries.chosen.copy(), (votes * (_PARTS * VOTE)).astype(np.int64)
    kept = keep_undecided(counted, chosen, poll.weights, _PARTS, int(left * _PARTS) + 1, 0.0)
    poll.engine.advance((len(chosen) - kept) * searches)
    return queries.only(chosen[:kept])
