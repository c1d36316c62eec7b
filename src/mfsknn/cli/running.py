"""Around any work with a model: threads, a cluster, and the first run's notice."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import Any

from mfsknn.cli.arguments import Parser, UsageError, add_json, whole_number


def add_run_flags(parser: Parser, *, with_cluster: bool = True) -> None:
    group = parser.add_argument_group("running")
    group.add_argument("--jobs", type=whole_number(-1), default=-1, metavar="N", help="threads (default: -1, all)")
    group.add_argument("--quiet", action="store_true", help="only the result: no summary, progress or notices")
    if with_cluster:
        group.add_argument("--scheduler", metavar="ADDRESS", help="work on this Dask cluster")
    parser.set_defaults(scheduler=None)
    add_json(parser)


@contextmanager
def running(arguments: Namespace) -> Iterator[dict[str, Any]]:
    """Yields the settings that say how to run, and change no answer."""
    if arguments.jobs == 0:
        raise UsageError("--jobs needs a number of threads, or -1 for all cores, not 0")
    options = {"n_jobs": arguments.jobs, "verbose": not arguments.quiet}
    with ExitStack() as stack:
        if arguments.scheduler is not None:
            try:
                from mfsknn.cluster import connect
            except ImportError as error:
                raise ValueError(str(error)) from None
            options["client"] = stack.enter_context(connect(arguments.scheduler))
        if not arguments.quiet:
            stack.enter_context(_announcing_compilation())
        yield options


def _announcing_compilation() -> Any:
    from numba.core import event

    from mfsknn.compiling import BeforeCompiling

    unsaid = Lock()  # taken by the first thread that compiles, and kept

    def announce() -> None:
        if unsaid.acquire(blocking=False):
            print("Compiling for this processor; later runs of this kind start at once.", file=sys.stderr)

    return event.install_listener("numba:compile", BeforeCompiling(announce))
