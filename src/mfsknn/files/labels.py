"""The class column."""

import unicodedata
from collections.abc import Callable, Iterable

import numpy as np

from mfsknn.files.grid import Block, Grid, Texts, quote
from mfsknn.files.numbers import canonical_code, is_number

NO_LABEL = frozenset({"", "?"})


def _composed(label: str) -> str:
    return unicodedata.normalize("NFC", label)


def _by_value(label: str) -> str:
    label = _composed(label).removesuffix(".")
    return label.lower() if label.lower() in ("true", "false") else canonical_code(label, ",")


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
            f"choose another class column, or confirm this one with --categorical {column}"
        )
    # An accent may be stored as part of its letter or apart from it; the text is the same.
    spellings = _grouped(sorted(labels.values, reverse=True), _composed)
    labels = labels.renamed([spellings[_composed(label)][0] for label in labels.values])
    alike = _grouped(sorted(labels.values), lambda label: _by_value(unicodedata.normalize("NFKC", label)).casefold())
    # Classes a and A, as in a set of letters, differ on purpose.
    twins = [group for key, group in alike.items() if len(group) > 1 and not (len(key) == 1 and key.isalpha())]
    if twins:
        grid.notes.append(f"the labels {' and '.join(map(quote, twins[0]))} look alike but count as different classes")
    return labels


def _is_continuous(labels: list[str], rows: int) -> bool:
    if len(labels) > 50 and len(labels) > 0.9 * rows:
        return True
    if len(labels) < 8 or sum(map(is_number, labels)) < 0.9 * len(labels):
        return False
    if any("." in canonical_code(label, ",") for label in labels):
        return len(labels) > min(20, rows / 2)
    return len(labels) > max(20, rows / 3)
