"""What each column is, decided on the training rows, and rows encoded accordingly."""

from dataclasses import dataclass, field, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd

from mfsknn.arrays import Array
from mfsknn.options import option
from mfsknn.table.assembly import Coded, Encoded, assembled
from mfsknn.table.cells import Categories, Cells, Dates
from mfsknn.table.clocks import FORMS, clock_text
from mfsknn.table.columns import Columns
from mfsknn.table.respelling import as_the_reader_spells
from mfsknn.table.texts import StrayText, as_dates, as_numbers, kind_of
from mfsknn.table.vocabulary import Vocabulary
from mfsknn.words import quote

LARGEST_NUMBER = 1e150  # squares of differences must fit float64
MOST_CATEGORIES = 4_000_000  # codes must stay distinct in float32
MOST_COLUMNS = 1_000_000


@dataclass(frozen=True)
class Schema:
    """Encoded rows are float64: numbers as they are, dates in seconds, categories as codes, NaN for missing."""

    width: int
    names: tuple[str, ...] | None
    categories: dict[int, Vocabulary]  # by column number
    dates: frozenset[int]
    clocks: dict[int, str] = field(default_factory=dict)  # the form of each column of times, which are seconds

    @classmethod
    def fit(cls, table: Any, categorical_features: Any, threads: int) -> tuple["Schema", Encoded]:
        columns = Columns.of(table)
        rows, width = columns.shape
        if rows == 0 or width == 0:
            noun = "sample(s)" if width else "feature(s)"
            raise ValueError(f"Found array with 0 {noun} (shape={(rows, width)}) while a minimum of 1 is required.")
        if width > MOST_COLUMNS:
            raise ValueError(f"The table has {width:,} columns; the limit is {MOST_COLUMNS:,}.")
        declared = _declared(categorical_features, columns.names, width)
        schema = cls(width, columns.names, dict.fromkeys(declared, Vocabulary()), frozenset())
        return schema._learn(columns, np.ones(width, bool), threads)

    @property
    def categorical(self) -> Array:
        marks = np.zeros(self.width, bool)
        marks[list(self.categories)] = True
        return marks

    def name_of(self, position: int) -> str:
        return self.names[position] if self.names else f"x{position}"

    def encode(self, table: Any, blank: Array, threads: int = 1) -> Array:
        """Rows to predict. A category unseen in training becomes -1. A `blank` column may hold anything."""
        columns = self._matching(table)
        for position in [at for at in columns.others if blank[at] and at not in self.categories]:
            columns.others[position] = np.full(columns.shape[0], np.nan)
        return self._fill(columns, _read_categories(columns, self.categories), threads).values

    def extended(self, table: Any, blank: Array) -> tuple["Schema", Array]:
        """Rows to add, and the schema with their new categories. Columns still `blank` take their kind from them."""
        schema, encoded = self._learn(self._matching(table), blank, 1)
        return schema, encoded.values

    def as_read_from_a_file(self, table: Any) -> Columns:
        """Rows for a model whose own came through the file reader."""
        columns = self._matching(table)
        for position, column in columns.others.items():
            if isinstance(column, Categories):
                columns.others[position] = as_the_reader_spells(column, self.categories.get(position))
        return columns

    def decode(self, values: Array) -> pd.DataFrame:
        """Encoded training rows with their original values; categories and times come back as text."""
        frame = pd.DataFrame(values, columns=[self.name_of(position) for position in range(self.width)], copy=True)
        for position, vocabulary in self.categories.items():
            codes = np.nan_to_num(values[:, position], nan=-1).astype(np.int64)
            frame.isetitem(position, np.array([*vocabulary.texts, None], object)[codes])
        for position in self.dates:
            frame.isetitem(position, pd.to_datetime((values[:, position] * 1e6).round(), unit="us"))
        for position, form in self.clocks.items():
            times = values[:, position].tolist()
            frame.isetitem(position, [None if np.isnan(time) else clock_text(time, form) for time in times])
        return frame

    def without_unused(self, values: Array) -> "Schema":
        """Forget the categories that only removed rows had. Codes stay as they are."""
        return replace(self, categories={at: own.without_unused(values[:, at]) for at, own in self.categories.items()})

    def compacted(self, values: Array, fixed: int) -> "Schema":
        """Give up the codes from `fixed` on that `values` don't use, and renumber the others in place."""
        categories = {}
        for position, vocabulary in self.categories.items():
            categories[position], values[:, position] = vocabulary.compacted(values[:, position], fixed)
        return replace(self, categories=categories)

    def _matching(self, table: Any) -> Columns:
        columns = Columns.of(table)
        if columns.shape[1] != self.width:
            raise ValueError(f"X has {columns.shape[1]} features, but the model is expecting {self.width}.")
        return columns

    def _learn(self, columns: Columns, undecided: Array, threads: int) -> tuple["Schema", Encoded]:
        categories, dates, clocks = dict(self.categories), set(self.dates), dict(self.clocks)
        for position, cells in columns.others.items():
            if undecided[position] and position not in categories:
                kind = kind_of(cells) if isinstance(cells, Categories) else "dates" if isinstance(cells, Dates) else ""
                if kind == "dates":
                    dates.add(position)
                elif kind == "categories":
                    categories[position] = Vocabulary()
                elif kind in FORMS:
                    clocks[position] = kind
        read = _read_categories(columns, categories)
        for position, column in read.items():
            categories[position] = categories[position].extended(column.texts)
            if len(categories[position].texts) > MOST_CATEGORIES:
                raise ValueError(f"Column {self.name_of(position)!r} has over {MOST_CATEGORIES:,} categories. Drop it.")
        schema = Schema(self.width, self.names, categories, frozenset(dates), clocks)
        return schema, schema._fill(columns, read, threads)

    def _fill(self, columns: Columns, read: dict[int, Categories], threads: int) -> Encoded:
        filled: dict[int, Array | Coded] = {
            position: Coded(np.array([*self.categories[position].codes_of(column.texts), np.nan]), column.codes)
            for position, column in read.items()
        }
        filled |= {at: self._numbers(at, cells) for at, cells in columns.others.items() if at not in read}
        places = np.delete(np.arange(self.width), list(columns.others)) if columns.others else None
        encoded = assembled(columns.numbers, places, filled, self.width, threads)
        self._check_dates(columns, encoded.extremes)
        if (np.abs(encoded.extremes) > LARGEST_NUMBER).any():
            row, position = np.argwhere(np.abs(encoded.values) > LARGEST_NUMBER)[0]
            raise ValueError(
                f"Input contains infinity or a value too large: {encoded.values[row, position]} in row {row}, column "
                f"{self.name_of(position)!r}. Give a number within ±{LARGEST_NUMBER}, or mark it as missing."
            )
        return encoded

    def _check_dates(self, columns: Columns, extremes: Array) -> None:
        """Dates are encoded as numbers, so either would pass for the other."""
        arriving = {position for position, cells in columns.others.items() if isinstance(cells, Dates)}
        for position in self.dates ^ arriving:
            is_text = position in self.categories or isinstance(columns.others.get(position), Categories)
            if not is_text and not np.isnan(extremes[0, position]):
                held, given = ("dates", "numbers") if position in self.dates else ("numbers", "dates")
                raise ValueError(f"Column {self.name_of(position)!r} held {held} in training, but has {given} here.")

    def _numbers(self, position: int, cells: Cells) -> Array | Coded:
        """Numbers and dates may also arrive as text, booleans or a categorical dtype."""
        if not isinstance(cells, Categories):
            return cells.seconds if isinstance(cells, Dates) else cells
        is_date, form = position in self.dates, self.clocks.get(position)
        try:
            return Coded(
                np.append(as_dates(cells.texts) if is_date else as_numbers(cells.texts, form), np.nan), cells.codes
            )
        except StrayText as stray:
            kind, how = (
                ("dates", " with pandas.to_datetime") if is_date else (f"times as {form}" if form else "numbers", "")
            )
            text = quote(str(stray))
            raise ValueError(
                f"Column {self.name_of(position)!r} holds {kind}, but the text {text} can't be taken for one. Convert "
                f"it{how}, mark it as missing, or fit with the column in {option('categorical_features')}."
            ) from None


