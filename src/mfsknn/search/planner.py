"""Split one search among threads, and choose scan or tree for each member."""

import threading
from collections.abc import Callable
from copy import copy
from typing import NamedTuple, cast

import numpy as np

from mfsknn.arrays import Array
from mfsknn.search import costs
from mfsknn.search.answers import Answer, Votes
from mfsknn.search.estimate import estimate
from mfsknn.search.floors import NO_FLOORS, block_floors
from mfsknn.search.layout import TILE, Points
from mfsknn.search.loop import FEWEST_FOR_A_TILE, Task, search
from mfsknn.search.members import Members
from mfsknn.search.rare import NO_RARE_ROWS, most_matches
from mfsknn.search.repeats import Repeats, repeats_of, spread_votes
from mfsknn.search.scratch import Needs, scratch_for
from mfsknn.search.space import Queries, Space
from mfsknn.search.tree import build_tree
from mfsknn.threads import STINT, run_pieces

_CHEAP_TRIAL = 40  # one tree is tried, however hopeless it looks, if the scans would cost this many of them


class Piece(NamedTuple):
    members: Array
    chosen: Array


class Plan:
    """One search. Like a skier who rents until buying would have been cheaper, a member is scanned until the scans,
    past and ahead, cost more than building and searching its tree. The kernel counts the work, so ties count too."""

    def __init__(
        self, space: Space, members: Members, queries: Queries, metric: int, k: int, answer: Answer, algorithm: str
    ) -> None:
        self.space, self.members, self.queries = space, members, queries
        self.metric, self.k, self.answer, self.algorithm = metric, k, answer, algorithm
        self.grove, self.kind, self.wanted = space.forest.grove(members), (metric, k, members.size), len(queries.chosen)
        symbolic, tiled = queries.probes.symbolic, self.wanted >= FEWEST_FOR_A_TILE
        case, latest = (metric, k, tiled, symbolic.tobytes()), self.grove.latest
        if latest is None or latest[0] != case:
            latest = self.grove.latest = case, estimate(space.rows, members, symbolic, metric, k, tiled)
        self.estimate = latest[1]
        # A tile costs the same however full it is, and packing bytes about as much as another.
        lanes = (-(-self.wanted // TILE) + (self.estimate.words > 0)) * TILE if tiled else self.wanted
        self.cycles = self.estimate.all_scans * lanes
        self._only_tree: Points | None = None
        self._building = threading.Lock()

    def run(self, threads: int, advance: Callable[[float], None]) -> None:
        if self.wanted == 0:
            return
        count, chosen = len(self.members.widths), self.queries.chosen

        def answer(piece: Piece, stop: Array) -> None:
            self._answer(piece, stop)
            advance(len(piece.members) * len(piece.chosen) * self.members.count / count)

        everyone = np.arange(count)
        if threads == 1 or self.cycles < costs.THREAD:
            pieces = [Piece(everyone, chosen)]
        elif count >= 2 * threads or self.wanted < 2 * TILE:
            step = min(count, self._piece_count(threads, count))
            pieces = [Piece(everyone[start::step].copy(), chosen) for start in range(step)]
        else:
            # Each piece packs the table into bytes anew, which 2,000 queries outweigh.
            step = TILE * -(-self.wanted // (TILE * self._piece_count(threads, self.wanted // 2000)))
            pieces = [Piece(everyone, chosen[start : start + step]) for start in range(0, self.wanted, step)]
        run_pieces(answer, pieces, threads, self.cycles)

    def _piece_count(self, threads: int, most: int) -> int:
        """A few pieces a thread even out the load, if each is still worth a call."""
        return threads * int(max(1, min(8, most // threads, self.cycles / (threads * 30 * costs.CALL))))

    def _tree_terms(self, members: Array) -> tuple[Array, Array]:
        """What a tree would cost these members: once, and for each query."""
        if self.algorithm != "auto":
            return np.full(len(members), np.inf if self.algorithm == "scan" else -np.inf), np.zeros(len(members))
        forest, builds = self.space.forest, self.estimate.builds[members]
        if forest.has_room(self.members, self.space.count):
            builds = np.maximum(builds - self.grove.rent[members], 0)
        prices = np.where(self.grove.planted[members], 0, builds) + costs.CALL
        if self.kind in forest.descents:
            return prices, np.full(len(members), forest.descents[self.kind][0])
        rates = self.estimate.descents[members]
        if self.cycles > _CHEAP_TRIAL * self.estimate.builds[0]:
            rates[0] = 0
        return prices, rates

    def _answer(self, piece: Piece, stop: Array) -> None:
        members, chosen = piece
        if self.algorithm == "auto" and self.wanted < FEWEST_FOR_A_TILE and self.cycles < costs.CALL * len(members):
            self._search(self.space.points, members, chosen, stop)  # quicker than even calling the trees
            return
        while len(members) and not stop[0]:
            prices, rates = self._tree_terms(members)
            eager = (self.estimate.scans[members] - rates) * self.wanted > prices
            if not eager.any():
                self._scan(members, chosen, prices * (len(chosen) / self.wanted), rates, stop)
                return
            # The first tree shows what the others would cost, so decide again after it.
            taken = np.flatnonzero(eager)[: None if self.kind in self.space.forest.descents else 1]
            for member in members[taken]:
                self._descend(member, chosen, stop)
            members = np.delete(members, taken)

    def _scan(self, members: Array, chosen: Array, prices: Array, rates: Array, stop: Array) -> None:
        task = self._search(self.space.points, members, chosen, stop, (prices, rates))
        self.grove.rent[members] += np.maximum((task.work - rates) * task.answered - costs.CALL, 0)
        for turn in np.flatnonzero(task.answered < len(chosen)):
            self._descend(members[turn], chosen[task.answered[turn] :], stop)

    def _descend(self, member: int, chosen: Array, stop: Array) -> None:
        if stop[0]:
            return
        if len(self.members.widths) == 1:  # the threads share the queries, so they need the same tree, kept or not
            with self._building:
                tree = self._only_tree = self._only_tree or self._tree(member)
        else:
            tree = self._tree(member)
        only, repeats = np.array([member], np.int64), None
        if isinstance(self.answer, Votes) and self.members.ballots == 1:
            repeats = repeats_of(self.space, tree, self.members.columns_of(member)[0], self.queries, chosen)
        if repeats is None:
            work = self._search(tree, only, chosen, stop).work[0]
        else:
            work = self._search_once_each(tree, only, repeats, chosen, stop)
        if not stop[0]:
            self.space.forest.watch(self.kind, work)

    def _search_once_each(self, tree: Points, only: Array, repeats: Repeats, chosen: Array, stop: Array) -> float:
        """Returns the work per chosen query."""
        distinct, plan = repeats.distinct, copy(self)
        votes = np.zeros((1, len(distinct), len(self.space.class_counts)), np.int64)
        plan.queries, plan.answer = distinct, Votes(votes)
        task = plan._search(tree, only, distinct.chosen, stop)
        spread_votes(votes[0], repeats.places, chosen, cast(Votes, self.answer).votes[0])
        return float(costs.REPEAT + task.work[0] * len(distinct) / len(chosen))

    def _tree(self, member: int) -> Points:
        space, columns = self.space, self.members.columns_of(member)
        return space.forest.tree(
            self.members, self.grove, int(member), lambda: build_tree(space.coarse(), space.labels, *columns)
        )

    def _search(
        self, points: Points, members: Array, chosen: Array, stop: Array, terms: tuple[Array, Array] | None = None
    ) -> Task:
        """Without the `terms` of a tree to give up for, every member is seen through."""
        answered, work = np.zeros(len(members), np.int64), np.zeros(len(members))
        prices, rates = terms or (work[:0], work[:0])
        probes, tiled, staying = self.queries.probes, len(chosen) >= FEWEST_FOR_A_TILE, self.algorithm == "tree"
        floors = NO_FLOORS
        if not tiled and points is self.space.points:
            floors = block_floors(self.metric, points, self.members, members, probes, chosen)
        stint = STINT if self.cycles < STINT else np.inf  # longer work is on the pool, and sees `stop`
        task = Task(self.metric, self.k, members, chosen, floors, stint, staying, prices, rates, answered, work, stop)
        rare = self.space.coarse().rare if len(points.point_of) else NO_RARE_ROWS
        needs = Needs(
            leaves=len(points.fill),
            width=self.members.widest,
            counted=self.estimate.counted,
            k=self.k,
            classes=len(self.space.class_counts),
            matches=most_matches(rare) if len(points.point_of) else 0,
            rows=len(points.point_of),
            tiled=tiled,
            words=self.estimate.words,
            remember=self.estimate.remember,
        )
        rows, subsets, turn = self.space.rows, self.members.subsets, 0
        while turn < len(members):
            turn = search(task, rows, rare, points, subsets, probes, scratch_for(needs), self.answer, turn)
        return task
