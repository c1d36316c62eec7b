"""--report: a run as one HTML page."""

import shlex
from argparse import Namespace
from collections.abc import Sequence
from pathlib import PurePath
from typing import TYPE_CHECKING

from mfsknn.atomic import atomic_write
from mfsknn.cli.arguments import Parser
from mfsknn.cli.reading import describe

if TYPE_CHECKING:
    from mfsknn.files import Table
    from mfsknn.reports import Account


def add_report(parser: Parser) -> None:
    parser.add_argument("--report", metavar="FILE", help="write the run, with plots, as one HTML page")


def account_of(
    arguments: Namespace, table: "Table", seed: int, chosen: list[str], notes: Sequence[str] = ()
) -> "Account":
    from mfsknn.reports import Account

    words = list(arguments.words)
    end = words.index("--") if "--" in words else len(words)
    if not any(word.partition("=")[0] in ("-seed", "--seed") for word in words[:end]):
        words[end:end] = ["-seed", str(seed)]
    command = f"{arguments.program} {shlex.join(words)}"
    return Account(PurePath(table.name).name, describe(table), chosen, notes, command)


def write_report(path: str, page: str) -> None:
    with atomic_write(path) as file:
        file.write(page)
