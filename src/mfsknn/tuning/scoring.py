"""Scores as weighted means over rows, so that candidates can be compared row by row. Higher is better."""

from dataclasses import dataclass

import numpy as np

from mfsknn.arrays import Array
from mfsknn.options import option

MOST_PROBABILITIES = 250_000_000  # candidates times rows times classes, which AUC ranks all together
SCORINGS = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced_accuracy",
    "brier": "brier",
    "neg_brier_score": "brier",
    "auc": "auc",
    "roc_auc": "auc",
    "roc_auc_ovr": "auc",
}
SCORE_NAMES = {
    "accuracy": "accuracy",
    "balanced_accuracy": "balanced accuracy",
    "brier": "negative Brier score",
    "auc": "AUC",
}


@dataclass(frozen=True)
class Scorer:
    name: str  # a value of SCORINGS
    weights: Array  # by class, from the class prior

    @property
    def needs_only_labels(self) -> bool:
        return self.name in ("accuracy", "balanced_accuracy")

    @property
    def spread_factor(self) -> float:
        """A row enters AUC on both sides of its pairs, but its score shows only one."""
        return 2.0 if self.name == "auc" else 1.0

    def check_size(self, candidates: int, rows: int) -> None:
        cells = candidates * rows * len(self.weights)
        if self.name == "auc" and cells > MOST_PROBABILITIES:
            raise ValueError(
                f"Tuning by AUC would hold {cells:,} probabilities; the limit is {MOST_PROBABILITIES:,}. Use "
                f"{option('scoring', 'brier')}, or judge fewer rows, as with {option('cv', 0.1)}."
            )

    def evidence(self, probabilities: Array, labels: Array) -> Array:
        """What must be kept of probabilities (candidates, rows, classes) to score them later."""
        if self.needs_only_labels:
            return probabilities.argmax(axis=2) == labels
        if self.name == "auc":
            return probabilities
        squares = (probabilities**2).sum(axis=2) - 2 * probabilities[:, np.arange(len(labels)), labels] + 1
        return -squares / (2 if probabilities.shape[2] == 2 else 1)  # halved for two classes, as in scikit-learn

    def row_scores(self, evidence: Array, labels: Array) -> Array:
        return placements(evidence, labels) if self.name == "auc" else evidence

    def row_weights(self, labels: Array) -> Array:
        """They add up to 1."""
        by_class = self.name in ("balanced_accuracy", "auc")
        weights = 1 / np.bincount(labels)[labels] if by_class else self.weights[labels]
        return weights / weights.sum()

    def scores(self, evidence: Array, labels: Array) -> Array:
        return (self.row_scores(evidence, labels) * self.row_weights(labels)).sum(axis=1)


def placements(probabilities: Array, labels: Array) -> Array:
    """The share of other classes' rows that each row outranks for its own class; its mean by class is that class's
    AUC against the rest. Of two classes, the second's probability ranks both, as in scikit-learn."""
    result = np.full(probabilities.shape[:2], 0.5)
    for label in np.unique(labels):
        own = labels == label
        ranks = -probabilities[:, :, 1] if probabilities.shape[2] == 2 and label == 0 else probabilities[:, :, label]
        others = np.sort(ranks[:, ~own], axis=1)
        for candidate in range(len(ranks) if others.size else 0):
            below, up_to = (
                np.searchsorted(others[candidate], ranks[candidate, own], side) for side in ("left", "right")
            )
            result[candidate, own] = (below + up_to) / (2 * others.shape[1])
    return result
