"""Around any work with a model: threads, a cluster, the first run's notice, and errors in terms of flags."""

import re
import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from threading import Lock
from typing import Any

from mfsknn.cli.arguments import Parser, UsageError, add_json, whole_number

# The library's messages name Python keywords. Each pattern is a phrase of ours, so users' text isn't rewritten.
_IN_FLAGS = {
    r"^n_estimators(, the number of members,)?": "-c",
    r"^subset_size": "-ss",
    r"^(scoring|window|confidence|metric|scale|cv)\b": r"--\1",
    r"^k = (\d+) is more than the training rows \(n_samples = (\d+)\)": r"-k \1 is more than the \2 training rows",
    r"feature\(s\)": "columns",
    r"Use a smaller subset size, or draw with replacement\.$": "Use a smaller -ss, or leave out -swor.",
    r"Use fewer members or a smaller subset size\.$": "Use a smaller -c or -ss.",
    r"Fix the parameters, or drop groups\.$": "Leave out --group, or fix the parameters with -ss or -k.",
    r"^Input X contains infinity or a value too large": "A number is too large",
    r"use NaN for a missing one\.$": "write ? for a missing one.",
    r"use NaN for a missing value, or fit with the column in categorical_features\.$": (
        "write ? for a missing value, or fit with the column in --categorical."
    ),
}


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
        try:
            yield options
        except ValueError as error:
            message = str(error)
            for pattern, replacement in _IN_FLAGS.items():
                message = re.sub(pattern, replacement, message)
            error.args = (message,)
            raise


def _announcing_compilation() -> Any:
    from numba.core import event

    unsaid = Lock()  # taken by the first thread that compiles, and kept

    class Announcer(event.Listener):
        def on_start(self, _: Any) -> None:
            if unsaid.acquire(blocking=False):
                print("Compiling for this processor; later runs of this kind start at once.", file=sys.stderr)

        def on_end(self, _: Any) -> None:
            pass

    # Numba raises this event only after it has looked in the cache.
    return event.install_listener("numba:compile", Announcer())
