"""A mode's error on rows that it has not seen, with scaling, tuning and selection repeated in every fold."""

import statistics
import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numba.core.event import install_timer

from mfsknn.arrays import Array
from mfsknn.evaluation.errors import Confusion, Estimate, over_folds
from mfsknn.models.answers import Answers, answer
from mfsknn.models.mode import Mode
from mfsknn.models.settings import Settings
from mfsknn.models.training import train_model
from mfsknn.progress import progress_bar
from mfsknn.table.labels import encode_labels
from mfsknn.tuning.scoring import Scorer


@dataclass(frozen=True)
class Fold:
    """What came of one split. `auc` is None if its test rows are all of one class."""

    training_rows: int
    confusion: Confusion
    majority_error: float  # of always predicting the commonest training class
    auc: float | None
    seconds: float
    chosen: dict[str, Any] = field(default_factory=dict)  # selected columns are given by name
    members: float | None = None  # consulted for a row on average, if the mode stops at a confidence


@dataclass(frozen=True)
class Evaluation:
    folds: list[Fold]

    @property
    def error_rates(self) -> list[float]:
        return [fold.confusion.error_rate for fold in self.folds]

    @property
    def test_to_training(self) -> float:
        return self.confusion.rows / sum(fold.training_rows for fold in self.folds)

    @property
    def error(self) -> Estimate:
        """The mean over folds, with an interval that allows for their overlapping training sets."""
        counts = [(fold.confusion.errors, fold.confusion.rows) for fold in self.folds]
        return over_folds(counts, self.test_to_training)

    @property
    def confusion(self) -> Confusion:
        """Of all folds together, so that a class too rare to be in each still has a recall."""
        return sum((fold.confusion for fold in self.folds), Confusion())

    @property
    def majority_error(self) -> float:
        return statistics.fmean(fold.majority_error for fold in self.folds)

    @property
    def auc(self) -> float | None:
        """The mean over folds and classes, each against the rest. Different folds' probabilities don't compare."""
        known = [fold.auc for fold in self.folds if fold.auc is not None]
        return statistics.fmean(known) if known else None

    @property
    def members(self) -> float | None:
        known = [fold.members for fold in self.folds if fold.members is not None]
        return statistics.fmean(known) if known else None

    @property
    def seconds(self) -> float:
        return sum(fold.seconds for fold in self.folds)

    def summary(self) -> dict[str, Any]:
        """Plain values for `json.dumps`."""
        error = self.error
        return self.confusion.summary() | {
            "error_rate": error.mean,
            "spread": error.spread,
            "interval": error.interval,
            "folds": error.folds,
            "error_rates": self.error_rates,
            "majority_error": self.majority_error,
            "auc": self.auc,
            "members_consulted": self.members,
            "chosen": [fold.chosen for fold in self.folds],
            "seconds": self.seconds,
        }


def cross_validate(
    mode: Mode | None,
    settings: Settings,
    table: Any,
    labels: Any,
    splits: Iterable[tuple[Array, Array]],
    groups: Any = None,
) -> Evaluation:
    """Train and test on each of `splits`, as from `make_folds`, exactly as if its two sides were tables of their own.

    `table` is a pandas frame or an array. No mode means always predicting the commonest training class.
    Tuning leaves out each of `groups` as a whole; keeping them apart in `splits` is the caller's part.
    """
    frame, splits = table if isinstance(table, pd.DataFrame) else pd.DataFrame(table), list(splits)
    classes, codes = encode_labels(labels, len(frame))
    labels = classes[codes]
    if not splits or not all(len(training) and len(test) for training, test in splits):
        raise ValueError("Cross-validation needs at least one split, and rows on both sides of each.")
    groups, folds = None if groups is None else np.asarray(groups), []
    with progress_bar("Folds", len(splits), settings.verbose) as advance:
        for training, test in splits:
            counts, chosen = np.bincount(codes[training], minlength=len(classes)), {}
            majority, probabilities = classes[counts.argmax()], np.zeros((len(test), len(classes)))
            started, compiling = time.perf_counter(), [0.0]
            if mode is None:
                answers = Answers(np.full(len(test), majority))
            else:
                rows, own_groups = frame.iloc[training], None if groups is None else groups[training]
                filled = _columns_with_values(rows, settings)
                # Compiling or loading kernels would be charged to whichever mode came first.
                with install_timer("numba:compiler_lock", compiling.append):
                    model = train_model(mode, settings, rows.iloc[:, filled], labels[training], groups=own_groups)
                    answers = answer(model, frame.iloc[test, filled], with_probabilities=True)
                probabilities[:, counts > 0], chosen = answers.probabilities, model.named_choices()
            seconds = time.perf_counter() - started - sum(compiling)
            confusion = Confusion().add(labels[test].tolist(), answers.labels.tolist())
            members = None if answers.members is None else float(answers.members.mean())
            auc, majority_error = _auc(probabilities, codes[test]), confusion.majority_error(str(majority))
            folds.append(Fold(len(training), confusion, majority_error, auc, seconds, chosen, members))
            advance(1)
    return Evaluation(folds)


def _columns_with_values(rows: pd.DataFrame, settings: Settings) -> Array | slice:
    """The reader drops a training file's empty columns, and MFS draws its subsets from those that are left."""
    filled = rows.notna().any().to_numpy()
    are_listed = not isinstance(settings.categorical_features, str | None)  # the list would no longer fit
    return slice(None) if filled.all() or not filled.any() or are_listed else np.flatnonzero(filled)


def _auc(probabilities: Array, truth: Array) -> float | None:
    if truth.min() == truth.max():
        return None
    return float(Scorer("auc", np.ones(probabilities.shape[1])).scores(probabilities[None], truth)[0])
