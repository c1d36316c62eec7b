"""The words in which error rates are reported."""

import re

from mfsknn.cli.text import aligned
from mfsknn.evaluation.errors import Confusion, Estimate
from mfsknn.words import counted, listed, percent

# How `errorstat` finds the exact counts in the first of `error_lines`.
ERROR_LINE = re.compile(r"^Error rate: \S+ \((?P<errors>[\d,]{1,24}) of (?P<rows>[\d,]{1,24}) rows?\)", re.MULTILINE)
_WIDEST_MATRIX = 30


def error_lines(confusion: Confusion, majority_label: str | None = None) -> list[str]:
    return [
        f"Error rate: {percent(confusion.error_rate)} ({confusion.errors:,} of {counted(confusion.rows, 'row')})",
        f"Majority-class error: {percent(confusion.majority_error(majority_label))}",
        f"Balanced accuracy: {percent(confusion.balanced_accuracy)}",
    ]


def recall_lines(confusion: Confusion) -> list[str]:
    """Only for uneven classes, where a low error can hide a class that is never found. The worst come first."""
    recalls = sorted(confusion.recalls.items(), key=lambda item: item[1])
    return [f"Recall: {listed([f'{label} {percent(recall)}' for label, recall in recalls], 30)}"] * confusion.uneven


def matrix_lines(confusion: Confusion) -> list[str]:
    """Each class's recall, after its confusion counts if there are few enough classes to show them."""
    guesses = confusion.labels if len(confusion.labels) <= _WIDEST_MATRIX else []
    rows = [["true \\ predicted" if guesses else "class", *guesses, "recall"]]
    for label, recall in confusion.recalls.items():
        rows.append([label, *(str(confusion.counts[label, guess]) for guess in guesses), percent(recall)])
    return aligned(rows)


def estimate_lines(estimate: Estimate) -> list[str]:
    lines = [f"Mean error rate: {percent(estimate.mean)} over {counted(estimate.folds, 'fold')}"]
    if estimate.spread is not None and estimate.interval is not None:
        lines.append(f"Standard deviation: {percent(estimate.spread)}")
        lines.append(f"95% interval: {' to '.join(map(percent, estimate.interval))}")
    return lines
