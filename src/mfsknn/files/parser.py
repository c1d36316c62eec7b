"""Rows of delimited text to columns, by pandas' C parser on several threads."""

import io
import os
import re
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from itertools import chain, islice, pairwise
from typing import Any

import numpy as np
import pandas as pd

from mfsknn.files.codes import may_be_codes
from mfsknn.files.grid import Cells, Texts
from mfsknn.files.heading import Expected
from mfsknn.files.numbers import decimal_evidence, is_number
from mfsknn.files.options import Conventions
from mfsknn.table.spelling import NO_NUMBER

_COMMON_GAPS = frozenset({"NA", "N/A", "#N/A", "NaN", "nan", "NULL", "null", "None", "\\N"})
_LINE_END = re.compile(rb"\n")
_PIECE_BYTES, _PIECE_BYTES_PER_COLUMN = 8 << 20, 8 << 10
_MOST_THREADS = 4
_TELLING_COLUMNS = 400
# From version 3.1 pandas rounds correctly by itself, and deprecates the option.
_EXACT = {} if tuple(map(int, pd.__version__.split(".")[:2])) >= (3, 1) else {"float_precision": "round_trip"}


class Parser:
    """Guesses from the first rows which columns hold text. A wrong guess costs time only."""

    def __init__(
        self, sample: list[list[str]], width: int, separator: str, conventions: Conventions, expected: Expected
    ) -> None:
        self._width, self._conventions = width, conventions
        self._types: dict[int, Any] = {}
        self._gaps = set(conventions.missing)
        self._marked: dict[int, list[str]] = {}  # By column that may hold numbers, some cells with a point or comma.
        for column, cells in enumerate(zip(*sample, strict=True)):
            distinct = set(cells) - self._gaps
            odd = [] if _all_floats(distinct) else [cell for cell in distinct if not is_number(cell)]
            self._gaps.update(cell for cell in odd if cell.lower() in NO_NUMBER)
            words = set(odd) - self._gaps
            if 2 * len(words) < len(distinct - self._gaps) and len(self._marked) < _TELLING_COLUMNS:
                marked = list(islice((cell for cell in cells if "." in cell or "," in cell), 50))
                if marked:
                    self._marked[column] = marked
            if words:
                self._types[column] = "category" if 2 * len(distinct) < len(cells) else object
        if width < 1000:  # The parser prepares these anew for each column.
            self._gaps |= _COMMON_GAPS
        self._separator, self._expected = separator, expected

    def _settle_decimal(self, as_text: Collection[int]) -> None:
        """By the first rows of the columns that are wanted as numbers. Later rows may still do it."""
        conventions, columns = self._conventions, [cells for at, cells in self._marked.items() if at not in as_text]
        telling = [cells for cells in columns if not may_be_codes(cells)]
        conventions.decimal, doubtful = decimal_evidence(chain(*telling))
        conventions.usual_decimal = _usual_decimal(self._separator, doubtful or "", self._expected)
        if conventions.decimal is None and doubtful:
            # Doubtful commas wait for a cell that shows the mark, unless codes could pose as one.
            if conventions.usual_decimal and ("," not in doubtful or len(telling) < len(columns)):
                conventions.decimal = conventions.usual_decimal
            else:
                self._types = dict.fromkeys(range(self._width), object)

    def parse(self, content: memoryview, separator: str, as_text: Collection[int], check: bool) -> list[Cells] | None:
        """The columns, or None if the rows aren't even. Unless they are known to be, ask for the `check`."""
        if self._conventions.decimal is None:
            self._settle_decimal(as_text)
        size = max(_PIECE_BYTES, _PIECE_BYTES_PER_COLUMN * self._width)
        ends = (_LINE_END.search(content, start) for start in range(size, len(content) - size // 2, size))
        cuts = sorted({0, len(content), *(end.end() for end in ends if end)})
        types = dict.fromkeys(as_text, object) | self._types
        pieces = [content[start:end] for start, end in pairwise(cuts)]
        columns = self._parse_pieces(pieces, separator, types, check)
        if columns is None and len(pieces) > 1:
            # A cut inside a quoted cell fails the piece before it.
            return self._parse_pieces([content], separator, types, check)
        return columns

    def _parse_pieces(
        self, pieces: list[memoryview], separator: str, types: dict[int, Any], check: bool
    ) -> list[Cells] | None:
        def first_pass(piece: memoryview) -> list[Cells] | None:
            return self._parse_piece(bytes(piece), separator, types, check)

        with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as pool:
            parts = [part for part in pool.map(first_pass, pieces) if part is not None]
            if not parts or len(parts) < len(pieces):
                return None
            texts = {at for part in parts for at, cells in enumerate(part) if isinstance(cells, Texts)}
            for piece, part in zip(pieces, parts, strict=True):
                late = [column for column in texts if not isinstance(part[column], Texts)]
                for column, cells in self._texts(bytes(piece) if late else b"", separator, late).items():
                    part[column] = cells
            return parts[0] if len(parts) == 1 else list(pool.map(_joined, zip(*parts, strict=True)))

    def _parse_piece(self, content: bytes, separator: str, types: dict[int, Any], check: bool) -> list[Cells] | None:
        if b"\0" in content:  # The parser would cut a cell short there.
            return None
        gaps = list(self._gaps)
        try:
            by_column = {column: gaps for column in range(self._width) if column not in types}
            frame = self._read(content, separator, dtype=types, na_values=by_column if types else gaps)
        except (pd.errors.ParserError, pd.errors.EmptyDataError, OverflowError):
            return None
        if frame.shape[1] != self._width:
            return None
        found = {column: _as_parsed(cells, column in types) for column, cells in frame.items()}
        if self._conventions.decimal is None and b"." in content:
            # The first rows showed no mark, so what a point means is still open. Gaps, too, make a column float.
            floats = {column: cells for column, cells in frame.items() if cells.dtype.kind == "f"}
            if separator == ";":
                found |= dict.fromkeys(floats)
            elif any(not cells.hasnans or (cells % 1).any() for cells in floats.values()):
                self._conventions.decimal = "."  # It has been read as one, so no later cell may say otherwise.
        again = self._texts(content, separator, [column for column, cells in found.items() if cells is None])
        columns = [again[column] if cells is None else cells for column, cells in found.items()]
        return columns if not check or _is_even(columns, content, separator) else None

    def _texts(self, content: bytes, separator: str, columns: list[int]) -> dict[int, Texts]:
        frame = self._read(content, separator, dtype=object, usecols=columns, na_filter=False) if columns else {}
        return {column: Texts.of(cells) for column, cells in frame.items()}

    def _read(self, content: bytes, separator: str, **options: Any) -> pd.DataFrame:
        # Skipping spaces slows the parser by a third, and only a quote after a space can't be read without it.
        padded = b'"' in content or f"{separator} ".encode() in content[:10_000]
        return pd.read_csv(
            io.BytesIO(content),
            sep=r"\s+" if separator == " " else separator,
            header=None,
            skipinitialspace=padded,
            keep_default_na=False,
            low_memory=False,
            decimal=self._conventions.decimal or ".",
            **_EXACT,
            **options,
        )


def _usual_decimal(separator: str, doubtful: str, expected: Expected) -> str | None:
    """The mark to assume where no cell shows it. `doubtful` is a cell such as 1,234, if the first rows have one."""
    if expected.is_workbook:
        return "."
    trained = expected.trained_decimal
    if trained and (separator == expected.trained_separator or (trained == "," and "," in doubtful)):
        return trained
    if separator == ";":  # It goes with decimal commas, where 1.234 may be a whole number.
        return None if trained == "." and "," in doubtful else trained
    return "." if separator == "," or "." in doubtful else trained


def _as_parsed(cells: pd.Series, text: bool) -> Cells | None:
    """None where the parser lost the spelling: it takes NA for a gap, True for a truth value, 01 for category 1."""
    if not text:
        return cells.to_numpy(np.float64) if cells.dtype.kind in "fiu" else None
    spelled = cells.dtype == object or cells.array.categories.inferred_type == "string"
    return Texts.of(cells) if spelled else None


def _joined(parts: tuple[Any, ...]) -> Cells:
    if not isinstance(parts[0], Texts):
        return np.concatenate(parts)
    codes, values = pd.factorize(np.array([value for part in parts for value in part.values], dtype=object))
    codes = codes.astype(np.min_scalar_type(-len(values) - 1))
    starts = np.cumsum([0, *(len(part.values) for part in parts[:-1])])
    rows = [codes[start:].take(part.codes) for start, part in zip(starts, parts, strict=True)]
    return Texts(np.concatenate(rows), values.tolist())


def _is_even(columns: list[Cells], content: bytes, separator: str) -> bool:
    """Whether surely no row is blank or short. The parser refuses long rows, but pads short ones without a word."""
    blank = _empty(columns[-1])
    if not blank.any() or separator == " ":
        return not blank.any()
    separators = (len(columns) - 1) * len(blank)
    for cells in columns:
        blank = blank & _empty(cells) if blank.any() else blank
        if isinstance(cells, Texts) and any(inside := [value.count(separator) for value in cells.values]):
            separators += int(cells.counts @ inside)
    return not blank.any() and np.count_nonzero(np.frombuffer(content, np.uint8) == ord(separator)) == separators


def _empty(cells: Cells) -> np.ndarray:
    return cells.among({""})[cells.codes] if isinstance(cells, Texts) else np.isnan(cells)


def _all_floats(cells: Collection[str]) -> bool:
    try:
        list(map(float, cells))
    except ValueError:
        return False
    return True
