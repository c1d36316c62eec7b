"""mfs trash: a table with some columns overwritten."""

from argparse import Namespace

from mfsknn.atomic import atomic_write, check_outputs
from mfsknn.cli.arguments import Parser, add_output, columns
from mfsknn.cli.reading import add_data, add_file_flags, opened
from mfsknn.cli.text import write_values


def add_arguments(parser: Parser) -> None:
    add_data(parser, with_class=False)
    parser.add_argument("columns", nargs="+", metavar="COL", type=columns, help="names, or numbers from 0; -1 is last")
    add_output(parser)
    add_file_flags(parser)


def run(arguments: Namespace) -> None:
    check_outputs([arguments.output], [arguments.data])
    wanted = [column for given in arguments.columns for column in given]
    with opened(arguments, *wanted) as grid:
        numbers = [grid.find(column) for column in wanted]
        cells = grid.cells()
    cells[:, numbers] = "?"
    with atomic_write(arguments.output) as file:
        write_values(file, grid.lines(cells))
