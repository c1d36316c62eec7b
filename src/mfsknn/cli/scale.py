"""mfs scale: numeric features to [0, 1]."""

from argparse import Namespace
from typing import TYPE_CHECKING

from mfsknn.atomic import atomic_write, check_outputs
from mfsknn.cli.arguments import Parser, UsageError, add_output
from mfsknn.cli.reading import add_column_flags, add_data, add_file_flags, file_keywords, training_keywords
from mfsknn.cli.text import write_values

if TYPE_CHECKING:
    import numpy as np


def add_arguments(parser: Parser) -> None:
    add_data(parser, with_class=True)
    parser.add_argument("--like", metavar="TRAIN", help="use this file's ranges; CLASS and COLS are then its columns")
    add_output(parser)
    add_column_flags(parser)
    add_file_flags(parser)


def run(arguments: Namespace) -> None:
    from mfsknn.files import read_table
    from mfsknn.files.following import feature_columns
    from mfsknn.files.reader import open_file, split_keywords, table_of

    if arguments.data == arguments.like == "-":
        raise UsageError("only one of DATA and TRAIN can be standard input")
    check_outputs([arguments.output], [arguments.data, arguments.like])
    keywords = training_keywords(arguments) | {"class_column": arguments.class_column}
    training = read_table(arguments.like, **keywords) if arguments.like else None
    options, roles = split_keywords(**(file_keywords(arguments) if training else keywords))
    with open_file(arguments.data, options, roles, training.layout if training else None) as grid:
        training = training or table_of(grid, roles)
        # Read as a test file, since that keeps the rows without a label.
        table = table_of(grid, split_keywords()[1], training.layout)
        cells = grid.cells()
    places = dict(zip(table.X, feature_columns(grid, training.layout), strict=True))
    mark = grid.conventions.decimal or "."
    for name in table.numeric:
        for row, value in enumerate(_scaled(table.X[name].to_numpy(), training.X[name].to_numpy()).tolist()):
            if value == value:  # A missing value keeps its spelling.
                cells[row, places[name]] = _spelled(value).replace(".", mark)
    with atomic_write(arguments.output) as file:
        write_values(file, grid.lines(cells))


def _scaled(values: "np.ndarray", training: "np.ndarray") -> "np.ndarray":
    import numpy as np

    if values.dtype.kind == "f":
        values, training = values / 2, training / 2  # Exact, and the range of the halves can't overflow.
    low, high = np.nanmin(training), np.nanmax(training)
    return (values - low) / (high - low) if high > low else np.where(np.isnan(values), np.nan, 0.0)


def _spelled(value: float) -> str:
    text = repr(value)
    # 1.125 could be read as 1,125 where nothing else shows the decimal mark; 1.1250 can't.
    return text + "0" if abs(value) >= 1 and len(text.partition(".")[2]) == 3 and "e" not in text else text
