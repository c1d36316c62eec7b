"""The flags that say how to read a file, and the words that say what was read."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from mfsknn.cli.arguments import Parser, column, columns, whole_number
from mfsknn.words import counted, listed, plural

if TYPE_CHECKING:
    from mfsknn.files import Table
    from mfsknn.files.grid import Grid

_FILE_KEYWORDS = ("header", "separator", "decimal", "date_order", "sheet", "skip_rows", "missing")
_COLUMN_KEYWORDS = ("categorical", "numeric", "ignore", "id_column", "group_column", "time_column")


def add_data(parser: Parser, name: str = "DATA", *, with_class: bool) -> None:
    """The positional arguments `data` and `class_column`."""
    parser.add_argument("data", metavar=name, help="a table; - is standard input")
    if with_class:
        parser.add_argument("class_column", metavar="CLASS", type=column, help="its name, or number from 0; -1 is last")


def add_file_flags(parser: Parser) -> None:
    group = parser.add_argument_group("how the file is written (found out if not given)")
    header = group.add_mutually_exclusive_group()
    header.add_argument("--header", action="store_const", const=True, help="the first row names the columns")
    header.add_argument("--no-header", action="store_const", const=False, dest="header", help="the first row is data")
    group.add_argument("--separator", metavar="CHAR", help="between cells: a character, tab or space")
    group.add_argument("--decimal", metavar="MARK", help="the decimal mark: . or ,")
    group.add_argument("--date-order", metavar="ORDER", help="how to read 01/02/03: dmy, mdy or ymd")
    group.add_argument("--sheet", metavar="NAME", help="the workbook's sheet, by name or number from 0")
    group.add_argument("--skip-rows", metavar="N", type=whole_number(0), help="lines above the table")
    group.add_argument(
        "--missing", metavar="TEXT", action="append", default=[], help="one more mark of a missing value"
    )


def add_column_flags(parser: Parser) -> None:
    group = parser.add_argument_group("columns (COLS is a list such as 0,3-5,age)")
    for name, text in (("categorical", "read as categories"), ("numeric", "read as numbers"), ("ignore", "leave out")):
        group.add_argument(f"--{name}", metavar="COLS", type=columns, action="extend", default=[], help=text)
    for name, text in (
        ("id", "not a feature: names the rows"),
        ("group", "not a feature: a group's rows stay on one side of every split"),
        ("time", "not a feature: folds test only on later rows"),
    ):
        group.add_argument(f"--{name}", metavar="COL", type=column, dest=f"{name}_column", help=text)


def file_keywords(arguments: Namespace) -> dict[str, Any]:
    """For `read_table` or `read_chunks` on a test file."""
    return {name: getattr(arguments, name) for name in _FILE_KEYWORDS}


def training_keywords(arguments: Namespace) -> dict[str, Any]:
    """For `read_table` on a training file."""
    return file_keywords(arguments) | {name: getattr(arguments, name) for name in _COLUMN_KEYWORDS}


@contextmanager
def opened(arguments: Namespace, *wanted: int | str) -> Iterator["Grid"]:
    """The file `arguments.data` with its cells as written, for a tool that works on the columns `wanted`."""
    from mfsknn.files.reader import open_file, split_keywords

    with open_file(arguments.data, *split_keywords(numeric=wanted, **file_keywords(arguments))) as grid:
        yield grid


def describe(table: "Table") -> list[str]:
    """The lines of a summary that say what was read from a training file."""
    header = "a header" if table.header else "no header"
    kinds = f"{len(table.numeric):,} numeric and {counted(len(table.categorical), 'categorical column')}"
    lines = [f"{table.name}: {counted(table.rows, 'row')}, {header}, {kinds}"]
    if table.categorical and table.numeric:
        lines.append(f"  categorical: {listed(table.categorical)}")
    for reason in dict.fromkeys(table.ignored.values()):
        names = [name for name, why in table.ignored.items() if why == reason]
        lines.append(f"  ignored ({reason}): {plural(len(names), 'column')} {listed(names)}")
    if table.unlabelled:
        lines.append(f"  left out: {counted(table.unlabelled, 'row')} with no label")
    return lines + [f"  note: {note}" for note in table.notes]
