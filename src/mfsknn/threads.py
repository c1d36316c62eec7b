"""Run tasks on a shared pool of threads. Kernels release the GIL, so they run side by side."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

from mfsknn.arrays import Array

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_MOST_THREADS = 256
STINT = 3e8  # cycles: work that the calling thread may join, though it can't see Ctrl-C while in a kernel
_BLOCK_CELLS, _FEWEST_BLOCK_ROWS = 1 << 17, 512  # a block stays in the cache, and is worth a call for each column
_CYCLES_A_CELL = 5


def _start_pool() -> None:
    global _pool
    _pool = ThreadPoolExecutor(_MOST_THREADS, "mfsknn")  # starts a thread only when none is idle


_pool: ThreadPoolExecutor
_start_pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_pool)  # a child inherits the pool but not its threads


def thread_count(n_jobs: int | None) -> int:
    """As in scikit-learn: None is 1, -1 is every core that this process may use, -2 all but one."""
    if n_jobs is None or n_jobs > 0:
        return min(n_jobs or 1, _MOST_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    allowed = os.environ.get("OMP_NUM_THREADS", "")  # joblib sets this in its workers
    if allowed.isdecimal() and int(allowed) > 0:
        cores = min(cores, int(allowed))
    return min(max(1, cores + 1 + n_jobs), _MOST_THREADS)


def run_pieces(work: Callable[[Piece, Array], object], pieces: Sequence[Piece], threads: int, cycles: float) -> None:
    """Call `work(piece, stop)` for every piece. After an error or Ctrl-C, `stop[0]` is set for kernels to see."""
    stop, remaining = np.zeros(1, np.int64), iter(pieces)
    if len(pieces) == 1 and cycles < STINT:
        work(pieces[0], stop)
        return

    def drain() -> None:
        try:
            for piece in remaining:
                if not stop[0]:
                    work(piece, stop)
        except BaseException:
            stop[0] = 1
            raise

    joining = cycles < STINT
    helpers = [_pool.submit(drain) for _ in range(min(threads, len(pieces)) - joining)]
    try:
        if joining:
            drain()
        for helper in helpers:
            # Windows delivers Ctrl-C only between waits.
            while not (joining and helper.cancel()) and wait([helper], timeout=0.2).not_done:
                pass
            if not helper.cancelled():
                helper.result()
    finally:
        stop[0] = 1


def side_by_side(jobs: Sequence[Callable[[], Result]], threads: int) -> list[Result]:
    """The results of short jobs. After an error or Ctrl-C, those under way run to their end."""
    results: dict[int, Result] = {}
    run_pieces(lambda place, _: results.update({place: jobs[place]()}), range(len(jobs)), threads, 0)
    return [results[place] for place in range(len(jobs))]


def for_row_blocks(work: Callable[[slice], object], table: Array, threads: int) -> None:
    """Call `work` on consecutive rows, at least once. Each block starts at a multiple of 32."""
    rows, columns = table.shape
    step = max(_BLOCK_CELLS // columns // 32 * 32, _FEWEST_BLOCK_ROWS)
    if rows <= step:
        work(slice(0, rows))
        return
    blocks = [slice(start, min(start + step, rows)) for start in range(0, rows, step)]
    # A thread's blocks lie together, so that no two wait for the same fresh page of memory.
    count = min(threads, len(blocks) // 2 or 1)
    runs = [blocks[turn * len(blocks) // count : (turn + 1) * len(blocks) // count] for turn in range(count)]

    def work_through(run: list[slice], stop: Array) -> None:
        for block in run:
            if not stop[0]:
                work(block)

    run_pieces(work_through, runs, threads, _CYCLES_A_CELL * rows * columns)
