"""A sheet of a workbook as delimited text, so that its table is found by the same rules."""

import csv
import io
import zipfile
import zlib
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from xml.etree.ElementTree import ParseError

from mfsknn.files.options import Options
from mfsknn.files.sheet_extent import check_extent
from mfsknn.files.source import check_expansion
from mfsknn.options import option
from mfsknn.words import quote

Place = tuple[int, int]  # Row and column.


def sheet_as_text(name: str, content: bytes, options: Options) -> tuple[bytes, str | None]:
    """Tab-separated UTF-8 whose line numbers are the sheet's row numbers, and its decimal mark if that is certain."""
    import python_calamine

    def load(title: str) -> Any:
        if archive:
            check_extent(archive, title, name)
        return workbook.get_sheet_by_name(title, load_merged_cells=True)

    try:
        archive = zipfile.ZipFile(io.BytesIO(content)) if content.startswith(b"PK") else None
        if archive:
            check_expansion(sum(member.file_size for member in archive.infolist()), len(content), name)
        workbook = python_calamine.CalamineWorkbook.from_filelike(io.BytesIO(content))
        sheet = _choose(workbook, load, name, options.sheet)
        rows = sheet.to_python()
    except (python_calamine.CalamineError, zipfile.BadZipFile, zlib.error, EOFError, ParseError, RuntimeError) as error:
        raise ValueError(f"{name} is not a readable workbook ({error}); unpack it or save it as CSV") from None
    with suppress(python_calamine.MergedCellsNotSupported):
        _fill_down(rows, sheet.merged_cell_ranges, sheet.start or (0, 0))
    decimal, text = options.decimal or ".", io.StringIO()
    text.write("\n" * (sheet.start[0] if sheet.start else 0))
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([_text(cell, decimal) for cell in row] for row in rows)
    has_fractions = any(isinstance(cell, float) and cell % 1 for row in rows for cell in row)
    return text.getvalue().encode(), decimal if has_fractions else options.decimal


def _fill_down(rows: list[list[Any]], merged: list[tuple[Place, Place]], origin: Place) -> None:
    """A merged cell's value holds for each row beside it, but only the first has it."""
    for (top, left), (bottom, _) in merged:
        first, last, column = top - origin[0], bottom - origin[0], left - origin[1]
        if 0 <= first < len(rows) and 0 <= column < len(rows[first]):
            for row in rows[first + 1 : last + 1]:
                if row.count("") < len(row):  # Otherwise it only makes the row above look taller.
                    row[column] = rows[first][column]


def _choose(workbook: Any, load: Callable[[str], Any], name: str, wanted: str | int | None) -> Any:
    names = workbook.sheet_names
    listed = ", ".join(map(quote, names))
    if wanted is None:
        visible = [sheet.name for sheet in workbook.sheets_metadata if str(sheet.visible).endswith(".Visible")]
        filled = [sheet for sheet in map(load, visible) if sheet.height > 1]
        filled = [sheet for sheet in filled if sheet.width > 1] or filled  # One column is a page of notes.
        if len(filled) > 1:
            raise ValueError(f"{name} has several sheets ({listed}); choose one with {option('sheet')}")
        if filled:
            return filled[0]
        wanted = 0
    if wanted in names:
        return load(str(wanted))
    if str(wanted).isdecimal() and int(wanted) < len(names):
        return load(names[int(wanted)])
    raise ValueError(f"{name} has no sheet {quote(str(wanted))}; it has {listed}")


def _text(cell: object, decimal: str) -> str:
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0").replace(".", decimal)
    return str(cell)
