"""The public ways to read a table."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from dataclasses import fields, replace
from typing import Any

from mfsknn.files.following import read_following
from mfsknn.files.formats import open_grid
from mfsknn.files.grid import Grid
from mfsknn.files.heading import Expected
from mfsknn.files.layout import Layout
from mfsknn.files.options import Options
from mfsknn.files.source import Source
from mfsknn.files.table import Table
from mfsknn.files.training import Column, Roles, read_training


def read_table(
    source: Source,
    class_column: Column | None = None,
    *,
    like: Layout | None = None,
    header: bool | None = None,
    categorical: Iterable[Column] = (),
    numeric: Iterable[Column] = (),
    ignore: Iterable[Column] = (),
    id_column: Column | None = None,
    group_column: Column | None = None,
    time_column: Column | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    date_order: str | None = None,
    sheet: str | int | None = None,
    skip_rows: int | None = None,
    missing: Iterable[str] = (),
) -> Table:
    """Read delimited text, ARFF, a workbook or Parquet from a path, or from standard input if `source` is "-".

    Columns are given by number from 0 (-1 is the last) or by name. `like=training.layout` reads a test file with
    the training file's decisions, its class, id, group and time columns included. The options from `separator`
    on are needed only where a file is ambiguous; the ValueError then names the one to give.
    """
    options = Options(header, separator, decimal, date_order, sheet, skip_rows, missing)
    roles = Roles(class_column, categorical, numeric, ignore, id_column, group_column, time_column)
    with open_file(source, options, roles, like) as grid:
        return table_of(grid, roles, like)


def read_chunks(
    source: Source, class_column: Column | None = None, *, like: Layout, rows: int = 100_000, **keywords: Any
) -> Iterator[Table]:
    """Read a test file of any size as Tables of at most `rows` rows. The keywords are those of `read_table`.

    A chunk in which no row has a label has `y` None, whatever the other chunks have.
    """
    if rows < 1:
        raise ValueError(f"a chunk needs at least one row, not {rows}")
    options, roles = split_keywords(class_column=class_column, **keywords)
    with open_file(source, options, roles, like) as grid:
        yield from read_following(grid, like, roles, rows)


def split_keywords(**keywords: Any) -> tuple[Options, Roles]:
    """The keywords of `read_table`, sorted into those about the file and those about its columns."""
    about_file = {field.name: keywords.pop(field.name) for field in fields(Options) if field.name in keywords}
    return Options(**about_file), Roles(**keywords)


def open_file(
    source: Source, options: Options, roles: Roles, like: Layout | None = None
) -> AbstractContextManager[Grid]:
    """The file as a Grid, for those who need its cells as they are written."""
    if like is None:
        return open_grid(source, options, Expected(roles.names))
    if not isinstance(like, Layout):
        raise TypeError(f"like must be the layout of a table, not {type(like).__name__}")
    # A column without a name goes by its number, which a row of data may hold too.
    names = [name for column, name in enumerate(like.names) if like.header and name != str(column)]
    numbers = any(feature.kind in ("numeric", "date") for feature in like.features)
    options = replace(options, missing=(*options.missing, *like.missing))
    return open_grid(source, options, Expected(roles.names, True, names, numbers, like.separator, like.decimal))


def table_of(grid: Grid, roles: Roles, like: Layout | None = None) -> Table:
    if like is None:
        return read_training(grid, roles)
    (table,) = read_following(grid, like, roles, None)
    return table
