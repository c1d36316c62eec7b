"""From votes to probabilities, for one candidate in prediction or for many in tuning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np

from mfsknn.arrays import Array
from mfsknn.compiling import kernel, kernel_ready
from mfsknn.progress import progress_bar
from mfsknn.search import TIE, Engine, Queries, Space

_CELLS = 1 << 23  # numbers held for one block of queries: their values, or their probabilities
_NO_DISTANCES = np.empty((0, 0))


class Panel(Protocol):
    """Classifiers that are asked together, because they can share work."""

    def searches(self, asked: Array) -> int:
        """At most how many member searches a query takes."""

    def probabilities(self, poll: "Poll", queries: Queries, asked: Array) -> Array:
        """(asked, queries, classes), as `poll.decide` leaves them."""


class Voter(Protocol):
    """One classifier, apart from its rows. Voters are small, don't change, and can be pickled."""

    @property
    def searches(self) -> int: ...

    @property
    def learned_codes(self) -> int:
        """Category codes below this have weights of their own, so they must keep their meaning."""

    def probabilities(self, poll: "Poll", queries: Queries) -> Array:
        """(queries, classes), as `poll.decide` leaves them."""

    def credits(self, poll: "Poll", queries: Queries) -> Array:
        """Each training row's share of the vote, before class weights: (queries, rows)."""

    def check(self, columns: int) -> None:
        """Raise ValueError unless safe to use on a table this wide. Kernels check no bounds, and files can lie."""


@dataclass(frozen=True)
class Voters:
    """A panel whose classifiers share nothing."""

    voters: Sequence[Voter]

    def searches(self, asked: Array) -> int:
        return sum(self.voters[index].searches for index in asked)

    def probabilities(self, poll: "Poll", queries: Queries, asked: Array) -> Array:
        if len(asked) == 1:
            return self.voters[asked[0]].probabilities(poll, queries)[None]
        answers = np.empty((len(asked), len(queries), len(poll.weights)))

        def answer(place: int, engine: Engine) -> None:
            answers[place] = self.voters[asked[place]].probabilities(replace(poll, engine=engine), queries)

        pairs = len(queries) * poll.space.count * self.searches(asked) // len(asked)
        poll.engine.each(answer, range(len(asked))[::-1], pairs)  # later candidates cost more
        return answers


class Workers(Protocol):
    """Other processes, which take a poll's votes in its stead."""

    def ask(
        self, poll: "Poll", panel: Panel, asked: Array, values: Array, skips: Array | None
    ) -> Iterator[tuple[slice, Array]]:
        """As `Poll.ask`."""


def class_weights(wanted: Array | None, counts: Array) -> Array:
    """Wanted over observed frequency, scaled to at most 1."""
    if wanted is None:
        return np.ones(len(counts))
    weights = np.divide(wanted, counts, out=np.zeros(len(counts)), where=counts > 0)
    return weights / weights.max()


@dataclass(frozen=True)
class Poll:
    """Where and how votes are taken. With `labels_only`, only the largest of each row's probabilities need be right."""

    engine: Engine
    space: Space
    weights: Array  # by class
    labels_only: bool = False
    verbose: bool = False
    workers: Workers | None = None

    def ask(
        self, panel: Panel, asked: Array, values: Array, skips: Array | None, label: str
    ) -> Iterator[tuple[slice, Array]]:
        """The probabilities of encoded rows, a block of rows at a time. Every vote of the product is taken here."""
        with progress_bar(label, len(values) * panel.searches(asked), self.verbose) as advance:
            poll = replace(self, engine=replace(self.engine, advance=advance)) if self.verbose else self
            if self.workers is not None:
                yield from self.workers.ask(poll, panel, asked, values, skips)
                return
            for block, queries in self.blocks(values, skips, len(asked) * len(self.weights)):
                yield block, panel.probabilities(poll, queries, asked)

    @staticmethod
    def block_rows(values: Array, answer_size: int) -> int:
        return max(1, _CELLS // max(values.shape[1], answer_size))

    def blocks(self, values: Array, skips: Array | None, answer_size: int) -> Iterator[tuple[slice, Queries]]:
        """Encoded rows as queries, few enough at a time that answers of this many numbers each fit in memory."""
        step = self.block_rows(values, answer_size)
        for start in range(0, len(values), step):
            block = slice(start, start + step)
            yield block, self.space.queries(values[block], None if skips is None else skips[block], self.engine.threads)

    def decide(self, votes: Array, nearest: Array = _NO_DISTANCES) -> Array:
        """Turn votes (candidates, queries, classes), on any scale, into probabilities whose argmax is the winner.

        `nearest` (queries, classes) lets the class with the nearest row win a tie. `votes` may be overwritten.
        """
        shares = kernel_ready(votes, np.float64)
        _decide(shares, nearest, self.weights, self.space.class_counts)
        return shares


@kernel
def _decide(shares: Array, nearest: Array, weights: Array, counts: Array) -> None:
    for candidate in range(len(shares)):
        for query in range(shares.shape[1]):
            row, total, first, most, contested = shares[candidate, query], 0.0, 0, -1.0, 0
            for label in range(len(row)):
                row[label] *= weights[label]
                total += row[label]
                first, most = (label, row[label]) if row[label] > most else (first, most)
            floor = most / total - TIE
            for label in range(len(row)):
                row[label] /= total
                contested += row[label] >= floor
            if contested < 2:
                continue
            closest, winner = np.inf, -1
            for label in range(len(row) if len(nearest) else 0):
                if row[label] >= floor:
                    closest = min(closest, nearest[query, label])
            for label in range(len(row)):
                in_running = row[label] >= floor and (len(nearest) == 0 or nearest[query, label] <= closest * (1 + TIE))
                if in_running and (winner < 0 or counts[label] > counts[winner]):
                    winner = label
            if winner != first:
                row[winner], row[first] = row[first] + 1e-13, row[winner] - 1e-13
            for label in range(winner):  # dividing may have levelled what differed in the last bit
                if row[label] == row[winner]:
                    row[winner] += 1e-13
