"""The outcome of one choice."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from mfsknn.arrays import Array
from mfsknn.search import TIE


def first_best(scores: Array | Sequence[float]) -> int:
    return int(np.argmax(np.asarray(scores) >= np.max(scores) - TIE))


@dataclass(frozen=True)
class Choice:
    """By candidate, in order of preference."""

    scores: Array
    rows: Array  # how many rows it was judged on
    folds: Array | None = None  # (folds, candidates)

    @property
    def best(self) -> int:
        """Candidates that left a race early were scored on other rows, so they don't compete."""
        return first_best(np.where(self.rows == self.rows.max(), self.scores, -np.inf))

    def table(self, parameters: dict[str, Sequence[Any]]) -> dict[str, list[Any]]:
        """Columns named as in scikit-learn's `cv_results_`, as plain lists."""
        order = np.lexsort((-self.scores, -self.rows))
        is_worse = np.append(True, (np.diff(self.rows[order]) < 0) | (np.diff(self.scores[order]) < -TIE))
        ranks = np.empty(len(order), np.int64)
        ranks[order] = np.maximum.accumulate(np.where(is_worse, np.arange(1, len(order) + 1), 0))
        columns = {f"param_{name}": list(values) for name, values in parameters.items()}
        if self.folds is not None:
            columns |= {f"split{fold}_test_score": scores.tolist() for fold, scores in enumerate(self.folds)}
            columns["std_test_score"] = self.folds.std(axis=0).tolist()
        scored = {"mean_test_score": self.scores, "rank_test_score": ranks, "n_rows": self.rows}
        return columns | {name: values.tolist() for name, values in scored.items()}
