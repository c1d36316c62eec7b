"""Printing, with users' text made safe for a terminal or a spreadsheet."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import IO, Any

from mfsknn.words import on_one_line, printable

_SIGNED_NUMBER = re.compile(r"[+-]([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?")


def say(lines: Iterable[str], file: IO[str] | None = None) -> None:
    """Print lines that may hold users' text."""
    (file or sys.stdout).writelines(on_one_line(line) + "\n" for line in lines)


def say_json(record: dict[str, Any]) -> None:
    print(json.dumps(record, allow_nan=False))


def write_values(file: IO[str], lines: Iterable[str]) -> None:
    """Write whole lines of data as they are; only a terminal gets control codes spelled out."""
    file.writelines(map(printable, lines) if file.isatty() else lines)


def spreadsheet_safe(cell: str) -> str:
    """A CSV cell that no spreadsheet takes for a formula."""
    risky = cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r"))
    return "'" + cell if risky and not _SIGNED_NUMBER.fullmatch(cell) else cell


def aligned(rows: Sequence[Sequence[str]]) -> list[str]:
    """A table's lines: the first column to the left, the others to the right."""
    cells = [[on_one_line(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]).rstrip() for row in cells]
