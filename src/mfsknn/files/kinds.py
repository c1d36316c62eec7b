"""Deciding what kind a column is, and converting it to that kind."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeAlias, TypeVar

import numpy as np
import pandas as pd

from mfsknn.files.dates import is_date, parse_dates
from mfsknn.files.grid import Block, Grid, Texts
from mfsknn.files.layout import Feature
from mfsknn.files.numbers import NO_NUMBER, is_number, parse_numbers
from mfsknn.files.options import AmbiguousValue
from mfsknn.options import option
from mfsknn.table.spelling import canonical_code, is_plain, usual_spelling
from mfsknn.words import quote

Values: TypeAlias = np.ndarray | pd.Categorical
Result = TypeVar("Result")
# Enough distinct values to tell what a column mostly holds.
_PROBE = 2000
# Spreadsheet errors, and what people type where they have no number.
_PLACEHOLDER = re.compile(r"#[A-Z/0]+[!?]|[-.\u2013\u2014]+|n\.a\.")


def for_each_column(
    grid: Grid, block: Block, columns: Iterable[int], job: Callable[[int], Result]
) -> dict[int, Result]:
    """Run a conversion on each column. An ambiguous one waits, since a later one may show the file's convention."""
    columns = list(columns)
    results, waiting = {}, []
    for column in columns:
        try:
            results[column] = job(column)
        except AmbiguousValue:
            waiting.append(column)
    for column in waiting:
        try:
            results[column] = job(column)
        except AmbiguousValue as doubt:
            texts = block.texts(column)
            row, _ = texts.first(texts.among({doubt.value}))
            raise grid.fault(block, row, column, f"{quote(doubt.value)} {doubt}") from None
    return {column: results[column] for column in columns}


