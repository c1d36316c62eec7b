"""Several modes on the same folds, and whether their errors really differ."""

import math
import statistics
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from mfsknn.arrays import Array
from mfsknn.evaluation.crossvalidation import Evaluation, cross_validate
from mfsknn.evaluation.effort import estimated_hours
from mfsknn.models.auto import Auto
from mfsknn.models.checks import check_choice
from mfsknn.models.ensemble import MFS
from mfsknn.models.mode import Mode
from mfsknn.models.neighbours import KNN
from mfsknn.models.selection import Selection
from mfsknn.models.settings import Settings
from mfsknn.options import fresh_seed
from mfsknn.progress import progress_bar
from mfsknn.search import TIE
from mfsknn.words import percent

# Simplest first, which is the order of preference among equal errors.
CONTENDERS: dict[str, Mode | None] = {
    "majority": None,
    "1nn": KNN(),
    "knn": KNN("auto"),
    "fss": Selection("forward"),
    "bss": Selection("backward"),
    "mfs": MFS(),
    "mfs-swor": MFS(replace=False),
    "auto": Auto(),
}
MOST_HOURS = 2.0


@dataclass(frozen=True)
class Comparison:
    evaluations: dict[str, Evaluation]
    left_out: dict[str, float]  # the hours of one core that each could take

    @property
    def best(self) -> str:
        errors = {name: statistics.fmean(evaluation.error_rates) for name, evaluation in self.evaluations.items()}
        return next(name for name, error in errors.items() if error <= min(errors.values()) + TIE)

    def p_value(self, name: str) -> float | None:
        """Of the paired test against the best; None for the best itself, and after a single split."""
        best = self.evaluations[self.best]
        if name == self.best or len(best.folds) == 1:
            return None
        return paired_p_value(self.evaluations[name].error_rates, best.error_rates, best.test_to_training)

    def ranked(self) -> dict[str, Evaluation]:
        """The best first."""
        best = self.best
        return dict(sorted(self.evaluations.items(), key=lambda item: (item[0] != best, round(item[1].error.mean, 9))))

    def table(self) -> list[list[str]]:
        """For people to read: a heading, then a row for each mode."""
        rows = [["mode", "error", "95% interval", "balanced accuracy", "AUC", "seconds", "p-value"]]
        for name, evaluation in self.ranked().items():
            error, p_value = evaluation.error, self.p_value(name)
            test = "-" if p_value is None else "<0.001" if p_value < 0.001 else f"{p_value:.3f}"
            rows.append(
                [
                    name,
                    percent(error.mean),
                    " to ".join(map(percent, error.interval)) if error.interval else "-",
                    percent(evaluation.confusion.balanced_accuracy),
                    "-" if evaluation.auc is None else f"{evaluation.auc:.3f}",
                    f"{evaluation.seconds:.2f}",
                    "best" if name == self.best else test,
                ]
            )
        return rows

    def summary(self) -> dict[str, Any]:
        """Plain values for `json.dumps`."""
        modes = {name: own.summary() | {"p_value": self.p_value(name)} for name, own in self.evaluations.items()}
        return {"best": self.best, "modes": modes, "left_out_hours": self.left_out}


def paired_p_value(first: Sequence[float], second: Sequence[float], test_to_training: float) -> float:
    """Two-sided, by the corrected resampled t-test (Nadeau and Bengio, 2003).

    The plain paired test takes folds for independent, and so finds differences that are not there.
    """
    from scipy.special import stdtr

    differences = np.subtract(first, second)
    mean, variance = abs(differences.mean()), differences.var(ddof=1) * (1 / len(differences) + test_to_training)
    if mean <= TIE or variance == 0:
        return float(mean <= TIE)
    return float(2 * stdtr(len(differences) - 1, -mean / math.sqrt(variance)))


def compare(
    table: Any,
    labels: Any,
    splits: Iterable[tuple[Array, Array]],
    *,
    modes: Iterable[str] | None = None,
    groups: Any = None,
    **keywords: Any,
) -> Comparison:
    """Cross-validate `modes`, which are keys of CONTENDERS: by default, all but those that could take hours.

    The keywords are those of `Settings`. Unless they name a metric, "knn" chooses one along with k.
    "auto" settles distances and tuning for itself.
    """
    splits, names = list(splits), list(CONTENDERS if modes is None else modes)
    if not names:
        raise ValueError("modes is an empty list.")
    for name in names:
        check_choice("modes", name, CONTENDERS)
    shared = Settings(**keywords)
    shared = shared if shared.random_state is not None else replace(shared, random_state=fresh_seed())
    evaluations, left_out = {}, {}
    with progress_bar("Modes", len(set(names)), shared.verbose) as advance:
        for name in filter(names.__contains__, CONTENDERS):
            mode = CONTENDERS[name]
            settings = replace(shared, **_own_keywords(name, keywords))
            hours = estimated_hours(mode, settings, np.shape(table)[1], splits)
            if modes is None and hours > MOST_HOURS:
                left_out[name] = hours
            else:
                evaluations[name] = cross_validate(mode, settings, table, labels, splits, groups)
            advance(1)
    return Comparison(evaluations, left_out)


def _own_keywords(name: str, given: dict[str, Any]) -> dict[str, Any]:
    if (mode := CONTENDERS[name]) and mode.own_scoring:
        return {keyword: getattr(Settings, keyword) for keyword in ("metric", "scale", "cv", "scoring")}
    return {"metric": "auto"} if name == "knn" and "metric" not in given else {}
