"""mfs cex: one column, a value a line."""

from argparse import Namespace

from mfsknn.atomic import atomic_write, check_outputs
from mfsknn.cli.arguments import Parser, add_output, column
from mfsknn.cli.reading import add_data, add_file_flags, opened
from mfsknn.cli.text import write_values


def add_arguments(parser: Parser) -> None:
    add_data(parser, with_class=False)
    parser.add_argument("column", metavar="COL", type=column, help="its name, or number from 0; -1 is last")
    add_output(parser)
    add_file_flags(parser)


def run(arguments: Namespace) -> None:
    check_outputs([arguments.output], [arguments.data])
    with opened(arguments, arguments.column) as grid:
        number = grid.find(arguments.column)
        values = grid.whole({number}).texts(number).cells()
    with atomic_write(arguments.output) as file:
        write_values(file, (grid.line([value]) if "\n" in value or "\r" in value else value + "\n" for value in values))
