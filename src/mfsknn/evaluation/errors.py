"""Error rates from exact counts, and their spread over folds."""

import math
import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any


@dataclass
class Confusion:
    """How often each (true label, predicted label) pair was met. Labels are compared as text."""

    counts: Counter[tuple[str, str]] = field(default_factory=Counter)

    def add(self, truth: Iterable[Any], predicted: Iterable[Any]) -> "Confusion":
        """Count another chunk of rows, leaving out those whose true label is None."""
        for (label, guess), count in Counter(zip(truth, predicted, strict=True)).items():
            if label is not None:
                self.counts[str(label), str(guess)] += count
        return self

    def __add__(self, other: "Confusion") -> "Confusion":
        return Confusion(self.counts + other.counts)

    @property
    def rows(self) -> int:
        return self.counts.total()

    @property
    def errors(self) -> int:
        return sum(count for (label, guess), count in self.counts.items() if label != guess)

    @property
    def error_rate(self) -> float:
        return self.errors / self.rows

    @property
    def labels(self) -> list[str]:
        """Those that are true or predicted for any row, sorted."""
        return sorted({label for pair in self.counts for label in pair})

    @property
    def class_sizes(self) -> dict[str, int]:
        sizes: Counter[str] = Counter()
        for (label, _), count in sorted(self.counts.items()):
            sizes[label] += count
        return dict(sizes)

    @property
    def recalls(self) -> dict[str, float]:
        return {label: self.counts[label, label] / size for label, size in self.class_sizes.items()}

    @property
    def balanced_accuracy(self) -> float:
        return statistics.fmean(self.recalls.values())

    @property
    def uneven(self) -> bool:
        """Whether one class has over one and a half times the rows of another."""
        sizes = self.class_sizes.values()
        return max(sizes) > 1.5 * min(sizes)

    def majority_error(self, label: str | None = None) -> float:
        """The error of always predicting `label`; by default, the commonest class of these rows."""
        sizes = self.class_sizes
        return (self.rows - (max(sizes.values()) if label is None else sizes.get(label, 0))) / self.rows

    def summary(self, majority_label: str | None = None) -> dict[str, Any]:
        """Plain values for `json.dumps`. "confusion" goes from true to predicted label, and omits zeros."""
        confusion: dict[str, dict[str, int]] = {}
        for (label, guess), count in sorted(self.counts.items()):
            confusion.setdefault(label, {})[guess] = count
        return {
            "rows": self.rows,
            "errors": self.errors,
            "error_rate": self.error_rate,
            "majority_error": self.majority_error(majority_label),
            "balanced_accuracy": self.balanced_accuracy,
            "recall": self.recalls,
            "confusion": confusion,
        }


@dataclass(frozen=True)
class Estimate:
    """A rate's mean over folds, its standard deviation and a 95% interval for the mean. One fold gives only a mean."""

    mean: float
    spread: float | None
    interval: tuple[float, float] | None
    folds: int


def exact_interval(errors: float, rows: float) -> tuple[float, float]:
    """Clopper and Pearson's 95% interval for the error rate on independent rows."""
    from scipy.special import betaincinv

    right = rows - errors
    low = float(betaincinv(errors, right + 1, 0.025)) if errors else 0.0
    return low, float(betaincinv(errors + 1, right, 0.975)) if right else 1.0


def over_folds(counts: Sequence[tuple[int, int]], test_to_training: float | None = None) -> Estimate:
    """From each fold's errors and rows. The order of the folds changes no digit.

    Folds share training rows, so the interval is widened as Nadeau and Bengio propose, by the ratio of test rows to
    training rows. By default that is the ratio in one round of these folds. Folds can agree by luck, above all where
    errors are rare, so it also covers the exact interval for the different rows that were tested.
    """
    rates = [errors / rows for errors, rows in counts]
    count, mean = len(rates), statistics.fmean(rates)
    if count == 1:
        return Estimate(mean, None, None, 1)
    from scipy.special import stdtrit

    overlap = 1 / (count - 1) if test_to_training is None else test_to_training
    spread = statistics.stdev(rates)
    margin = float(stdtrit(count - 1, 0.975)) * spread * math.sqrt(1 / count + overlap)
    tested = sum(rows for _, rows in counts)
    different = min(tested, round(tested / count * (1 + 1 / overlap)))  # further rounds test the same rows again
    low, high = exact_interval(mean * different, different)
    return Estimate(mean, spread, (max(min(mean - margin, low), 0.0), min(max(mean + margin, high), 1.0)), count)