def decide_kind(grid: Grid, block: Block, column: int, declared: str | None) -> str | None:
    """One of KINDS, or None if the column is wholly missing. `declared` is "numeric", "categorical" or None."""
    cells = block.columns[column]
    if not isinstance(cells, Texts):
        if np.isnan(cells[0]) and np.isnan(cells).all():
            return None
        return "date" if cells.dtype.kind == "M" else "numeric"
    if declared == "categorical":
        values = [value for value in cells.values if value not in grid.conventions.missing]
        numbers = [value for value in values if value.lower() not in NO_NUMBER]
        coded = numbers and all(is_plain(canonical_code(value, grid.conventions.decimal)) for value in numbers)
        return "coded" if coded else "categorical" if values else None
    present = np.flatnonzero(~_gaps(grid, cells))
    if not len(present):
        return None
    present = present[:: max(1, len(present) // _PROBE)]
    probe = [cells.values[place] for place in present]
    dates, numbers_found = (np.array([test(value) for value in probe]) for test in (is_date, is_number))
    kind, fitting = ("date", dates) if dates.sum() > numbers_found.sum() else ("numeric", numbers_found)
    if declared == "numeric" or (fitting.any() and _is_measured(probe, fitting, cells.counts[present])):
        return kind
    return "categorical"


def _is_measured(values: list[str], fitting: np.ndarray, counts: np.ndarray) -> bool:
    """Whether a column is numbers or dates, if perhaps with stray texts, rather than codes of which some are digits."""
    numbers, texts = int(fitting.sum()), int((~fitting).sum())
    share = counts[fitting].sum() / counts.sum()
    if not texts:
        # Quantities in several units, such as "1 year" and "2 years", are categories while they are few.
        words = {value.rpartition(" ")[2] for value in values if value[-1].isalpha()}
        return len(words) < 2 or numbers > 20 or any(is_plain(value) or is_date(value) for value in values)
    if numbers > 1 and all(fits or _PLACEHOLDER.fullmatch(value) for value, fits in zip(values, fitting, strict=True)):
        return True
    if numbers > 10:
        return bool(share >= 0.9 or (texts <= 5 and numbers > 4 * texts))
    # Few values, as in 2, 3, 4, "5more": the texts are strays only if they are rare, or the numbers have fractions.
    fractions = any("." in canonical_code(value, ",") for value, fits in zip(values, fitting, strict=True) if fits)
    rare = counts[~fitting].max() == 1 and texts <= 2
    return bool(share >= 0.98 or (share > 0.5 and (rare or (fractions and texts <= 2))))


def convert(grid: Grid, block: Block, column: int, kind: str, unit: str | None = None) -> tuple[Feature, Values]:
    """The column's values. `unit` is that of the training file, or None when this is the training file."""
    cells = block.columns[column]
    if kind in ("categorical", "coded"):
        return Feature(column, kind), categories(grid, block.texts(column), coded=kind == "coded")
    if isinstance(cells, Texts):
        values, found = _measurements(grid, block, column, kind, unit)
    elif (cells.dtype.kind == "M") == (kind == "date"):
        values, found = cells, ""
    elif np.isnan(cells).all():
        values, found = np.full(block.rows, None, dtype="datetime64[us]" if kind == "date" else np.float64), ""
    else:
        wanted = "dates" if kind == "date" else "numbers"
        raise grid.fault(block, int(np.argmin(np.isnan(cells))), column, f"the training file has {wanted} here")
    if kind == "numeric" and np.isinf(values).any():
        row = int(np.argmax(np.isinf(values)))
        raise grid.fault(
            block, row, column, "infinity has no distance to other values; write a number, or ? for missing"
        )
    # A bare 12 may be taken for 12 kg, but 12% is saved as 0.12 by some programs and as 12 by others.
    if unit == "%" and not found and not np.isnan(values).all():
        raise grid.fault(
            block, int(np.argmin(np.isnan(values))), column, "the training file has % signs here; add them"
        )
    return Feature(column, kind, found), values


def _gaps(grid: Grid, texts: Texts) -> np.ndarray:
    missing = grid.conventions.missing
    return np.array([value in missing or (len(value) < 5 and value.lower() in NO_NUMBER) for value in texts.values])


def _measurements(grid: Grid, block: Block, column: int, kind: str, unit: str | None) -> tuple[np.ndarray, str]:
    texts = block.texts(column)
    gaps = _gaps(grid, texts)
    present = ["" if gap else value for value, gap in zip(texts.values, gaps.tolist(), strict=True)]
    found = ""
    if kind == "date":
        values = parse_dates(present, grid.conventions)
        strays = np.isnat(values) & ~gaps
    else:
        values, units = parse_numbers(present, grid.conventions)
        tally: Counter[str] = Counter()
        for place in np.flatnonzero(~np.isnan(values)).tolist():
            tally[units[place]] += texts.counts[place]
        found = max(tally, key=tally.__getitem__, default="")
        if unit is not None and found not in ("", unit):
            found = unit
        strays = (np.isnan(values) | (np.array(units, dtype=object) != found)) & ~gaps
    if strays.any():
        row, value = texts.first(strays)
        raise grid.fault(block, row, column, _stray(grid, value, kind, found, column, row, in_training=unit is None))
    return values[texts.codes], found


def _stray(grid: Grid, value: str, kind: str, unit: str, column: int, row: int, in_training: bool) -> str:
    cure = f"use {option('categorical', [column])} or {option('ignore', [column])}"
    cure = cure if in_training else "train without this column"
    if kind == "date" and is_date(value):
        order = grid.conventions.date_order
        reading = f" in the order {order} ({option('date_order')})" if order else ""
        return f"{quote(value)} is not a possible date{reading}; mend it, or {cure}"
    wanted = "dates" if kind == "date" else f"numbers in {unit}" if unit else "numbers"
    if kind == "numeric" and is_number(value) and ("," in value or "." in value) and value[-1].isdigit() and not unit:
        wanted += f" with the decimal mark {grid.conventions.decimal!r} ({option('decimal')})"
    cures = f"mend it, call it missing with {option('missing')}, or {cure}"
    if in_training and row == 0 and not grid.header:
        cures += f" ({option('header', True)} if it is a name)"
    return f"{quote(value)} in a column of {wanted}; {cures}"


def categories(grid: Grid, texts: Texts, coded: bool) -> pd.Categorical:
    """With one spelling for each value, whichever program saved it, and the categories in sorted order."""
    missing, decimal = grid.conventions.missing, grid.conventions.decimal

    def spelled(value: str) -> str:
        if value in missing or (coded and value.lower() in NO_NUMBER):
            return ""
        return canonical_code(usual_spelling(value), decimal) if coded else usual_spelling(value)

    values = list(map(spelled, texts.values))
    names = sorted(set(values) - {""})
    places = {name: place for place, name in enumerate(names)}
    codes = np.array([places.get(value, -1) for value in values], dtype=np.min_scalar_type(-len(names) - 1))
    return pd.Categorical.from_codes(codes.take(texts.codes), pd.Index(names, dtype=str), validate=False)
