"""One question of a poll, with its rows and candidates divided among the workers.

A worker has one task at a time, which uses all its threads and stays with its copy of the table. Dask doesn't move
such tasks, so the work of a lost worker is handed out again here.
"""

import heapq
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import CancelledError
from dataclasses import dataclass
from itertools import pairwise
from queue import Empty, SimpleQueue
from typing import NamedTuple

import numpy as np
from distributed import Client, Future, KilledWorker

from mfsknn.arrays import Array
from mfsknn.cluster.connection import threads_by_worker
from mfsknn.cluster.parcel import Parcel
from mfsknn.cluster.tables import Copies, Copy
from mfsknn.search import Engine
from mfsknn.tuning.poll import Panel, Poll, Voters

_FEWEST_ROWS = 32  # worth a task of their own
_SETTLED_ROWS = 4096  # with fewer in a task, its few milliseconds of overhead begin to count
_LARGEST_INLINE = 1 << 20  # bytes; the scheduler would hold on to a larger argument, and warn of it
_ROLL_CALL = 0.5  # seconds between looks at which workers there are
_AHEAD = 3  # tasks for each worker that may be started while an earlier piece is unanswered
_MOST_ATTEMPTS = 5


class Question(NamedTuple):
    """All that a task needs but the table."""

    panel: Panel
    asked: Array
    values: Array
    skips: Array | None
    weights: Array
    labels_only: bool
    engine: Engine
    season: int


def answer(table: Copy, parcel: Parcel) -> Array:
    """Runs on a worker."""
    question: Question = parcel.open()
    poll = Poll(question.engine, table.in_season(question.season), question.weights, question.labels_only)
    blocks = poll.ask(question.panel, question.asked, question.values, question.skips, "")
    return np.concatenate([probabilities for _, probabilities in blocks], axis=1)


