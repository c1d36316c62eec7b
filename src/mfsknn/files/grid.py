"""What every file format is reduced to: blocks of columns whose meaning is not yet decided."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from mfsknn.files.options import Conventions, Options, column_key
from mfsknn.table.spelling import PADDING
from mfsknn.words import listed, quote

_NEEDS_QUOTES = re.compile(r'["\r\n]')


@dataclass
class Texts:
    """A column as its distinct texts and one code a row, so that each text is inspected once."""

    codes: np.ndarray
    values: list[str]

    @classmethod
    def of(cls, cells: Any) -> "Texts":
        """From a sequence or pandas column of str, where None and NaN are empty cells."""
        if isinstance(getattr(cells, "dtype", None), pd.CategoricalDtype):
            codes, values = cells.array.codes, cells.array.categories
        else:
            codes, values = pd.factorize(np.asarray(cells, dtype=object))
        texts = cls(codes, values.tolist())
        if (codes < 0).any():
            texts = cls(np.where(codes < 0, np.int32(len(values)), codes), [*texts.values, ""])
        return texts.renamed([value.strip(PADDING) for value in texts.values])

    def renamed(self, values: list[str]) -> "Texts":
        """With other texts in place of the present ones; those that become equal are merged."""
        if values == self.values and values.count("") < 2:
            return self
        places: dict[str, int] = {}
        codes = np.array([places.setdefault(value, len(places)) for value in values], dtype=np.intp)
        return Texts(self.codes if len(places) == len(values) else codes[self.codes], list(places))

    def __getitem__(self, rows: np.ndarray) -> "Texts":
        used, codes = np.unique(self.codes[rows], return_inverse=True)
        return Texts(codes, [self.values[code] for code in used])

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.codes, minlength=len(self.values))

    def among(self, texts: Collection[str]) -> np.ndarray:
        """For each distinct value, whether it is one of `texts`."""
        return np.array([value in texts for value in self.values], dtype=bool)

    def cells(self, missing: Collection[str] = ()) -> np.ndarray:
        """One str a row, or None for the texts in `missing`."""
        return np.array([None if value in missing else value for value in self.values], dtype=object)[self.codes]

    def first(self, flagged: np.ndarray) -> tuple[int, str]:
        """The first row that holds one of the flagged values, and its text."""
        row = int(np.argmax(flagged[self.codes]))
        return row, self.values[self.codes[row]]


# An array is float64 or datetime64: the parser or the file's own types have converted it already.
Cells = Texts | np.ndarray


@dataclass
class Block:
    """Consecutive rows. `locate` turns a row's position in the block into words such as "line 12"."""

    columns: list[Cells]
    rows: int
    locate: Callable[[int], str]

    def texts(self, column: int) -> Texts:
        cells = self.columns[column]
        assert isinstance(cells, Texts), "the column must be requested as text"
        return cells

    def only(self, keep: np.ndarray) -> "Block":
        rows = np.flatnonzero(keep)
        return Block([cells[rows] for cells in self.columns], len(rows), lambda row: self.locate(int(rows[row])))


class Grid(ABC):
    """An open file whose table has been found."""

    separator = ","

    def __init__(self, name: str, options: Options) -> None:
        self.name = name
        self.conventions = Conventions(options.decimal, options.date_order, options.missing)
        self.header: list[str] | None = None
        self.width = 0
        # Nameless columns at the right that look empty, as a separator at each line's end makes.
        self.spare = 0
        self.declared_categorical: set[int] = set()
        self.declared_numeric: set[int] = set()
        self.notes: list[str] = []

    @abstractmethod
    def blocks(self, as_text: Collection[int], rows: int | None) -> Iterator[Block]:
        """Blocks of at most `rows` rows, or all rows in one. The columns in `as_text` come as Texts."""

    def whole(self, as_text: Collection[int]) -> Block:
        blocks = list(self.blocks(as_text, None))
        if not blocks:
            raise self.no_rows()
        return blocks[0]

    def no_rows(self) -> ValueError:
        return ValueError(f"{self.name} has {'a header but ' if self.header else ''}no rows of data")

    def cells(self) -> np.ndarray:
        """Every cell as the file spells it, in an object array of rows by columns."""
        block = self.whole(range(self.width))
        return np.column_stack([block.texts(column).cells() for column in range(self.width)])

    def line(self, row: Sequence[str]) -> str:
        """One row of delimited text."""
        separator = "," if self.separator == " " else self.separator
        line = separator.join(row)
        if line.count(separator) >= len(row) or _NEEDS_QUOTES.search(line):
            special = frozenset(f'{separator}"\r\n')
            line = separator.join(
                cell if special.isdisjoint(cell) else '"' + cell.replace('"', '""') + '"' for cell in row
            )
        return line + "\n"

    def lines(self, cells: np.ndarray) -> Iterator[str]:
        """Rows of cells under this file's header, as text that reads back as this file does."""
        if self.header:
            yield self.line(self.header)
        yield from (self.line(row.tolist()) for row in cells)

    @cached_property
    def names(self) -> list[str]:
        """Unique names: a column without one takes its number, and a repeated name gets a suffix."""
        names: dict[str, None] = {}
        for number, given in enumerate(self.header or [""] * self.width):
            name = given or str(number)
            while name in names:
                name = f"{name}.{number}"
            names[name] = None
        return list(names)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {name: number for number, name in enumerate(self.names)}

    @cached_property
    def _loose_numbers(self) -> dict[str, list[int]]:
        numbers: dict[str, list[int]] = {}
        for number, name in enumerate(self.names):
            numbers.setdefault(column_key(name), []).append(number)
        return numbers

    def named(self, name: str) -> int | None:
        """The column with this name, or else the only one that differs from it in case and spacing alone."""
        if name in self._numbers:
            return self._numbers[name]
        alike = self._loose_numbers.get(column_key(name), [])
        return alike[0] if len(alike) == 1 else None

    def find(self, column: int | str) -> int:
        """The number of a column that the user gave by number or by name."""
        if isinstance(column, bool) or not isinstance(column, int | np.integer | str):
            raise TypeError(f"a column is given by its number or its name, not by {column!r}")
        width = self.width - self.spare
        if not isinstance(column, str) and -width <= column < self.width:
            return int(column) + (width if column < 0 else 0)
        number = self.named(str(column))
        if number is not None:
            return number
        choice = f"give a number from 0 to {width - 1}, or -1 for the last"
        if self.header:
            choice += f", or a name: {listed(list(map(quote, self.names[:width])), 8)}"
        raise ValueError(f"{self.name} has no column {quote(column) if isinstance(column, str) else column}; {choice}")

    def describe(self, column: int) -> str:
        return f"column {column} ({quote(self.names[column])})" if self.header else f"column {column}"

    def fault(self, block: Block, row: int, column: int, problem: str) -> ValueError:
        return ValueError(f"{self.name}, {block.locate(row)}, {self.describe(column)}: {problem}")