def _read_categories(columns: Columns, vocabularies: dict[int, Vocabulary]) -> dict[int, Categories]:
    read = {position: columns.categories(position) for position in vocabularies}
    for position, column in read.items():
        if column.has_numbers and not column.is_loose and vocabularies[position].texts:
            read[position] = column._replace(texts=list(map(vocabularies[position].spelling_of, column.texts)))
    return read


def _declared(features: Any, names: tuple[str, ...] | None, width: int) -> list[int]:
    """The columns named, numbered or masked as categorical, beyond those that hold text."""
    if features is None or (isinstance(features, str) and features in ("auto", "all")):
        return list(range(width)) if features == "all" else []
    if isinstance(features, str) or not np.iterable(features):
        raise ValueError(f"categorical_features must be 'auto', 'all' or a list of columns, not {features!r}.")
    listed = list(features)
    if listed and all(isinstance(feature, bool | np.bool_) for feature in listed):
        if len(listed) != width:
            raise ValueError(f"categorical_features is a mask of {len(listed)} values for {width} columns.")
        return np.flatnonzero(listed).tolist()
    positions = {name: position for position, name in enumerate(names or ())}
    for feature in listed:
        if feature not in positions and not (isinstance(feature, Integral) and -width <= int(feature) < width):
            raise ValueError(f"categorical_features names {feature!r}, which is not a column of X.")
    return sorted({positions[feature] if feature in positions else int(feature) % width for feature in listed})