def divide(rows: int, workers: int, training_rows: int, largest: int) -> list[slice]:
    """Rounds of one piece a worker, each round half of what is left, so that the workers finish together.

    A task rebuilds the trees that its worker had no room to keep, which costs about as much as asking one row for
    every few of the table's. So halving stops at a multiple of the table.
    """
    workers, ends = max(1, min(workers, rows // _FEWEST_ROWS)), [0]
    while left := rows - ends[-1]:
        taken = left // 2 if left >= 2 * workers * max(4 * training_rows, _SETTLED_ROWS) else left
        start, taken = ends[-1], taken // -(-taken // (workers * largest))
        ends += [start + taken * part // workers for part in range(1, workers + 1)]
    return [slice(start, stop) for start, stop in pairwise(ends) if stop > start]


def _independent_parts(panel: Panel, asked: Array) -> list[tuple[Panel, Array]]:
    """Workers that share a candidate's rows all build its trees, so candidates that share no work go one by one."""
    if isinstance(panel, Voters):
        return [(Voters([panel.voters[index]]), np.zeros(1, np.int64)) for index in asked]
    return [(panel, asked)]


@dataclass(frozen=True)
class Cluster:
    """The workers of a Dask client, for a `Poll`."""

    client: Client

    def ask(
        self, poll: Poll, panel: Panel, asked: Array, values: Array, skips: Array | None
    ) -> Iterator[tuple[slice, Array]]:
        return Dispatch(self.client, poll, panel, asked, values, skips).blocks()


class Dispatch:
    """Tasks are numbered by piece of rows, then by part of the panel, last part first: later candidates cost more."""

    def __init__(
        self, client: Client, poll: Poll, panel: Panel, asked: Array, values: Array, skips: Array | None
    ) -> None:
        self.poll, self.values, self.skips, self.parts = poll, values, skips, _independent_parts(panel, asked)[::-1]
        self.client, self.threads = client, threads_by_worker(client)
        self.copies = poll.space.fact(Copies, client)
        largest = poll.block_rows(values, len(asked) * len(poll.weights))
        self.pieces = divide(len(values), -(-len(self.threads) // len(self.parts)), poll.space.count, largest)
        self.waiting = list(range(len(self.pieces) * len(self.parts)))  # a heap
        self.running: dict[str, tuple[int, Future]] = {}  # by worker
        self.answers: dict[int, Array] = {}
        self.failures: Counter[int] = Counter()
        self.ended: SimpleQueue[Future] = SimpleQueue()
        self.next_roll_call = time.monotonic() + _ROLL_CALL

    def blocks(self) -> Iterator[tuple[slice, Array]]:
        """As `Poll.ask`, in the order of the rows."""
        try:
            for turn, piece in enumerate(self.pieces):
                numbers = range(turn * len(self.parts), (turn + 1) * len(self.parts))
                for number, (panel, asked) in zip(numbers, self.parts, strict=True):
                    self._hand_out(numbers.stop)
                    while number not in self.answers:
                        self._collect()
                        self._hand_out(numbers.stop)
                    self.poll.engine.advance((piece.stop - piece.start) * panel.searches(asked))
                yield piece, np.concatenate([self.answers.pop(number) for number in reversed(numbers)])
        finally:
            if self.running and self.client.status == "running":
                self.client.cancel([future for _, future in self.running.values()])

    def _hand_out(self, needed: int) -> None:
        idle, given = sorted(self.threads.keys() - self.running.keys()), {}
        while idle and self.waiting and self.waiting[0] < needed + _AHEAD * len(self.threads):
            given[idle.pop(0)] = heapq.heappop(self.waiting)
        try:
            tables = self.copies.on(given, self.poll.space)
            for worker in list(given):
                self.running[worker] = given[worker], self._submit(given[worker], worker, tables[worker])
                del given[worker]
        except (OSError, KeyError) as error:  # how `scatter` tells of a worker that has just gone
            for number in given.values():
                self._again(number, error)

    def _submit(self, number: int, worker: str, table: Future) -> Future:
        piece, part = self.pieces[number // len(self.parts)], self.parts[number % len(self.parts)]
        poll, skips = self.poll, None if self.skips is None else self.skips[piece]
        engine, season = Engine(poll.engine.algorithm, self.threads[worker]), self.copies.season(poll.space)
        parcel = Parcel.of(Question(*part, self.values[piece], skips, poll.weights, poll.labels_only, engine, season))
        if len(parcel.content) > _LARGEST_INLINE:
            parcel = self.client.scatter(parcel, workers=[worker], hash=False)
        future = self.client.submit(answer, table, parcel, workers=[worker], pure=False)
        future.add_done_callback(self.ended.put)
        return future

    def _collect(self) -> None:
        """Wait a little for a task to end."""
        try:
            ended = self.ended.get(timeout=_ROLL_CALL)
        except Empty:
            ended = None
        for worker, (number, future) in list(self.running.items()):
            if future is ended:
                try:
                    self.answers[number] = future.result()
                    del self.running[worker]
                except (CancelledError, KilledWorker) as error:
                    self._lose(worker, error)
        if time.monotonic() > self.next_roll_call:
            self.threads = threads_by_worker(self.client)
            self.next_roll_call = time.monotonic() + _ROLL_CALL
            for worker in self.running.keys() - self.threads.keys():
                self._lose(worker, None)

    def _lose(self, worker: str, cause: BaseException | None) -> None:
        number, future = self.running.pop(worker)
        future.cancel()
        self.copies.forget(worker)
        self.threads.pop(worker, None)  # until a roll call finds it alive
        self._again(number, cause)

    def _again(self, number: int, cause: BaseException | None) -> None:
        self.failures[number] += 1
        if self.failures[number] == _MOST_ATTEMPTS:
            raise ConnectionError(
                f"The same rows were lost with their worker {_MOST_ATTEMPTS} times. See the workers' logs: each needs "
                "mfsknn installed, and memory for the whole training table."
            ) from cause
        heapq.heappush(self.waiting, number)
