"""Where a command's files and summary go."""

import sys
from argparse import Namespace
from collections.abc import Sequence
from typing import Any

from mfsknn.atomic import check_outputs
from mfsknn.cli.arguments import UsageError
from mfsknn.cli.text import say, say_json


def check_files(arguments: Namespace, outputs: list[str | None], inputs: list[str]) -> None:
    if "" in outputs:
        raise UsageError("an output file's name is empty")
    if inputs.count("-") > 1:
        raise UsageError("only one file can be standard input")
    if outputs.count("-") + arguments.json > 1:
        raise UsageError("standard output can take only one of --json and the outputs given as -")
    check_outputs(outputs, inputs)


def conclude(
    arguments: Namespace,
    outputs: list[str | None],
    record: dict[str, Any],
    summary: list[str],
    result: Sequence[str] = (),
) -> None:
    """Print the summary and the result, out of the way of an output that took standard output."""
    if arguments.json:
        say_json(record)
    else:
        lines = result if arguments.quiet else [*summary, *result]
        say(lines, sys.stderr if {"-", "/dev/stdout"} & set(outputs) else sys.stdout)
