"""Split one search among threads, and choose scan or tree for each member."""

import threading
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mfsknn.search import costs
from mfsknn.search.answers import Answer
from mfsknn.search.bytescan import WIDEST
from mfsknn.search.lanes import BYTE_PRODUCTS
from mfsknn.search.layout import DEEPEST, EUCLIDEAN, LEAF, TILE, Array, Points, Scratch, aligned
from mfsknn.search.loop import FEWEST_FOR_A_TILE, Task, search
from mfsknn.search.members import Members
from mfsknn.search.rare import NO_RARE_ROWS, most_matches
from mfsknn.search.space import Queries, Space
from mfsknn.search.threads import run_pieces
from mfsknn.search.tree import build_tree

_CHEAP_TRIAL = 40  # one tree is tried, however hopeless it looks, if the scans would cost this many of them
_MOST_REMEMBERED = 256  # leaves, whose distances to a tile take 2 MB
_NEVER, _NO_RATE = np.full(1, np.inf), np.zeros(1)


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
        self.grove = space.forest.grove(members)
        self.kind = (metric, k, members.size)
        self.wanted, leaves, widths = len(queries.chosen), len(space.points.fill), members.widths

        symbolic = queries.probes.symbolic
        plain = widths
        if symbolic.any():
            plain = np.add.reduceat(~symbolic[members.subsets.columns], members.subsets.starts[:-1], dtype=np.int64)
        tiled = self.wanted >= FEWEST_FOR_A_TILE
        self.bytes = tiled and BYTE_PRODUCTS and metric == EUCLIDEAN and members.widest <= WIDEST
        # On few rows, visiting leaves is most of the work, and the float32 pass can leave its distances for that.
        visits = (k + 1.5) * (costs.visit(members.widest) - costs.RECALL)
        self.remembering = leaves <= _MOST_REMEMBERED and visits > leaves * LEAF / 8
        self.bytes = self.bytes and bool((plain == widths).any())
        if self.bytes and self.remembering:
            saved = costs.float_scan(metric, leaves, members.widest, members.widest) - costs.byte_scan(
                leaves, members.widest
            )
            self.bytes = saved > visits
            self.remembering = not self.bytes
        scans = costs.float_scan(metric, leaves, widths, plain) if tiled else leaves * costs.visit(widths) / 4
        if self.bytes:
            scans = np.where(plain == widths, np.minimum(scans, costs.byte_scan(leaves, widths)), scans)
        self.scans = scans + (costs.QUERY + k * costs.visit(members.widest))
        self.cycles = float(self.scans.sum()) * self.wanted
        self.builds = costs.building(space.count, widths)
        self.guesses = costs.descent_guess(leaves, widths, k)
        self._shared_trees: dict[int, Points] = {}
        self._building = threading.Lock()

    def run(self, threads: int, advance: Callable[[float], None]) -> None:
        if self.wanted == 0:
            return

        def answer(piece: Piece, stop: Array) -> None:
            self._answer(piece, stop)
            advance(len(piece.members) * len(piece.chosen) * self.members.count / len(self.scans))

        everyone, chosen = np.arange(len(self.scans)), self.queries.chosen
        if threads == 1 or self.cycles < costs.THREAD:
            pieces = [Piece(everyone, chosen)]
        elif len(everyone) >= 2 * threads or self.wanted < 2 * TILE:
            count = min(len(everyone), self._piece_count(threads, len(everyone)))
            pieces = [Piece(everyone[start::count], chosen) for start in range(count)]
        else:
            # Each piece packs the table into bytes anew, which 1,000 queries outweigh.
            step = TILE * -(-self.wanted // (TILE * self._piece_count(threads, self.wanted // 1000)))
            pieces = [Piece(everyone, chosen[start : start + step]) for start in range(0, self.wanted, step)]
        run_pieces(answer, pieces, threads, self.cycles)

    def _piece_count(self, threads: int, most: int) -> int:
        """A few pieces a thread even out the load, if each is still worth a call."""
        return threads * int(max(1, min(8, most // threads, self.cycles / (threads * 30 * costs.CALL))))

    def _tree_terms(self, members: Array) -> tuple[Array, Array]:
        """What a tree would cost these members: once, and for each query."""
        if self.algorithm != "auto":
            return np.full(len(members), np.inf if self.algorithm == "scan" else -np.inf), np.zeros(len(members))
        forest, builds = self.space.forest, self.builds[members]
        if forest.has_room(self.space.count, self.members.widest):
            builds = np.maximum(builds - self.grove.rent[members], 0)
        prices = np.where(self.grove.planted[members], 0, builds) + costs.CALL
        if self.kind in forest.descents:
            return prices, np.full(len(members), forest.descents[self.kind][0])
        rates = self.guesses[members]
        if self.cycles > _CHEAP_TRIAL * builds[0]:
            rates[0] = 0
        return prices, rates

    def _answer(self, piece: Piece, stop: Array) -> None:
        members, chosen = piece
        while len(members) and not stop[0]:
            prices, rates = self._tree_terms(members)
            eager = (self.scans[members] - rates) * self.wanted > prices
            if not eager.any():
                return self._scan(members, chosen, prices * (len(chosen) / self.wanted), rates, stop)
            # The first tree shows what the others would cost, so decide again after it.
            taken = np.flatnonzero(eager)[: None if self.kind in self.space.forest.descents else 1]
            for member in members[taken]:
                self._descend(member, chosen, stop)
            members = np.delete(members, taken)
        return None

    def _scan(self, members: Array, chosen: Array, prices: Array, rates: Array, stop: Array) -> None:
        task = self._search(self.space.points, members, chosen, prices, rates, stop)
        self.grove.rent[members] += np.maximum((task.work - rates) * task.answered - costs.CALL, 0)
        for turn in np.flatnonzero(task.answered < len(chosen)):
            self._descend(members[turn], chosen[task.answered[turn] :], stop)

    def _descend(self, member: int, chosen: Array, stop: Array) -> None:
        if stop[0]:
            return
        if len(self.scans) == 1:  # the threads share the queries, so they need the same tree, kept or not
            with self._building:
                tree = self._shared_trees[member] = self._shared_trees.get(member) or self._tree(member)
        else:
            tree = self._tree(member)
        task = self._search(tree, np.array([member], np.int64), chosen, _NEVER, _NO_RATE, stop)
        if not stop[0]:
            self.space.forest.watch(self.kind, task.work[0])

    def _tree(self, member: int) -> Points:
        space, columns = self.space, self.members.columns_of(member)
        return space.forest.tree(
            self.members, self.grove, int(member), lambda: build_tree(space.coarse(), space.labels, *columns)
        )

    def _search(self, points: Points, members: Array, chosen: Array, prices: Array, rates: Array, stop: Array) -> Task:
        answered, work = np.zeros(len(members), np.int64), np.zeros(len(members))
        members, staying = np.ascontiguousarray(members), self.algorithm == "tree"
        task = Task(self.metric, self.k, members, chosen, staying, prices, rates, answered, work, stop)
        rare = self.space.coarse().rare if len(points.point_of) else NO_RARE_ROWS
        scratch = self._scratch(
            points, most_matches(rare) if len(points.point_of) else 0, len(chosen) >= FEWEST_FOR_A_TILE
        )
        search(task, self.space.rows, rare, points, self.members.subsets, self.queries.probes, scratch, self.answer)
        return task

    def _scratch(self, points: Points, matches: int, tiled: bool) -> Scratch:
        leaves, width, classes = len(points.fill), self.members.widest, len(self.space.class_counts)
        words, entries, tiled_leaves = (width + 3) // 4, leaves * LEAF + matches + classes, leaves * tiled
        ranks = min(self.k + 1, leaves)
        floats = aligned((4 + width + ranks + tiled_leaves, TILE), np.float32)
        integers = np.empty((3, entries), np.uint32)
        return Scratch(
            places=np.empty(width, np.uint32),
            sources=np.empty(width, np.uint32),
            weights=np.empty(width, np.float32),
            caps=floats[0],
            slacks=floats[1],
            blurs=floats[2],
            guesses=floats[3],
            tile=floats[4 : 4 + width],
            ranked=floats[4 + width : 4 + width + ranks],
            lows=floats[4 + width + ranks :],
            rough=aligned((tiled_leaves * self.remembering, LEAF, TILE), np.float32),
            listed=np.empty((TILE, tiled_leaves + 1), np.uint32),
            words=aligned((tiled_leaves * self.bytes, words + 1, LEAF), np.int32),
            tile_words=aligned((words, TILE), np.int32),
            levels=np.empty((DEEPEST + 1, LEAF), np.float32),
            trail=np.empty((DEEPEST, 2), np.int64),
            heap=np.empty(self.k + 1, np.float32),
            found=integers[0],
            counts=integers[1],
            labels=integers[2],
            distances=np.empty(entries),
            matched=np.empty(matches, np.uint32),
            is_matched=np.zeros(len(points.point_of), bool),
            taken=np.zeros(leaves * LEAF if matches else 0, np.uint32),
            tally=np.zeros(classes),
        )
