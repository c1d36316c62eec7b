"""Timing, and tables of results in Markdown."""

import os
import statistics
import time
from collections.abc import Callable

THREADS = 2


def seconds(job: Callable[[], object], repeats: int = 3, warm: bool = True, quick: bool = False) -> float:
    """The median wall time. Short jobs get more runs, though fewer more if `quick`."""
    if warm:
        job()
    times = []
    while len(times) < repeats or (repeats > 1 and sum(times) < (0.02 if quick else 0.3) and len(times) < 200):
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def let_threads_rest() -> None:
    """OpenMP and BLAS threads spin for a while after their work, and would slow whoever is timed next."""
    time.sleep(0.15)


def duration(value: float) -> str:
    return f"{value:,.0f} s" if value >= 100 else f"{value:.3g} s" if value >= 0.9995 else f"{value * 1000:.3g} ms"


def times(ratio: float) -> str:
    return f"{ratio:,.0f}x" if ratio >= 20 else f"{ratio:.1f}x" if ratio >= 0.5 else f"{ratio:.2f}x"


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_heading(title: str, *columns: str) -> None:
    print(f"\n### {title}\n")
    print_row(*columns)
    print("|" + "---|" * len(columns))


def check_environment() -> None:
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        if name in os.environ:
            raise SystemExit(f"Unset {name}: it would slow the peers.")
