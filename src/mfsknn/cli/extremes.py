"""mfs min and mfs max: each column's smallest or largest value, as the file spells it."""

import sys
from argparse import Namespace

from mfsknn.cli.arguments import Parser, add_json, columns
from mfsknn.cli.reading import add_data, add_file_flags, opened
from mfsknn.cli.text import say_json, write_values


def add_arguments(parser: Parser) -> None:
    add_data(parser, with_class=False)
    parser.add_argument(
        "--ignore", "--categorical", metavar="COLS", type=columns, action="extend", default=[], help="give ? for these"
    )
    add_json(parser)
    add_file_flags(parser)


def run(arguments: Namespace) -> None:
    import numpy as np

    from mfsknn.files.kinds import convert, decide_kind, for_each_column

    with opened(arguments, *arguments.ignore) as grid:
        block = grid.whole(range(grid.width))
        skipped = grid.declared_categorical | {grid.find(column) for column in arguments.ignore}

        def extreme(column: int) -> tuple[str, float | str | None]:
            kind = None if column in skipped else decide_kind(grid, block, column, None)
            if kind not in ("numeric", "date"):
                return "?", None
            values = convert(grid, block, column, kind)[1]
            present = np.flatnonzero(~np.isnan(values))
            row = present[(np.argmin if arguments.command == "min" else np.argmax)(values[present])]
            texts, value = block.texts(column), values[row].item()
            return texts.values[texts.codes[row]], value.isoformat() if kind == "date" else value

        found = for_each_column(grid, block, range(grid.width), extreme)
    if arguments.json:
        say_json({arguments.command: {grid.names[column]: value for column, (_, value) in found.items()}})
    else:
        rows = [grid.header] if grid.header else []
        write_values(sys.stdout, map(grid.line, [*rows, [text for text, _ in found.values()]]))
