"""The mode that has nothing to tune."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from mfsknn.models.auto.judging import Record, judge, weighted
from mfsknn.models.auto.learning import Recipe, learn
from mfsknn.models.auto.sample import Sample, most_to_learn_from
from mfsknn.models.mode import Fit
from mfsknn.progress import progress_bar
from mfsknn.tuning.results import Choice
from mfsknn.tuning.tuner import Tuner

_NEARLY_ALL = 0.8  # what was learned from this share of the rows is kept, not learned again


@dataclass(frozen=True)
class Auto:
    name: ClassVar[str] = "auto"
    is_random: ClassVar[bool] = True
    recipe: ClassVar[Recipe] = Recipe()

    def fit(self, tuner: Tuner, metrics: list[str], provisional: bool) -> Fit:
        sample, categorical = Sample.of(tuner), tuner.space.scaling.categorical
        folds = list(sample.folds()) if self.recipe.judging and tuner.rows_at_hand else []
        records, blend = [], None
        with progress_bar("Learning the ensemble", len(folds) + 1, tuner.poll.verbose) as advance:
            for taught, held in folds:
                blend = learn(sample.rows(taught), categorical, tuner.seed, self.recipe)
                records.append(judge(tuner.poll, blend, sample, held))
                advance(1)
            lesson = sample.rows(slice(most_to_learn_from(len(categorical))))
            if blend is None or len(folds[-1][0]) < _NEARLY_ALL * len(lesson):
                blend = learn(lesson, categorical, tuner.seed, self.recipe)
            advance(1)
        results = {}
        if records:
            record: Record = sum(records[1:], records[0])
            weights = record.weights()
            names, ks = zip(*((family.name, k) for family in blend.families for k in family.ks.tolist()), strict=True)
            halved = 2 if len(tuner.poll.weights) == 2 else 1  # as the scoring "brier" is
            choice = Choice(-np.diag(record.products) / (record.rows * halved), np.full(len(ks), record.rows))
            results = choice.table({"family": names, "n_neighbors": ks}) | {"weight": weights.tolist()}
            blend = weighted(blend, weights)
        return Fit(blend, {"members": blend.searches}, results)
