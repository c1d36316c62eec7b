"""Deciding what kind a column is, and converting it to that kind."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import TypeAlias, TypeVar

import numpy as np
import pandas as pd

from mfsknn.files.codes import are_codes
from mfsknn.files.grid import Block, Grid, Texts
from mfsknn.files.layout import Feature
from mfsknn.files.numbers import is_number, parse_numbers
from mfsknn.files.options import AmbiguousValue
from mfsknn.options import option
from mfsknn.table.clocks import FORMS, is_clock, may_be_ratios
from mfsknn.table.dates import DateTexts, is_date
from mfsknn.table.spelling import NO_NUMBER, canonical_code, is_flagged, is_gap, is_plain, usual_spelling
from mfsknn.words import quote

Values: TypeAlias = np.ndarray | pd.Categorical
Result = TypeVar("Result")
# Enough distinct values to tell what a column mostly holds.
_PROBE = 2000
# Spreadsheet errors, and what people type where they have no number.
_PLACEHOLDER = re.compile(r"#[A-Z/0]+[!?]|[-.\u2013\u2014]+|n\.a\.")
# A bare 12 may be taken for 12 kg, but not for these.
_NEEDED_UNITS = {
    "%": "% signs (and 5% may be saved as 5 or, by a workbook, as 0.05)",
} | {form: f"times as {form}" for form in FORMS}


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
    decimal = grid.conventions.decimal or ("," if grid.separator == ";" else ".")
    if declared == "categorical":
        values = [value for value in cells.values if value not in grid.conventions.missing]
        numbers = [value for value in values if value.lower() not in NO_NUMBER]
        coded = numbers and all(is_plain(canonical_code(value, decimal)) for value in numbers)
        return "coded" if coded else "categorical" if values else None
    present = np.flatnonzero(~_gaps(grid, cells))
    if not len(present):
        return None
    present = present[:: max(1, len(present) // _PROBE)]
    probe = [cells.values[place] for place in present]
    if declared is None and are_codes(probe, decimal == ","):
        return "categorical"
    dates, numbers_found = (np.array([test(value) for value in probe]) for test in (is_date, is_number))
    kind, fitting = ("date", dates) if dates.sum() > numbers_found.sum() else ("numeric", numbers_found)
    if declared == "numeric" or (fitting.any() and _is_measured(probe, fitting, cells.counts[present])):
        return kind
    return "categorical"


def _is_measured(values: list[str], fitting: np.ndarray, counts: np.ndarray) -> bool:
    """Whether a column is numbers or dates, if perhaps with stray texts, rather than codes of which some are digits."""
    numbers, texts = int(fitting.sum()), int((~fitting).sum())
    if may_be_ratios(values) and numbers == sum(map(is_clock, values)):
        return False
    share = counts[fitting].sum() / counts.sum()
    if not texts:
        # Quantities in several units, such as "1 year" and "2 years", are categories while they are few.
        words = {value.rpartition(" ")[2] for value in values if value[-1].isalpha() and not is_clock(value)}
        return len(words) < 2 or numbers > 20 or any(is_plain(value) or is_date(value) for value in values)
    if numbers > 1 and all(fits or _PLACEHOLDER.fullmatch(value) for value, fits in zip(values, fitting, strict=True)):
        return True
    if numbers > 10:
        share += counts[list(map(is_flagged, values))].sum() / counts.sum()
        return bool(share >= 0.9 or (texts <= 5 and numbers > 4 * texts))
    # Few values, as in 2, 3, 4, "5more": the texts are strays only if they are rare, or the numbers have fractions.
    fractions = any("." in canonical_code(value, ",") for value, fits in zip(values, fitting, strict=True) if fits)
    rare = counts[~fitting].max() == 1 and texts <= 2
    return bool(share >= 0.98 or (share > 0.5 and (rare or (fractions and texts <= 2))))


def convert(grid: Grid, block: Block, column: int, kind: str, trained: Feature | None = None) -> tuple[Feature, Values]:
    """The column's values, and how they were read. `trained` is how the training file's were, if this is another."""
    cells, feature = block.columns[column], Feature(column, kind)
    if kind in ("categorical", "coded"):
        return feature, categories(grid, block.texts(column), coded=kind == "coded")
    if isinstance(cells, Texts):
        feature, values = _measurements(grid, block, feature, trained)
    elif (cells.dtype.kind == "M") == (kind == "date"):
        values = cells
    elif np.isnan(cells).all():
        values = np.full(block.rows, None, dtype="datetime64[us]" if kind == "date" else np.float64)
    else:
        wanted = "dates" if kind == "date" else "numbers"
        raise grid.fault(block, int(np.argmin(np.isnan(cells))), column, f"the training file has {wanted} here")
    if kind == "numeric" and np.isinf(values).any():
        problem = "infinity has no distance to other values; write a number, or ? for missing"
        raise grid.fault(block, int(np.argmax(np.isinf(values))), column, problem)
    if trained and trained.unit in _NEEDED_UNITS and not feature.unit and not np.isnan(values).all():
        problem = f"the training file has {_NEEDED_UNITS[trained.unit]} here; save the two files alike"
        raise grid.fault(block, int(np.argmin(np.isnan(values))), column, problem)
    if kind == "date" and trained is None and not np.isnat(values).all():
        first, last = (end(values).astype("datetime64[Y]").astype(int) + 1970 for end in (np.nanmin, np.nanmax))
        feature = replace(feature, first_year=int(first + last + 1) // 2 - 50)
    return feature, values


def _gaps(grid: Grid, texts: Texts) -> np.ndarray:
    missing = grid.conventions.missing
    return np.array([is_gap(value, missing) for value in texts.values])


def _measurements(grid: Grid, block: Block, feature: Feature, trained: Feature | None) -> tuple[Feature, np.ndarray]:
    texts = block.texts(feature.column)
    gaps = _gaps(grid, texts)
    present = ["" if gap else value for value, gap in zip(texts.values, gaps.tolist(), strict=True)]
    if feature.kind == "date":
        dates = DateTexts(present)
        order = grid.conventions.settle_date_order(dates.day_month_pairs())
        values = dates.parsed(order, trained.first_year if trained else dates.first_year(order))
        strays = np.isnat(values) & ~gaps
    else:
        values, units = parse_numbers(present, grid.conventions, trained.unit if trained else None)
        tally: Counter[str] = Counter()
        for place in np.flatnonzero(~np.isnan(values)).tolist():
            tally[units[place]] += texts.counts[place]
        found = max(tally, key=tally.__getitem__, default="")
        feature = replace(feature, unit=trained.unit if trained and (found or not tally) else found)
        strays = (np.isnan(values) | (np.array(units, dtype=object) != feature.unit)) & ~gaps
    if strays.any():
        row, value = texts.first(strays)
        raise grid.fault(block, row, feature.column, _stray(grid, value, feature, row, in_training=trained is None))
    return feature, values[texts.codes]


def _stray(grid: Grid, value: str, feature: Feature, row: int, in_training: bool) -> str:
    column, kind, unit = feature.column, feature.kind, feature.unit
    cure = f"use {option('categorical', [column])} or {option('ignore', [column])}"
    cure = cure if in_training else "train without this column"
    if kind == "date" and is_date(value):
        order = grid.conventions.date_order
        reading = f" in the order {order} ({option('date_order')})" if order else ""
        return f"{quote(value)} is not a possible date{reading}; mend it, or {cure}"
    wanted = "dates" if kind == "date" else f"numbers in {unit}" if unit else "numbers"
    if kind == "numeric" and is_number(value) and ("," in value or "." in value) and value[-1].isdigit() and not unit:
        wanted += f" with the decimal mark {grid.conventions.decimal!r} ({option('decimal')})"
    cures = f"mend it, name it in {option('missing')}, or {cure}"
    if in_training and row == 0 and not grid.header:
        cures += f" ({option('header', True)} if it is a name)"
    return f"{quote(value)} in a column of {wanted}; {cures}"


def categories(grid: Grid, texts: Texts, coded: bool) -> pd.Categorical:
    """With one spelling for each value, whichever program saved it, and the categories in sorted order."""
    missing, decimal = grid.conventions.missing, grid.conventions.decimal or ","

    def spelled(value: str) -> str:
        if value in missing or (coded and value.lower() in NO_NUMBER):
            return ""
        return canonical_code(usual_spelling(value), decimal) if coded else usual_spelling(value)

    values = list(map(spelled, texts.values))
    names = sorted(set(values) - {""})
    places = {name: place for place, name in enumerate(names)}
    codes = np.array([places.get(value, -1) for value in values], dtype=np.min_scalar_type(-len(names) - 1))
    return pd.Categorical.from_codes(codes.take(texts.codes), pd.Index(names, dtype=str), validate=False)
