"""Refusing a sheet with a stray cell far from its table.

Calamine allocates the whole rectangle around a sheet's values, up to gigabytes, and ends the process if that fails.
The size that a sheet declares can clear it but not condemn it, since it also covers cells that only have a format.
"""

import re
import zipfile
from collections.abc import Iterator
from posixpath import join
from xml.etree import ElementTree

from mfsknn.files.source import MAX_EXPANSION
from mfsknn.options import option
from mfsknn.words import quote

HARMLESS_CELLS = 5_000_000
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br=["']([A-Za-z]{1,9})([0-9]{1,18})["'][^<>]*+(?<!/)>(?!</)""")
_DECLARED = re.compile(rb"""<(?:\w+:)?dimension ref=["']\w+:([A-Z]{1,9})([0-9]{1,18})["']""")
_LINKS = "xl/_rels/workbook.xml.rels"


def check_extent(archive: zipfile.ZipFile, sheet: str, name: str) -> None:
    cells, last_row, last_letters = 0, 0, b""
    for letters, rows in _filled_cells(archive, sheet):
        cells += len(rows)
        last_row = max(last_row, *map(int, set(rows)))
        last_letters = max(last_letters, *set(letters), key=_column_number)
    if last_row * _column_number(last_letters) > max(HARMLESS_CELLS, MAX_EXPANSION * cells):
        raise ValueError(
            f"{name}: sheet {quote(sheet)} has {cells:,} values, but reaches to row {last_row:,} and column "
            f"{last_letters.decode()}; delete the cells that stray from its table, or give another "
            f"{option('sheet')}"
        )


def _filled_cells(archive: zipfile.ZipFile, sheet: str) -> Iterator[tuple[tuple[bytes, ...], ...]]:
    """The column letters and the row numbers of the cells with a value, a piece of the sheet at a time."""
    for part in _parts(archive, sheet):
        with archive.open(part) as stream:
            declared, size = _DECLARED.search(stream.read(4096)), archive.getinfo(part).file_size
            if declared and _column_number(declared[1]) * int(declared[2]) <= size:
                continue  # Looking at every cell would double the time of reading.
            stream.seek(0)
            overlap = b""
            while piece := stream.read(1 << 20):
                text = overlap + piece
                if found := _FILLED_CELL.findall(text):
                    yield tuple(zip(*found, strict=True))
                overlap = text[-1000:]


def _parts(archive: zipfile.ZipFile, sheet: str) -> list[str]:
    """The members that hold the sheet; none in a workbook that is not xlsx."""
    members = {member.lower(): member for member in archive.namelist()}
    if not {"xl/workbook.xml", _LINKS} <= members.keys():
        return []
    book, links = (ElementTree.fromstring(archive.read(members[part])) for part in ("xl/workbook.xml", _LINKS))
    ids = {
        value
        for entry in book.iterfind(".//{*}sheet")
        for key, value in entry.items()
        if entry.get("name") == sheet and key.endswith("}id")
    }
    paths = [join("xl", link.get("Target", "")).lstrip("/").lower() for link in links if link.get("Id") in ids]
    return [members[path] for path in paths if path in members]


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters.upper())))
