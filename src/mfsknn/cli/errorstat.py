"""mfs errorstat: one estimate from the saved outputs of `errors`."""

import json
from argparse import Namespace
from contextlib import suppress

from mfsknn.cli.arguments import Parser, add_json, fraction, whole_number
from mfsknn.cli.results import ERROR_LINE, estimate_lines
from mfsknn.cli.text import say, say_json
from mfsknn.evaluation.errors import over_folds


def add_arguments(parser: Parser) -> None:
    parser.add_argument("files", nargs="+", metavar="FILE", help="text or JSON from errors; - is standard input")
    split = parser.add_mutually_exclusive_group()
    split.add_argument("--folds", type=whole_number(2), metavar="N", help="folds a round, if there were several rounds")
    split.add_argument("--test", type=fraction, metavar="SHARE", help="the test share, if these are hold-out sets")
    add_json(parser)


def run(arguments: Namespace) -> None:
    counts = [pair for path in arguments.files for pair in _saved_counts(path)]
    share = 1 / arguments.folds if arguments.folds else arguments.test
    rates = [errors / rows for errors, rows in counts]
    estimate = over_folds(counts, share and share / (1 - share))
    errors, rows = map(sum, zip(*counts, strict=True))
    if arguments.json:
        figures = {"error_rate": estimate.mean, "spread": estimate.spread, "interval": estimate.interval}
        say_json(figures | {"folds": estimate.folds, "error_rates": rates, "errors": errors, "rows": rows})
    else:
        say([*estimate_lines(estimate), f"In all: {errors:,} of {rows:,} rows wrong"])


def _saved_counts(path: str) -> list[tuple[int, int]]:
    """The errors and rows of each output in the file, which may hold several in a row."""
    from mfsknn.files.source import read_text, source_name

    text = read_text(path)
    found = [
        (int(match["errors"].replace(",", "")), int(match["rows"].replace(",", "")))
        for match in ERROR_LINE.finditer(text)
    ]
    with suppress(ValueError, KeyError, RecursionError):
        rest, records = text.strip(), []
        while rest.startswith("{"):
            record, end = json.JSONDecoder().raw_decode(rest)
            records.append((record["errors"], record["rows"]))
            rest = rest[end:].lstrip()
        found += records
    sound = (type(errors) is type(rows) is int and 0 <= errors <= rows and rows > 0 for errors, rows in found)
    if not found or not all(sound) or len(found) < text.count('"error_rate":'):
        raise ValueError(
            f"{source_name(path)} is not an output of mfs errors; save one with: mfs errors TEST CLASS > FILE"
        )
    return found
