"""Where the table starts among a file's first records, and whether it has a header."""

from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cache
from itertools import pairwise

from mfsknn.files.numbers import is_number
from mfsknn.files.options import column_key
from mfsknn.table.dates import is_date
from mfsknn.table.spelling import is_gap, is_plain

_MAX_TITLE_ROWS = 100
# With fewer rows than this, a value that doesn't recur is no surprise.
_ENOUGH_ROWS = 20
# The first and last columns of a very wide table are evidence enough.
_EDGE_COLUMNS = 200
_ANSWERS = frozenset({"Response", "Open-Ended Response"})
Row = list[str]


@dataclass(frozen=True)
class Expected:
    """What is known about a file before it is read."""

    given_names: Collection[str] = ()  # Columns that the user named.
    trained: bool = False  # Whether the file follows a training file.
    trained_names: Collection[str] = ()
    trained_numbers: bool = False
    trained_separator: str | None = None
    trained_decimal: str | None = None
    is_workbook: bool = False


def filled_width(row: Row) -> int:
    """The width without empty cells at the right."""
    return next((place for place in range(len(row), 0, -1) if row[place - 1]), 0)


class Heading:
    """The first rows of a file whose usual row has `width` cells."""

    def __init__(self, rows: list[Row], width: int, expected: Expected, missing: Collection[str]) -> None:
        self._rows, self._width, self._expected, self._missing = rows, width, expected, missing
        self._sort = cache(self._sort_of)
        self._given = {column_key(name) for name in expected.given_names}
        self._trained = {column_key(name) for name in expected.trained_names}
        self._used = max((filled_width(row) for row in rows if len(row) == width), default=width)
        self._columns = [column for column in range(self._used) if min(column, self._used - column) < _EDGE_COLUMNS]

    def find(self, header: bool | None, titles: bool, after_blank: list[int]) -> tuple[int | None, int]:
        """The position of the header, if any, and that of the first row of data."""
        top = self._below_titles() if titles else 0
        # Details of an export may be as wide as a narrow table; a blank line and a plain header then end them.
        later = next((place for place in after_blank if top < place < _ENOUGH_ROWS), None)
        if titles and later and header is not False and self._reaches(self._rows[later]):
            profile = self._profile(later)
            plain = profile.above_numbers and not (profile.numbers or profile.recurring or profile.gaps)
            if plain and not self._names_known(self._rows[top]) and not self._holds_data(top, later):
                top = later
        if header is not False and (header or self._given or self._is_header(top)):
            above = self._rows[top - 1] if top else []
            if 2 * sum(map(bool, above)) > self._used > 1 and not self._is_header(top):
                return top - 1, top  # The header has the wrong width, and will be refused.
            return self._best_header(top)
        start = 0
        while start < top and self._is_caption(start):
            start += 1
        return None, start

    def _sort_of(self, cell: str) -> str:
        if is_gap(cell, self._missing):
            return "missing"
        return "number" if is_number(cell) or is_date(cell) else "text"

    def _reaches(self, row: Row) -> bool:
        return len(row) >= self._used and filled_width(row) <= self._width

    def _below_titles(self) -> int:
        """The first row that has the table's width and is more than half full."""
        for place, row in enumerate(self._rows[:_MAX_TITLE_ROWS]):
            if self._reaches(row) and (2 * sum(map(bool, row)) > self._used or self._names_known(row)):
                return place
        return 0

    def _holds_data(self, start: int, end: int) -> bool:
        return any(self._sort(row[0]) == "number" or row in self._rows[end:] for row in self._rows[start:end])

    def _is_caption(self, place: int) -> bool:
        """Whether a row above a table without a header is surely not a row of it with cells lost."""
        row = self._rows[place]
        if row[0].startswith(("#", "%", "|", "//")):
            return True
        few = filled_width(row) == 1 or (len(row) != self._width and 3 * len(row) <= self._width)
        return few and self._sort(row[0]) == "text" and all(row[0] != other[0] for other in self._rows[place + 1 :])

    def _names_known(self, row: Row) -> bool:
        if not self._given and not self._trained:
            return False
        keys = {column_key(cell) for cell in row}
        if self._given:
            return self._given <= keys
        return 2 * len(keys & self._trained) > min(len(self._trained), max(len(row), self._used))

    def _profile(self, place: int) -> "_Profile":
        row = self._rows[place]
        below = [other for other in self._rows[place + 1 :] if self._reaches(other) and other != row]
        profile = _Profile(below)
        for column in self._columns:
            cell = row[column] if column < len(row) else ""
            cells = Counter(other[column] for other in below)
            sorts: Counter[str] = Counter()
            for value, count in cells.items():
                sorts[self._sort(value)] += count
            sort = self._sort(cell)
            profile.new_words += sort == "text" and cell[0].isalpha() and cell not in cells
            if sort == "missing":
                profile.gaps += cell != ""
            elif sort == "text" and cell in cells:
                profile.recurring += 1
            elif sort == "number":
                profile.numbers.append(column)
            elif sorts["number"] > sorts["text"]:
                profile.above_numbers += 1
            elif sorts["text"]:
                profile.above_categories += 4 * len(cells) <= len(below)
        # A twin further down is a repeated header if it stands among numbers, and otherwise shows a row of data.
        profile.recurring += not profile.above_numbers and row in self._rows[place + 1 :]
        return profile

    def _is_header(self, place: int) -> bool:
        row = self._rows[place]
        if self._names_known(row):
            return True
        profile = self._profile(place)
        plenty = len(profile.below) >= _ENOUGH_ROWS
        if self._expected.trained and not plenty:
            return self._expected.trained_numbers and profile.above_numbers > 0 and not profile.numbers
        if profile.above_numbers > len(profile.numbers) + profile.recurring:
            return True
        if profile.numbers:
            return not profile.recurring and _numbers_are_names(row, profile)
        if profile.above_numbers and profile.new_words >= max(profile.recurring, 1):
            return True
        return not (profile.recurring or profile.gaps)

    def _names_answers(self, place: int) -> bool:
        """SurveyMonkey has a second row, which names each question's answers."""
        above, row, *below = self._rows[place - 1 :]
        if column_key(above[0]) == "respondentid" and not row[0]:
            return True
        return sum(cell in _ANSWERS for cell in row) > 1 and all(map(_ANSWERS.isdisjoint, below))

    def _best_header(self, top: int) -> tuple[int, int]:
        """Of several rows of words, as with group names above and units below, the one that names the columns."""
        end = top + 1
        while end < min(top + 4, len(self._rows) - 1) and self._reaches(self._rows[end]):
            profile = self._profile(end)
            # One text among numbers may be a damaged row of data, which must be refused rather than dropped.
            words = profile.above_numbers > 1 or self._names_known(self._rows[end])
            is_survey = end == top + 1 and self._names_answers(end)
            if profile.numbers or not (is_survey or (words and not profile.recurring)):
                break
            end += 1
        best = max(range(top, end), key=lambda at: (self._names_known(self._rows[at]), len({*self._rows[at]} - {""})))
        return best, end


