"""Lines of delimited text as records, and the choice of the separator."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mfsknn.files.numbers import is_number
from mfsknn.files.source import MAX_LINE
from mfsknn.table.dates import is_date
from mfsknn.table.spelling import strip

# In order of preference where two fit equally well.
_SEPARATORS = "\t;|, "
_UNSPLIT = re.compile(r"[\t;|,]|\d +[-+]?\d")
_OUTSIDE_QUOTES = re.compile(r'("[^"]*")|[ \t]+')

csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE))


class Record(NamedTuple):
    line: int  # Of its first line, counting from 1.
    cells: list[str]


def lines_of(text: str) -> Iterator[str]:
    # Not str.splitlines, which also breaks at characters that no editor shows as a line end.
    return iter(io.StringIO(text, newline=""))


def split(lines: Iterable[str], separator: str) -> Iterator[list[str]]:
    if separator == " ":
        lines = (_single_spaced(line) for line in lines)
    return csv.reader(lines, delimiter=separator, skipinitialspace=True)


def _single_spaced(line: str) -> str:
    if '"' not in line:
        return line.replace("\t", " ").strip(" \r\n") + "\n"
    return _OUTSIDE_QUOTES.sub(lambda match: match[1] or " ", line).strip(" \r\n") + "\n"


def records(
    lines: Iterable[str], separator: str, first_line: int = 1, hollow: list[int] | None = None
) -> Iterator[Record]:
    """The records that hold anything, with their cells stripped. `hollow` gets the lines of those with empty cells."""
    reader = split(lines, separator)
    line = first_line
    for raw in reader:
        cells = list(map(strip, raw))
        if any(cells):
            yield Record(line, cells)
        elif cells and hollow is not None:
            hollow.append(line)
        line = first_line + reader.line_num  # type: ignore[attr-defined]


def usual_width(rows: Iterable[list[str]]) -> int:
    widths = Counter(map(len, rows))
    return max(widths, key=lambda width: (widths[width], width), default=0)


def choose_separator(lines: list[str]) -> str:
    """The separator that gives rows of one width and leaves the fewest cells that look unsplit."""
    lines = [line for line in lines if not line.startswith("#")] or lines
    present = [mark for mark in _SEPARATORS if any(mark in line for line in lines)]
    if present == [" "] and all(is_date(strip(line)) for line in lines[1:] or lines if " " in strip(line)):
        return ","  # One column of dates with their times.
    scores = {mark: _fit([record.cells for record in records(lines, mark)], mark) for mark in present}
    best = max(scores, key=scores.__getitem__, default=",")
    return best if scores.get(best) else ","


def _fit(rows: list[list[str]], separator: str) -> float:
    divided = [row for row in rows if len(row) > 1]
    # Spaces also stand between words, so they must divide most lines, and they lose a close contest.
    if len(divided) < (0.7 if separator == " " else 0.3) * len(rows) or not divided:
        return 0
    width = usual_width(divided)
    even = [row for row in divided if len(row) == width]
    cells = [cell for row in even[-20:] for cell in row[:50]]
    unsplit = sum(bool(_UNSPLIT.search(cell)) and not is_number(cell) and not is_date(cell) for cell in cells)
    return len(even) / len(rows) * (1 - 0.6 * unsplit / len(cells)) * (0.85 if separator == " " else 1)
