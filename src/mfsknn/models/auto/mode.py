"""The mode that has nothing to tune."""

from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np

from mfsknn.models.auto.judging import Record, judge, weighted
from mfsknn.models.auto.learning import Recipe, learn
from mfsknn.models.auto.sample import Sample, most_to_learn_from
from mfsknn.models.auto.voter import Blend
from mfsknn.models.mode import Fit
from mfsknn.progress import progress_bar
from mfsknn.tuning.results import Choice
from mfsknn.tuning.tuner import Tuner

_NEARLY_ALL = 0.8  # what was learned from this share of the rows is kept, not learned again


@dataclass(frozen=True)
class Auto:
    name: ClassVar[str] = "auto"
    description: ClassVar[str] = "the learned ensemble"
    is_random: ClassVar[bool] = True
    own_scoring: ClassVar[str | None] = "brier"
    recipe: ClassVar[Recipe] = Recipe()

    def fit(self, tuner: Tuner, metrics: list[str], provisional: bool) -> Fit:
        sample, categorical, recipe = Sample.of(tuner), tuner.space.scaling.categorical, self.recipe
        learn_from = partial(learn, categorical=categorical, rows=tuner.space.count, seed=tuner.seed, recipe=recipe)
        folds = list(sample.folds()) if tuner.rows_at_hand and recipe.judging else []
        records, blend = [], None
        with progress_bar("Learning the ensemble", len(folds) + 1, tuner.poll.verbose) as advance:
            for taught, held in folds:
                blend = learn_from(sample.rows(taught))
                records.append(judge(tuner.poll, blend, sample, held))
                advance(1)
            lesson = sample.rows(slice(most_to_learn_from(len(categorical))))
            if blend is None or len(folds[-1][0]) < _NEARLY_ALL * len(lesson):
                blend = learn_from(lesson)
            advance(1)
        results = {}
        if records:
            record = sum(records[1:], records[0])
            weights = record.weights()
            results = _results(blend, record, len(tuner.poll.weights)) | {"weight": weights.tolist()}
            blend = weighted(blend, weights)
        return Fit(blend, {"members": blend.searches}, results)


def _results(blend: Blend, record: Record, classes: int) -> dict[str, list[Any]]:
    """Each candidate's negative Brier score, halved for two classes as in `Scorer`."""
    names, ks = zip(*((family.name, k) for family in blend.families for k in family.ks.tolist()), strict=True)
    scores = -np.diag(record.products) / (record.rows * (2 if classes == 2 else 1))
    return Choice(scores, np.full(len(ks), record.rows)).table({"family": names, "n_neighbors": ks})