@dataclass
class _Profile:
    """How the cells of one row compare with the columns below them."""

    below: list[Row]
    numbers: list[int] = field(default_factory=list)  # The columns in which the row has a number.
    above_numbers: int = 0  # Texts above a column of numbers.
    above_categories: int = 0  # Texts that are new to a column of few values.
    new_words: int = 0  # Texts that start with a letter and are new to their column.
    recurring: int = 0
    gaps: int = 0  # Marks of a missing value.


def _numbers_are_names(row: Row, profile: _Profile) -> bool:
    """Whether a row's numbers name columns, as years, wavelengths and pandas' 0, 1, 2 do."""

    def steps(cells: Row) -> list[float]:
        if not all(is_plain(cells[column]) for column in profile.numbers):
            return [0]
        return [float(cells[right]) - float(cells[left]) for left, right in pairwise(profile.numbers)]

    if profile.above_categories and profile.above_categories + profile.above_numbers > 1:
        return True
    if row == ["", *map(str, range(len(row) - 1))] and all(other[0] for other in profile.below):
        return True
    own = steps(row)
    if not own or min(own) <= 0 or (len(own) < 2 and not profile.above_numbers):
        return False
    if 2 * sum(min(steps(other)) > 0 for other in profile.below) >= len(profile.below):
        return False
    if profile.above_categories:
        return True
    fractions = any("." in other[column] for other in profile.below for column in profile.numbers)
    counting = all(row[column].isdigit() for column in profile.numbers) and (own.count(1) == len(own) or len(own) > 5)
    return counting and (fractions or len(own) >= 5 or profile.above_numbers > 0)
