"""mfs errors: saved predictions against a test file's labels."""

from argparse import Namespace

from mfsknn.cli.arguments import Parser, UsageError, add_json
from mfsknn.cli.reading import add_data, add_file_flags, opened
from mfsknn.cli.results import error_lines, matrix_lines
from mfsknn.cli.text import say, say_json
from mfsknn.evaluation.errors import Confusion
from mfsknn.words import counted, listed


def add_arguments(parser: Parser) -> None:
    add_data(parser, "TEST", with_class=True)
    parser.add_argument(
        "predictions", nargs="?", default="mfs.out", metavar="PREDICTIONS", help="one label a line (default: mfs.out)"
    )
    add_json(parser)
    add_file_flags(parser)


def run(arguments: Namespace) -> None:
    from mfsknn.files import match_labels
    from mfsknn.files.records import lines_of
    from mfsknn.files.source import read_text, source_name
    from mfsknn.table.spelling import MISSING, strip

    if arguments.data == arguments.predictions == "-":
        raise UsageError("only one of TEST and PREDICTIONS can be standard input")
    predicted = list(filter(None, map(strip, lines_of(read_text(arguments.predictions)))))
    with opened(arguments, arguments.class_column) as grid:
        column = grid.find(arguments.class_column)
        truth = grid.whole({column}).texts(column).cells(MISSING)
    if len(truth) != len(predicted):
        cure = "they must be for the same rows"
        if len(predicted) - len(truth) == (1 if grid.header else -1):
            cure = "if its first row is data, add --no-header" if grid.header else "if it has a header, add --header"
        found = f"{source_name(arguments.predictions)} has {counted(len(predicted), 'prediction')}"
        raise ValueError(f"{found} but {grid.name} has {counted(len(truth), 'row')}; {cure}")
    matched, unmatched = match_labels(truth, predicted)
    confusion = Confusion().add(matched, predicted)
    if not confusion.rows:
        raise ValueError(f"{grid.name} has no labels in {grid.describe(column)}; give the file as it was before trash")
    unlabelled = len(truth) - confusion.rows
    if arguments.json:
        say_json(confusion.summary() | {"unlabelled": unlabelled, "never_predicted": unmatched})
        return
    lines = error_lines(confusion)
    if unlabelled:
        lines.append(f"Left out: {counted(unlabelled, 'row')} with no label")
    if unmatched:
        lines.append(f"Never predicted: {listed(unmatched)}")
    if len(unmatched) == len(confusion.class_sizes):
        lines.append(f"No prediction is a label of {grid.describe(column)}: is that the class column?")
    say([*lines, "", *matrix_lines(confusion)])
