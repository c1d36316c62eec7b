"""The class column."""

import unicodedata
from collections.abc import Callable, Iterable

import numpy as np

from mfsknn.files.grid import Block, Grid, Texts
from mfsknn.files.numbers import is_number
from mfsknn.options import option
from mfsknn.table.spelling import TRUTHS, canonical_code, strip
from mfsknn.words import quote


def _composed(label: str) -> str:
    return unicodedata.normalize("NFC", strip(label))  # Labels from Python may be padded.


def _by_value(label: str) -> str:
    label = _composed(label).removesuffix(".")
    return label.capitalize() if label.capitalize() in TRUTHS else canonical_code(label, ",")


_LIKENESSES: tuple[Callable[[str], str], ...] = (str, _composed, lambda label: label.removesuffix("."), _by_value)


def match_labels(labels: Iterable[str | None], known: Iterable[object]) -> tuple[np.ndarray, list[str]]:
    """Test labels respelled as the `known` training labels, and the sorted labels that match none.

    A label matches itself, or else the only known one with its numeric value or without a final full stop.
    Labels that match none, and None, come back unchanged.
    """
    texts = Texts.of(labels if isinstance(labels, np.ndarray) else list(labels))
    spellings = set(map(str, known))
    matches: dict[str, str] = {"": ""}
    for likeness in _LIKENESSES:
        alike = _grouped(spellings, likeness)
        for label in texts.values:
            if label not in matches and len(found := alike.get(likeness(label), [])) == 1:
                matches[label] = found[0]
    matched = texts.renamed([matches.get(label, label) for label in texts.values])
    return matched.cells({""}), sorted(set(texts.values) - set(matches))


def _grouped(labels: Iterable[str], likeness: Callable[[str], str]) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for label in labels:
        groups.setdefault(likeness(label), []).append(label)
    return groups


def training_labels(grid: Grid, block: Block, column: int, declared: bool) -> Texts:
    """The labels of rows that all have one. `declared` says that the user vouches for them as classes."""
    labels = block.texts(column)
    broken = np.array(["\n" in label or "\r" in label for label in labels.values])
    if broken.any():
        row, label = labels.first(broken)
        raise grid.fault(block, row, column, f"the label {quote(label)} holds a line break; remove it")
    if not declared and _is_continuous(labels.values, block.rows):
        raise ValueError(
            f"{grid.name}: {grid.describe(column)} has {len(labels.values):,} different values in {block.rows:,} rows, "
            f"such as {quote(labels.values[labels.codes[0]])}, so it looks continuous, not like classes; "
            f"choose another class column, or confirm this one with {option('categorical', [column])}"
        )
    if not declared and "NA" in labels.values and all(is_number(label) for label in labels.values if label != "NA"):
        grid.notes.append("the label 'NA' counts as a class; write ? where a row has no label")
    return labels if declared else _one_spelling(grid, block, column)


def _one_spelling(grid: Grid, block: Block, column: int) -> Texts:
    """Labels such as 1 and 1.0, or yes and yes., are one class under their commonest spelling."""
    labels = block.texts(column)
    counts = dict(zip(labels.values, labels.counts.tolist(), strict=True))
    commonest_first = sorted(counts, key=lambda label: (-counts[label], label))
    spellings = _grouped(commonest_first, _same_class)
    for usual, *others in spellings.values():
        if others:
            grid.notes.append(f"the label {quote(others[0])} counts as {quote(usual)}")
    # Classes Aa and aa may differ on purpose; one ADELIE among fifty Adelie hardly does.
    for usual, *others in look_alikes(group[0] for group in spellings.values()):
        if len(usual) > 2 and 10 * counts[others[-1]] < counts[usual]:
            row, label = labels.first(labels.among({others[-1]}))
            cure = f"spell them alike, or confirm that they differ with {option('categorical', [column])}"
            raise grid.fault(block, row, column, f"the label {quote(label)} looks like {quote(usual)}; {cure}")
        grid.notes.append(f"the labels {quote(usual)} and {quote(others[0])} count as different classes")
    return labels.renamed([spellings[_same_class(label)][0] for label in labels.values])


def _same_class(label: str) -> str:
    # 1.1 and 1.10 may be two sections or versions, so only whole numbers go by value.
    by_value = _by_value(label)
    return _composed(label) if "," in label or ("." in by_value and is_number(by_value)) else by_value


def look_alikes(texts: Iterable[str]) -> list[list[str]]:
    """Groups of words that differ only in case, in the width of their letters or in a final full stop."""
    words = (text for text in texts if len(text) > 1)
    groups = _grouped(words, lambda text: unicodedata.normalize("NFKC", text).casefold().removesuffix("."))
    return [group for group in groups.values() if len(group) > 1]


def _is_continuous(labels: list[str], rows: int) -> bool:
    if len(labels) > 50 and len(labels) > 0.9 * rows:
        return True
    if len(labels) < 8 or sum(map(is_number, labels)) < 0.9 * len(labels):
        return False
    if any("." in canonical_code(label, ",") for label in labels):
        return len(labels) > min(20, rows / 2)
    return len(labels) > max(20, rows / 3)
